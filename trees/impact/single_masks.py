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
    """Consecutive units of a text, with the pass in which each of them alone is masked."""

    units: Tensor  # [units]
    positions: Tensor  # [subwords] of these units.
    word_ids: Tensor  # [subwords]: the unit of each.
    masked: Tensor  # [units, length]
    in_reach: Tensor  # [units, length]. Special tokens always are.
    weights: Tensor  # [units, length]: the weight of that pass in each position's background.
    states: Tensor  # [units, length, width], with that unit masked.

    def attend(self, layer: Layer, projected: Tensor, batch_size: int, is_last: bool) -> None:
        """Run the first half of a layer. The last layer is run whole, but only at the masks."""
        batches = math.ceil(len(self.units) / batch_size)
        for states, masked, batch_projected in zip(
            self.states.tensor_split(batches),
            self.masked.tensor_split(batches),
            projected.tensor_split(batches, dim=1),
            strict=True,
        ):
            if is_last:
                states[masked] = layer.forward_at(states, masked)
            else:
                states.copy_(layer.attend(states, batch_projected))


def make_blocks(word_ids: Tensor, units: int, embedded: Tensor, reach: int) -> list[Block]:
    """Split a text's units into blocks of bounded memory.

    Args:
        word_ids: The unit at each position, [length].
        units: The number of units.
        embedded: The embeddings as written and as masked, [2, length, width].
        reach: The distance from a mask, in units, up to which feed-forward updates are exact.

    Returns:
        The blocks, with their states at the first layer's input.
    """
    all_units = torch.arange(units, device=word_ids.device)
    distances = (all_units[:, None] - word_ids).abs()
    # The unmasked pass is no background: any mask shifts every state, and that would count twice.
    far = distances > NEARBY
    far |= (word_ids < 0) | ~far.any(dim=0)
    weights, in_reach = far / far.sum(dim=0), (distances <= reach) | (word_ids < 0)

    # A block holds three projections for each unit, and then two shifts for each subword.
    count = math.ceil(max(3 * units, 2 * len(word_ids)) * embedded[0].nbytes / _BLOCK_BYTES)
    blocks = []
    for members in all_units.tensor_split(min(count, units)):
        masked = members[:, None] == word_ids
        positions = masked.nonzero()[:, 1]
        states = torch.where(masked[:, :, None], embedded[1], embedded[0])
        blocks.append(
            Block(
                members,
                positions,
                word_ids[positions],
                masked,
                in_reach[members],
                weights[members],
                states,
            )
        )
    return blocks


def background(blocks: list[Block]) -> Tensor:
    """Compute each position's mean state under the masks that are far from it: [length, width]."""
    parts = [torch.einsum("ul,ulw->lw", block.weights, block.states) for block in blocks]
    return torch.stack(parts).sum(dim=0)


def feed_forward(layer: Layer, blocks: list[Block]) -> None:
    """Run the second half of a layer in place. A far mask hardly changes a position's update."""
    mean = background(blocks)
    for block in blocks:
        # One product for both: a small one spends its time reading the weights.
        updates = layer.feed_forward(torch.cat([mean, block.states[block.in_reach]]))
        update = updates[: len(mean)].repeat(len(block.units), 1, 1)
        update[block.in_reach] = updates[len(mean) :]
        block.states.copy_(layer.add_update(block.states, update))
