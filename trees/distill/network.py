"""The parser's network, which scores arcs from word states."""

from collections.abc import Mapping, Sequence
from typing import Self

import torch
from torch import Tensor, nn

from trees.decode.eisner import eisner_batch
from trees.encoder.bilstm import BiLstm
from trees.tree import Tree

_MAX_OFFSET = 20  # Longer arcs share this offset's bias.
_OFFSET_GAIN = 5  # Adam moves each weight at one pace, and the biases have far to go.


class ArcScorer(nn.Module):
    """An arc scorer: a low-rank bilinear term, a term for the head, and a bias for the offset.

    Args:
        width: The size of a word's state.
        rank: The rank of the bilinear term.
        hidden: The size, each way, of a BiLSTM that reads the states first. 0 leaves it out.
    """

    def __init__(self, width: int, rank: int, hidden: int = 0) -> None:
        super().__init__()
        self.rank = rank
        self.bilstm = BiLstm(width, hidden) if hidden else None
        self.project = nn.Linear(2 * hidden or width, 2 * rank + 2)
        self.offsets = nn.Parameter(torch.zeros(2 * _MAX_OFFSET + 1))

    @classmethod
    def from_weights(cls, weights: Mapping[str, Tensor], width: int) -> Self:
        """Build a scorer from its state dict, for word states of this `width`."""
        recurrent = weights.get("bilstm.rightward.weight_hh_l0")
        hidden = 0 if recurrent is None else recurrent.shape[1]
        with torch.device("meta"):  # Drawing first weights would move the caller's random stream.
            scorer = cls(width, len(weights["project.bias"]) // 2 - 1, hidden)
        scorer.load_state_dict(weights, assign=True)
        return scorer

    def forward(self, states: Tensor, lengths: Sequence[int]) -> Tensor:
        """Score every arc.

        Args:
            states: Word states, [batch, words, width].
            lengths: The number of words in each sentence.

        Returns:
            Logits, [batch, dependents, heads]. The diagonal scores each word as the root, and
            padding is never a head.
        """
        if self.bilstm:
            states = self.bilstm.read(states, torch.tensor(lengths, device=states.device))
        parts = self.project(states).split([self.rank, self.rank, 1, 1], dim=2)
        dependent, head, as_head, as_root = parts
        positions = torch.arange(states.shape[1], device=states.device)
        offset = (positions - positions[:, None]).clamp(-_MAX_OFFSET, _MAX_OFFSET)
        scores = dependent @ head.mT / self.rank**0.5 + as_head.mT
        scores = scores + _OFFSET_GAIN * self.offsets[offset + _MAX_OFFSET]
        is_padding = positions >= positions.new_tensor(lengths)[:, None, None]
        return torch.where(offset == 0, as_root, scores).masked_fill(is_padding, -torch.inf)

    @torch.no_grad()
    def parse(self, states: Tensor, lengths: Sequence[int]) -> list[Tree]:
        """Find the likeliest projective trees.

        Args:
            states: Word states, [batch, words, width].
            lengths: The number of words in each sentence.

        Returns:
            One tree for each sentence.
        """
        return eisner_batch(self(states, lengths).cpu().numpy(), lengths)
