"""The proximity-weighted convolution network of Zhang, Li and Song (2019)."""

from typing import Annotated, Literal

import torch
from pydantic import Field
from torch import Tensor, nn

from absc.config.base import Count, UnitFloat
from absc.models.base import Model, View
from absc.models.batching import Item, padding_mask
from absc.models.layers import BiLstmNetwork, aspect_mask, initialise, linear_weights


class Pwcn(Model):
    """A BiLSTM whose states are weighted by proximity to the aspect, and then a convolution."""

    hidden: Count = 300
    dropout: UnitFloat = 0.3
    proximity: bool = True
    weighting: Literal["linear", "decay"] = "linear"
    decay: Annotated[float, Field(gt=0, le=1)] = 0.7

    def needs(self) -> set[str]:
        return {"vectors", "trees"} if self.proximity else {"vectors"}

    def unused(self) -> set[str]:
        if not self.proximity:
            return {"weighting", "decay"}
        return {"decay"} if self.weighting == "linear" else set()

    def title(self) -> str | None:
        if not self.proximity:
            return "no_weights"
        return "pwcn+decay" if self.weighting == "decay" else None

    def encode(self, view: View) -> Item:
        return {"vectors": view.vectors, "weights": self._proximity(view)}

    def network(self, width: int, classes: int) -> nn.Module:
        return PwcnNetwork(width, classes, self.hidden, self.dropout)

    def word_weights(self, network: nn.Module, view: View) -> Tensor:
        return self._proximity(view)

    def _proximity(self, view: View) -> Tensor:
        """[words]: 0 on the aspect, and falling with the distance from it in the tree."""
        if not self.proximity:
            return (~aspect_mask(view)).float()
        distances = view.tree.distances(view.aspect)
        if self.weighting == "decay":
            return torch.tensor([self.decay ** (d - 1) if d else 0.0 for d in distances])
        return linear_weights(view, distances)


class PwcnNetwork(BiLstmNetwork):
    def __init__(self, inputs: int, classes: int, hidden: int = 300, dropout: float = 0.3) -> None:
        super().__init__(inputs, hidden, dropout)
        self.convolution = nn.Conv1d(2 * hidden, 2 * hidden, kernel_size=3, padding=1)
        self.output = nn.Linear(2 * hidden, classes)
        initialise(self)

    def forward(self, vectors: Tensor, weights: Tensor, lengths: Tensor) -> Tensor:
        """Logits [batch, classes].

        vectors: [batch, words, inputs]
        weights: [batch, words], each word's proximity, and 0 on the aspect and on padding
        lengths: [batch]
        """
        states = self.bilstm(vectors, lengths) * weights[:, :, None]
        is_word = padding_mask(lengths, vectors.shape[1])
        features = self.convolution(states.transpose(1, 2)).relu() * is_word[:, None]
        return self.output(features.max(dim=2).values)
