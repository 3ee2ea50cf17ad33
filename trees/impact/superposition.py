"""Estimated impact at quadratic cost: two masks disturb the other units almost additively.

For a pair {i, j} only the pieces of i and j are carried through the layers. Everywhere else they
attend to K_i + K_j - K̄, where K_i holds the keys with i alone masked and K̄ is a background;
likewise for values. Long texts are worked in blocks of units, two blocks at a time.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from trees.impact.encoders import TunedEncoder
from trees.impact.layers import Layer
from trees.impact.readout import Readout

_NEARBY = 2  # A mask this many units away, or closer, is no part of a position's background.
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


def measure(encoder: TunedEncoder, readout: Readout, memory: int) -> None:
    """Fill the whole readout with estimates, using about `memory` bytes for a batch."""
    embedded = encoder.embed(readout.ids)
    blocks = _blocks(readout, embedded)
    # paired[a, b] is [units of b, pieces of a, width]: those pieces with that unit masked too.
    paired = {
        (a, b): embedded[1, own.positions].expand(len(other.units), -1, -1).clone()
        for a, own in enumerate(blocks)
        for b, other in enumerate(blocks)
    }
    weights = _background_weights(readout.owners, readout.pieces.units)
    length = len(readout.ids)
    batch_size = max(1, memory // (length * encoder.bytes_per_piece(length)))
    depth = max(reading.layer for reading in readout.readings)

    for number, layer in enumerate(encoder.layers[:depth], start=1):
        # Projection is affine, so the mean of the keys is the key of the mean.
        mean = sum(torch.einsum("ul,ulw->lw", weights[b.units], b.alone) for b in blocks)
        background = layer.project(torch.as_tensor(mean)[None])[1:]
        for a, block in enumerate(blocks):
            projected = layer.project(block.alone)
            for b in range(a, len(blocks)):
                singles = {a: projected, b: projected if a == b else layer.project(blocks[b].alone)}
                _advance_pairs(layer, blocks, paired, singles, background, readout.owners)
            _advance_alone(layer, block, projected, batch_size, only_masked=number == depth)
        _record(encoder, readout, blocks, paired, number)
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


def _background_weights(owners: Tensor, units: int) -> Tensor:
    """[units, length]: the share of each single-mask pass in each position's background.

    The unmasked pass will not do: any mask shifts every state, and that shift would count twice.
    """
    far = (torch.arange(units, device=owners.device)[:, None] - owners).abs() > _NEARBY
    far |= (owners < 0) | ~far.any(dim=0)
    return far / far.sum(dim=0)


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
    blocks: list[_Block],
    paired: dict[tuple[int, int], Tensor],
    singles: dict[int, Tensor],
    background: Tensor,
    owners: Tensor,
) -> None:
    """Take all pairs between the one or two blocks in `singles` through one layer, in place."""
    first, last = min(singles), max(singles)
    fresh = {side: layer.project(paired[side]) for side in {(first, last), (last, first)}}
    for a, b in fresh:
        own, other = blocks[a], blocks[b]
        local = own.owners - own.units[0]
        context = _attend(
            queries=fresh[a, b][0],
            shift_by_partner=singles[b][1:] - background,
            own_fresh=fresh[a, b][1:],
            own_alone=singles[a][1:, local],
            partner_fresh=fresh[b, a][1:, local],
            hidden=_hidden(own, other, owners),
        )
        paired[a, b].copy_(layer.finish(paired[a, b], context))


def _hidden(own: _Block, other: _Block, owners: Tensor) -> Tensor:
    """[partners, 1, pieces, keys]: the keys that each query of `_attend` must not see."""
    unit, partner = torch.broadcast_tensors(own.owners[:, None], other.units[:, None, None])
    superposed = (owners == unit) | (owners == partner)
    return torch.cat([superposed, own.owners != unit, other.owners != partner], dim=-1)[:, None]


def _attend(
    queries: Tensor,
    shift_by_partner: Tensor,
    own_fresh: Tensor,
    own_alone: Tensor,
    partner_fresh: Tensor,
    hidden: Tensor,
) -> Tensor:
    """Attention for every piece of a unit i with every partner j; [partners, pieces, width].

    Scores and outputs split into a term for j and a term for i, so no pair's keys are built.
    A leading axis of 2 holds keys and values.

    queries:          [partners, heads, pieces, size]
    shift_by_partner: [2, partners, heads, length, size], K_j - K̄
    own_fresh:        [2, partners, heads, pieces, size], i's pieces within the pair
    own_alone:        [2, pieces, heads, length, size], K_i
    partner_fresh:    [2, pieces, heads, partners' pieces, size], j's pieces within the pair
    """
    by_piece = queries.transpose(0, 2).contiguous()
    parts = [
        (queries @ shift_by_partner[0].mT).add_((by_piece @ own_alone[0].mT).transpose(0, 2)),
        queries @ own_fresh[0].mT,
        (by_piece @ partner_fresh[0].mT).transpose(0, 2),
    ]
    attention = torch.cat(parts, dim=-1).masked_fill_(hidden, -math.inf).softmax(dim=-1)
    elsewhere, to_own, to_partner = attention.split([part.shape[-1] for part in parts], dim=-1)

    context = (elsewhere @ shift_by_partner[1]).add_(to_own @ own_fresh[1])
    context += (elsewhere.transpose(0, 2) @ own_alone[1]).transpose(0, 2)
    context += (to_partner.transpose(0, 2) @ partner_fresh[1]).transpose(0, 2)
    return context.transpose(1, 2).flatten(2)


def _record(
    encoder: TunedEncoder,
    readout: Readout,
    blocks: list[_Block],
    paired: dict[tuple[int, int], Tensor],
    layer: int,
) -> None:
    ids, readings = readout.ids, readout.readings
    if all(reading.layer != layer for reading in readings):
        return
    for block in blocks:
        features = encoder.features(block.own_states(), ids[block.positions], readings, layer)
        readout.record_alone(features, block.positions)
    for (a, b), states in paired.items():
        partners, positions = torch.cartesian_prod(blocks[b].units, blocks[a].positions).T
        features = encoder.features(states.flatten(0, 1), ids[positions], readings, layer)
        readout.record_paired(features, positions, partners)
