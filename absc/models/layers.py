"""Parts that several networks share."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from absc.models.base import View
from absc.models.batching import padding_mask
from trees.encoder.precision import gains_from_bfloat16


def lstm_states(lstm: nn.LSTM, vectors: Tensor) -> Tensor:
    """[batch, words, inputs] -> [batch, words, hidden]."""
    states: Tensor
    if vectors.is_cpu and torch.is_autocast_enabled("cpu") and not gains_from_bfloat16("cpu"):
        # Autocast picks the fused bfloat16 kernel even on a processor that cannot run it.
        with torch.autocast("cpu", enabled=False):
            states, _ = lstm(vectors.float())
    else:
        states, _ = lstm(vectors)
    return states


class BiLstmNetwork(nn.Module):
    """The base of networks that start with dropout and a BiLSTM."""

    def __init__(self, inputs: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        # Two padded one-way LSTMs equal a packed two-way one, and reach the fused CPU kernel.
        self.rightward = nn.LSTM(inputs, hidden, batch_first=True)
        self.leftward = nn.LSTM(inputs, hidden, batch_first=True)

    def bilstm(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        """[batch, words, inputs] -> [batch, words, 2 * hidden]. Padding holds filler."""
        positions = torch.arange(vectors.shape[1], device=vectors.device)
        rows = torch.arange(len(vectors), device=vectors.device)[:, None]
        is_word = padding_mask(lengths, len(positions))
        mirrored = torch.where(is_word, lengths[:, None] - 1 - positions, positions)

        vectors = self.dropout(vectors)
        rightward = lstm_states(self.rightward, vectors)
        leftward = lstm_states(self.leftward, vectors[rows, mirrored])
        return torch.cat([rightward, leftward[rows, mirrored]], dim=-1)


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
