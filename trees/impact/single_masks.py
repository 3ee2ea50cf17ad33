"""The fast method's passes with one unit masked, in blocks of consecutive units."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from trees.encoder.layers import Layer

NEARBY = 2  # A mask this many units away, or closer, is no part of a position's background.
REACH = 3  # Further from the mask, a position takes the background's feed-forward update.
_BLOCK_BYTES = 2**27  # The most that one block's projections may take.


@dataclass
class Block:
    units: Tensor  # [units]
    positions: Tensor  # [pieces] of these units.
    owners: Tensor  # [pieces]: the unit of each.
    masked: Tensor  # [units, length]
    in_reach: Tensor  # [units, length]. Special tokens always are.
    shares: Tensor  # [units, length]: the weight of that pass in each position's background.
    states: Tensor  # [units, length, width], with that unit masked.

    def attend(self, layer: Layer, projected: Tensor, batch_size: int, is_last: bool) -> None:
        """The first half of a layer. The last layer is done whole, but only at the masks."""
        batches = math.ceil(len(self.units) / batch_size)
        for states, masked, known in zip(
            self.states.tensor_split(batches),
            self.masked.tensor_split(batches),
            projected.tensor_split(batches, dim=1),
            strict=True,
        ):
            if is_last:
                states[masked] = layer.forward_at(states, masked)
            else:
                states.copy_(layer.attend(states, known))


def make_blocks(owners: Tensor, units: int, embedded: Tensor, reach: int) -> list[Block]:
    """`owners` is [length], and `embedded` is [2, length, width]: as written, and as masked."""
    everyone = torch.arange(units, device=owners.device)
    distances = (everyone[:, None] - owners).abs()
    # The unmasked pass is no background: any mask shifts every state, and that would count twice.
    far = distances > NEARBY
    far |= (owners < 0) | ~far.any(dim=0)
    shares, in_reach = far / far.sum(dim=0), (distances <= reach) | (owners < 0)

    # A block holds three projections for each unit, and then two shifts for each piece.
    count = math.ceil(max(3 * units, 2 * len(owners)) * embedded[0].nbytes / _BLOCK_BYTES)
    blocks = []
    for members in everyone.tensor_split(min(count, units)):
        masked = members[:, None] == owners
        positions = masked.nonzero()[:, 1]
        states = torch.where(masked[:, :, None], embedded[1], embedded[0])
        weighing = in_reach[members], shares[members]
        blocks.append(Block(members, positions, owners[positions], masked, *weighing, states))
    return blocks


def background(blocks: list[Block]) -> Tensor:
    """[length, width]: each position's mean state under masks that are far from it."""
    parts = [torch.einsum("ul,ulw->lw", block.shares, block.states) for block in blocks]
    return torch.stack(parts).sum(dim=0)


def feed_forward(layer: Layer, blocks: list[Block]) -> None:
    """The second half of a layer. A far mask hardly changes a position's update."""
    usual = background(blocks)
    for block in blocks:
        # One product for both: a small one spends its time reading the weights.
        updates = layer.feed_forward(torch.cat([usual, block.states[block.in_reach]]))
        update = updates[: len(usual)].repeat(len(block.units), 1, 1)
        update[block.in_reach] = updates[len(usual) :]
        block.states.copy_(layer.add_update(block.states, update))
