"""The baseline, which reads the sentence and never sees the aspect."""

import torch
from torch import Tensor, nn

from absc.config.base import Count, UnitFloat
from absc.models.base import View
from absc.models.batching import Item
from absc.models.layers import SentenceModel, initialise
from trees.encoder.bilstm import lstm_states


class Lstm(SentenceModel):
    """A unidirectional LSTM, classified by its last state."""

    hidden: Count = 300
    dropout: UnitFloat = 0.3

    def needs(self) -> set[str]:
        return {"vectors"}

    def encode(self, view: View) -> Item:
        return {"vectors": view.vectors}

    def network(self, width: int, classes: int) -> nn.Module:
        return LstmNetwork(width, classes, self.hidden, self.dropout)


class LstmNetwork(nn.Module):
    def __init__(self, inputs: int, classes: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.lstm = nn.LSTM(inputs, hidden, batch_first=True)
        self.output = nn.Linear(hidden, classes)
        initialise(self)

    def forward(self, vectors: Tensor, lengths: Tensor, rows: Tensor | None = None) -> Tensor:
        """Logits [examples, classes], for `vectors` [sentences, words, inputs]."""
        states = lstm_states(self.lstm, self.dropout(vectors))
        logits = self.output(states[torch.arange(len(states)), lengths - 1])
        return logits if rows is None else logits[rows]
