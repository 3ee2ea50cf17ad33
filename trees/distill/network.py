"""The parser's own weights: from word states to a score for each arc."""

from collections.abc import Mapping, Sequence
from typing import Self

import torch
from torch import Tensor, nn

from trees.decode.eisner import eisner
from trees.tree import Tree

_FARTHEST = 20  # Longer arcs share this offset's bias.
_OFFSET_GAIN = 5  # Adam moves each weight at one pace, and the biases have far to go.


class ArcScorer(nn.Module):
    """A bilinear term of low `rank`, a term for the head alone, and a bias for the offset."""

    def __init__(self, width: int, rank: int) -> None:
        super().__init__()
        self.rank = rank
        self.project = nn.Linear(width, 2 * rank + 2)
        self.offsets = nn.Parameter(torch.zeros(2 * _FARTHEST + 1))

    @classmethod
    def from_weights(cls, weights: Mapping[str, Tensor], width: int) -> Self:
        with torch.device("meta"):  # Drawing first weights would move the caller's random stream.
            scorer = cls(width, rank=len(weights["project.bias"]) // 2 - 1)
        scorer.load_state_dict(weights, assign=True)
        return scorer

    def forward(self, states: Tensor, lengths: Sequence[int]) -> Tensor:
        """[batch, words, width] -> [batch, dependents, heads].

        A word that heads itself is the root, and padding heads nothing.
        """
        parts = self.project(states).split([self.rank, self.rank, 1, 1], dim=2)
        dependent, head, as_head, as_root = parts
        positions = torch.arange(states.shape[1], device=states.device)
        offset = (positions - positions[:, None]).clamp(-_FARTHEST, _FARTHEST)
        scores = dependent @ head.mT / self.rank**0.5 + as_head.mT
        scores = scores + _OFFSET_GAIN * self.offsets[offset + _FARTHEST]
        is_padding = positions >= positions.new_tensor(lengths)[:, None, None]
        return torch.where(offset == 0, as_root, scores).masked_fill(is_padding, -torch.inf)

    @torch.no_grad()
    def parse(self, states: Tensor, lengths: Sequence[int]) -> list[Tree]:
        """The likeliest projective tree of each sentence in `states` [batch, words, width]."""
        batch = self(states, lengths).cpu().numpy()
        squares = [scores[:size, :size] for scores, size in zip(batch, lengths, strict=True)]
        return [eisner(scores, root_scores=scores.diagonal()) for scores in squares]
