"""Parts that several networks share."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from absc.models.base import View
from trees.encoder.bilstm import BiLstm


class BiLstmNetwork(BiLstm):
    """The base of networks that start with dropout and a BiLSTM."""

    def __init__(self, inputs: int, hidden: int, dropout: float) -> None:
        super().__init__(inputs, hidden)
        self.dropout = nn.Dropout(dropout)

    def bilstm(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        """[batch, words, inputs] -> [batch, words, 2 * hidden]. Padding holds filler."""
        return self.read(self.dropout(vectors), lengths)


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


def linear_weights(view: View, distances: Sequence[int]) -> Tensor:
    """[words]: 0 on the aspect, and 1 - distance / (number of other words) elsewhere."""
    start, end = view.aspect
    # As published, the only word beside an aspect would weigh 0, and the model would see nothing.
    others = max(len(view.words) - (end - start), 2)
    return torch.tensor([1 - distance / others if distance else 0.0 for distance in distances])
