"""A BiLSTM over padded batches, which the parser and the sentiment models share."""

import torch
from torch import Tensor, nn

from trees.encoder.precision import gains_from_bfloat16


class BiLstm(nn.Module):
    """Two padded one-way LSTMs. They equal a packed two-way one, and reach the fused CPU kernel.

    Args:
        inputs: The size of a word's vector.
        hidden: The size of a state, each way.
    """

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.rightward = nn.LSTM(inputs, hidden, batch_first=True)
        self.leftward = nn.LSTM(inputs, hidden, batch_first=True)

    def read(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        """[batch, words, inputs] -> [batch, words, 2 * hidden]. Padding holds filler."""
        positions = torch.arange(vectors.shape[1], device=vectors.device)
        rows = torch.arange(len(vectors), device=vectors.device)[:, None]
        is_word = positions < lengths[:, None]
        mirrored = torch.where(is_word, lengths[:, None] - 1 - positions, positions)

        rightward = lstm_states(self.rightward, vectors)
        leftward = lstm_states(self.leftward, vectors[rows, mirrored])
        return torch.cat([rightward, leftward[rows, mirrored]], dim=-1)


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
