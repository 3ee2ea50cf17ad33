"""Estimated impact at quadratic cost: two masks disturb the other units almost additively.

For a pair {i, j} only the subwords of i and j are carried through the layers. What they see of the
other positions is put together from the single-mask passes, in `pair_attention`. Long texts are
worked in blocks of units, two blocks at a time.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from trees.encoder.alignment import Subwords
from trees.encoder.layers import Layer
from trees.impact import pair_attention, passes, single_masks
from trees.impact.encoders import OptimisedEncoder
from trees.impact.readout import Readout
from trees.impact.single_masks import Block


class _Pairs:
    """The subwords of one block, with each unit of a second block masked too."""

    def __init__(self, block: Block, partners_block: Block, mask_embedded: Tensor) -> None:
        self.block, self.partners_block = block, partners_block
        self.is_pair = partners_block.units[:, None] != block.word_ids  # [partners, subwords]
        # Before any attention, a subword has one state for all its partners.
        self.states = mask_embedded[block.positions]  # [rows, width]
        self._rows = torch.arange(len(self.states), device=block.units.device).expand_as(
            self.is_pair
        )
        # Allocated once: lasting tensors among short-lived ones fragment the heap.
        self._paired_states = self.states.new_empty(int(self.is_pair.sum()), self.states.shape[1])

    def project(self, layer: Layer) -> Tensor:
        """Compute the queries, keys and values, [3, partners, heads, subwords, size].

        Where a subword meets its own unit, the values are filler.
        """
        by_row = layer.project(self.states[None])[:, 0].permute(2, 0, 1, 3)
        return by_row[self._rows].permute(2, 0, 3, 1, 4)

    def finish(self, layer: Layer, context: Tensor) -> None:
        """Complete a layer from its attention, [partners, subwords, width]."""
        output = layer.finish(self.states[self._rows[self.is_pair]], context[self.is_pair])
        self.states = self._paired_states.copy_(output)
        self._rows = self.is_pair.flatten().cumsum(0).view_as(self.is_pair) - 1


@dataclass
class _Shifts:
    """A block at one layer's input, and how far each of its masks moves it from the background."""

    background: Tensor  # [2, heads, length, size]: keys and values.
    of_states: Tensor  # [units, length, width]
    of_projected: Tensor  # [2, units, heads, length, size]


def cost(subwords: Subwords, exact_singles: bool) -> int:
    """The work, in subwords through the whole encoder: pairs, attention, and updates in reach."""
    units = subwords.units
    updated = units if exact_singles else min(units, 2 * single_masks.REACH + 3)
    return (4 * units + 2 * updated) * len(subwords.ids) // 3


def measure(encoder: OptimisedEncoder, readout: Readout, memory: int, exact_singles: bool) -> None:
    """Fill a text's matrices with estimates.

    Args:
        encoder: The model.
        readout: The text and its matrices.
        memory: The working memory of a batch, in bytes.
        exact_singles: Whether the passes with one mask are exact. Refining needs that, since it
            compares exact pairs with them.
    """
    units, length = readout.subwords.units, len(readout.ids)
    embedded = encoder.embed(readout.ids[None])
    reach = units if exact_singles else single_masks.REACH
    blocks = single_masks.make_blocks(readout.word_ids, units, embedded, reach)
    paired = {
        (a, b): _Pairs(block, partners_block, embedded[1])
        for a, block in enumerate(blocks)
        for b, partners_block in enumerate(blocks)
        if a != b or len(block.units) > 1
    }
    batch_size = passes.batch_size(encoder, length, memory)
    depth = max(reading.layer for reading in readout.readings)
    work = cost(readout.subwords, exact_singles)

    def shifts_of(block: Block, layer: Layer, mean: Tensor) -> tuple[_Shifts, Tensor]:
        """The block's shifts, and its projection [3, units, heads, length, size]."""
        # Projection is affine, so the key of the mean is the mean of the keys.
        if layer is encoder.layers[0]:
            projected = encoder.first_projection(embedded, block.masked.long())
            background = layer.project(mean[None])
        else:
            together = layer.project(torch.cat([block.states, mean[None]]))
            projected, background = together[:, :-1], together[:, -1:]
        moved = projected[1:].clone(memory_format=torch.contiguous_format).sub_(background[1:])
        return _Shifts(background[1:, 0].clone(), block.states - mean, moved), projected

    for number, layer in enumerate(encoder.layers[:depth], start=1):
        mean = single_masks.background(blocks)
        for a, block in enumerate(blocks):
            shifts, projected = shifts_of(block, layer, mean)
            block.attend(layer, projected, batch_size, is_last=number == depth)
            del projected  # At the encoder's max length, each of these is over 100 MB.
            for b in range(a, len(blocks)):
                if (a, b) in paired:
                    partner_shifts = shifts if a == b else shifts_of(blocks[b], layer, mean)[0]
                    _advance_pairs(layer, paired, {a: shifts, b: partner_shifts}, readout.word_ids)
                    del partner_shifts
        if number < depth:
            single_masks.feed_forward(layer, blocks)
        _record(encoder, readout, blocks, list(paired.values()), number)
        readout.progress(work * number // depth - work * (number - 1) // depth)


def _advance_pairs(
    layer: Layer,
    paired: dict[tuple[int, int], _Pairs],
    shifts: dict[int, _Shifts],
    word_ids: Tensor,
) -> None:
    """Take all pairs between the one or two blocks in `shifts` through one layer."""
    first, last = min(shifts), max(shifts)
    projected = {side: paired[side].project(layer) for side in {(first, last), (last, first)}}
    for a, b in projected:
        block, partners_block = paired[a, b].block, paired[a, b].partners_block
        local = block.word_ids - block.units[0]
        context = pair_attention.attend(
            queries=projected[a, b][0],
            background=shifts[a].background,
            partner_shift=shifts[b].of_projected,
            unit_shift=shifts[a].of_projected.index_select(1, local),
            gains=pair_attention.gain(shifts[b].of_states, shifts[a].of_states)[:, None, local],
            unit_projected=projected[a, b][1:],
            partner_projected=projected[b, a][1:, local],
            hidden=pair_attention.hidden_keys(
                block.word_ids, partners_block.word_ids, partners_block.units, word_ids
            ),
        )
        paired[a, b].finish(layer, context)


def _record(
    encoder: OptimisedEncoder,
    readout: Readout,
    blocks: list[Block],
    paired: list[_Pairs],
    layer: int,
) -> None:
    ids, readings = readout.ids, readout.readings
    if all(reading.layer != layer for reading in readings):
        return
    for block in blocks:
        features = encoder.features(
            block.states[block.masked], ids[block.positions], readings, layer
        )
        readout.record_alone(features, block.positions)
    for pairs in paired:
        partners, subwords = pairs.is_pair.nonzero(as_tuple=True)
        positions = pairs.block.positions[subwords]
        features = encoder.features(pairs.states, ids[positions], readings, layer)
        readout.record_paired(features, positions, pairs.partners_block.units[partners])
