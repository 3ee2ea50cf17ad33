"""Estimated impact at quadratic cost: two masks disturb the other units almost additively.

For a pair {i, j} only the pieces of i and j are carried through the layers. What they see of the
other positions is put together from the single-mask passes, in `pair_attention`. Long texts are
worked in blocks of units, two blocks at a time.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from trees.impact import pair_attention
from trees.impact.encoders import TunedEncoder
from trees.impact.layers import Layer
from trees.impact.readout import Readout

_BLOCK_BYTES = 2**27  # The most that one block's single-mask projections may take.


@dataclass
class _Block:
    """Consecutive units, with their single-mask passes."""

    units: Tensor  # [units]
    positions: Tensor  # [pieces] of these units.
    owners: Tensor  # [pieces]: the unit of each.
    masked: Tensor  # [units, length]
    alone: Tensor  # [units, length, width]: the states with that unit masked.

    def own_states(self) -> Tensor:
        """[pieces, width]: each piece with only its own unit masked."""
        return self.alone[self.masked]


class _Pairs:
    """The pieces of one block, with each unit of another block masked too."""

    def __init__(self, own: _Block, other: _Block, mask_embedded: Tensor) -> None:
        self.own, self.other = own, other
        self.is_pair = other.units[:, None] != own.owners  # [partners, pieces]
        # Before any attention, a piece has one state for all its partners.
        self.states = mask_embedded[own.positions]  # [rows, width]
        self._rows = torch.arange(len(self.states), device=own.units.device).expand_as(self.is_pair)

    def project(self, layer: Layer) -> Tensor:
        """[3, partners, heads, pieces, size]. Where a piece meets its own unit, it is filler."""
        by_row = layer.project(self.states[None])[:, 0].permute(2, 0, 1, 3)
        return by_row[self._rows].permute(2, 0, 3, 1, 4)

    def finish(self, layer: Layer, context: Tensor) -> None:
        """Complete a layer from its attention, [partners, pieces, width]."""
        self.states = layer.finish(self.states[self._rows[self.is_pair]], context[self.is_pair])
        self._rows = self.is_pair.flatten().cumsum(0).view_as(self.is_pair) - 1


@dataclass
class _Shifts:
    """How far each of a block's masks moves one layer's input from the background."""

    states: Tensor  # [units, length, width]
    projected: Tensor  # [2, units, heads, length, size]: keys and values.


def measure(encoder: TunedEncoder, readout: Readout, memory: int) -> None:
    """Fill the whole readout with estimates, using about `memory` bytes for a batch."""
    embedded = encoder.embed(readout.ids)
    blocks = _blocks(readout, embedded)
    paired = {
        (a, b): _Pairs(own, other, embedded[1])
        for a, own in enumerate(blocks)
        for b, other in enumerate(blocks)
        if a != b or len(own.units) > 1
    }
    weights = pair_attention.background_weights(readout.owners, readout.pieces.units)
    length = len(readout.ids)
    batch_size = max(1, memory // (length * encoder.bytes_per_piece(length)))
    depth = max(reading.layer for reading in readout.readings)

    def project(block: _Block, number: int) -> Tensor:
        if number == 1:
            return encoder.first_projection(embedded, block.masked)
        return encoder.layers[number - 1].project(block.alone)

    for number, layer in enumerate(encoder.layers[:depth], start=1):
        # Projection is affine, so the mean of the keys is the key of the mean.
        mean = torch.stack([(weights[b.units, :, None] * b.alone).sum(0) for b in blocks]).sum(0)
        background = layer.project(mean[None])[1:]
        for a, block in enumerate(blocks):
            projected = project(block, number)
            own = _Shifts(block.alone - mean, projected[1:].contiguous() - background)
            for b in range(a, len(blocks)):
                shifts = {a: own}
                if b != a:
                    moved = project(blocks[b], number)[1:].contiguous() - background
                    shifts[b] = _Shifts(blocks[b].alone - mean, moved)
                if (a, b) in paired:
                    _advance_pairs(layer, paired, shifts, background[:, 0], readout.owners)
            _advance_alone(layer, block, projected, batch_size, only_masked=number == depth)
        _record(encoder, readout, blocks, list(paired.values()), number)
        readout.progress(2 * readout.pieces.units * length // depth)


def _blocks(readout: Readout, embedded: Tensor) -> list[_Block]:
    units = torch.arange(readout.pieces.units, device=embedded.device)
    count = math.ceil(len(units) * 3 * embedded[0].nbytes / _BLOCK_BYTES)
    blocks = []
    for members in units.tensor_split(min(count, len(units))):
        masked = members[:, None] == readout.owners
        positions = masked.nonzero()[:, 1]
        alone = torch.where(masked[:, :, None], embedded[1], embedded[0])
        blocks.append(_Block(members, positions, readout.owners[positions], masked, alone))
    return blocks


def _advance_alone(
    layer: Layer, block: _Block, projected: Tensor, batch_size: int, only_masked: bool
) -> None:
    batches = math.ceil(len(block.units) / batch_size)
    for states, masked, known in zip(
        block.alone.tensor_split(batches),
        block.masked.tensor_split(batches),
        projected.tensor_split(batches, dim=1),
        strict=True,
    ):
        if only_masked:
            states[masked] = layer.forward_at(states, masked)
        else:
            states.copy_(layer.forward(states, known))


def _advance_pairs(
    layer: Layer,
    paired: dict[tuple[int, int], _Pairs],
    shifts: dict[int, _Shifts],
    background: Tensor,
    owners: Tensor,
) -> None:
    """Take all pairs between the one or two blocks in `shifts` through one layer."""
    first, last = min(shifts), max(shifts)
    fresh = {side: paired[side].project(layer) for side in {(first, last), (last, first)}}
    for a, b in fresh:
        own, other = paired[a, b].own, paired[a, b].other
        local = own.owners - own.units[0]
        context = pair_attention.attend(
            queries=fresh[a, b][0],
            background=background,
            partner_shift=shifts[b].projected,
            own_shift=shifts[a].projected.index_select(1, local),
            gains=pair_attention.gain(shifts[b].states, shifts[a].states)[:, None, local],
            own_fresh=fresh[a, b][1:],
            partner_fresh=fresh[b, a][1:, local],
            hidden=pair_attention.hidden_keys(own.owners, other.owners, other.units, owners),
        )
        paired[a, b].finish(layer, context)


def _record(
    encoder: TunedEncoder, readout: Readout, blocks: list[_Block], paired: list[_Pairs], layer: int
) -> None:
    ids, readings = readout.ids, readout.readings
    if all(reading.layer != layer for reading in readings):
        return
    for block in blocks:
        features = encoder.features(block.own_states(), ids[block.positions], readings, layer)
        readout.record_alone(features, block.positions)
    for pairs in paired:
        partners, pieces = pairs.is_pair.nonzero(as_tuple=True)
        positions = pairs.own.positions[pieces]
        features = encoder.features(pairs.states, ids[positions], readings, layer)
        readout.record_paired(features, positions, pairs.other.units[partners])
