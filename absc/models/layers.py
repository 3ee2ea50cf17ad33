"""Parts that several networks share."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from absc.config.plugins import is_outside
from absc.models.base import Model, View
from absc.models.batching import padding_mask
from trees.encoder.bilstm import BiLstm


class SentenceModel(Model):
    """A model whose network reads a sentence's `vectors` before it looks at any aspect."""

    def per_sentence(self) -> set[str]:
        # An outside subclass may have a network of its own, which knows nothing of `rows`.
        return set() if is_outside(type(self)) else {"vectors"}


class BiLstmNetwork(BiLstm):
    """The base of networks that start with dropout and a BiLSTM."""

    def __init__(self, inputs: int, hidden: int, dropout: float) -> None:
        super().__init__(inputs, hidden)
        self.dropout = nn.Dropout(dropout)

    def bilstm(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        """[batch, words, inputs] -> [batch, words, 2 * hidden]. Padding holds filler."""
        return self.read(self.dropout(vectors), lengths)

    def by_example(
        self, vectors: Tensor, lengths: Tensor, rows: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """Each example's states [examples, words, 2 * hidden], and the mask of its real words."""
        states, is_word = self.bilstm(vectors, lengths), padding_mask(lengths, vectors.shape[1])
        return (states, is_word) if rows is None else (states.index_select(0, rows), is_word[rows])


def aspect_mask(view: View) -> Tensor:
    """[words], true on the aspect."""
    mask = torch.zeros(len(view.words), dtype=torch.bool)
    mask[slice(*view.aspect)] = True
    return mask


def initialise(network: nn.Module) -> None:
    """Xavier-uniform matrices, as the published models have."""
    for weight in network.parameters():
        if weight.dim() > 1:
            nn.init.xavier_uniform_(weight)


def linear_weights(view: View, distances: Sequence[float]) -> Tensor:
    """[words]: 0 on the aspect, and 1 - distance / (number of other words) elsewhere."""
    start, end = view.aspect
    # As published, the only word beside an aspect would weigh 0, and the model would see nothing.
    others = max(len(view.words) - (end - start), 2)
    return torch.tensor([max(1 - d / others, 0.0) if d else 0.0 for d in distances])
