"""The network of `model=span`: an encoder, a tagger of pieces, and a classifier of aspects."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from absc.models.finetuned import EncoderNetwork

NO_TAG, OUTSIDE, BEGIN, INSIDE = range(4)  # Special tokens and padding have no tag.


class SpanNetwork(EncoderNetwork):
    def __init__(self, encoder: Any, classes: int, pooling: str, dropout: float) -> None:
        super().__init__(encoder, dropout)
        # A third of the weights, and few of its rows are ever seen in training.
        encoder.get_input_embeddings().requires_grad_(False)
        self.pooling, width = pooling, encoder.config.hidden_size
        self.output = nn.ModuleDict(
            {"tags": nn.Linear(width, 3), "classes": nn.Linear(2 * width, classes)}
        )

    def forward(self, ids: Tensor, marked: Tensor, weights: Tensor, lengths: Tensor) -> Tensor:
        """Logits [all aspects of the batch, classes], for `ids` [batch, pieces]."""
        return self.classify(self.read(ids, lengths), marked, weights)

    def tag(self, states: Tensor) -> Tensor:
        """[batch, pieces, width] -> logits [batch, pieces, tags], in which NO_TAG never wins."""
        return nn.functional.pad(self.output["tags"](self.dropout(states)), (1, 0), value=-math.inf)

    def classify(self, states: Tensor, marked: Tensor, weights: Tensor) -> Tensor:
        """Logits [all aspects of the batch, classes], from each one's own pieces and the others.

        states: [batch, pieces, width]
        marked: [batch, aspects, pieces], true on an aspect's pieces, and all false for padding
        weights: [batch, aspects, pieces], what each other piece counts for in its context
        """
        is_aspect = marked.any(dim=2)
        if self.pooling == "max":
            rows = states[is_aspect.nonzero()[:, 0]]
            own = rows.masked_fill(~marked[is_aspect][:, :, None], -math.inf).amax(dim=1)
        else:
            own = _mean(states, marked)[is_aspect]
        context = _mean(states, weights)[is_aspect]
        return self.output["classes"](self.dropout(torch.cat([own, context], dim=1)))


def _mean(states: Tensor, weights: Tensor) -> Tensor:
    """[batch, aspects, width]. It is zero where no piece has any weight."""
    return (weights / weights.sum(dim=2, keepdim=True).clamp(min=1e-6)).to(states.dtype) @ states
