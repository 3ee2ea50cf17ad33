"""The classifiers. They take padded tensors, and no output depends on its batch mates."""

from typing import Any

import torch
from torch import Tensor, nn


class PWCN(nn.Module):
    """The proximity-weighted convolution network of Zhang, Li and Song (2019)."""

    def __init__(self, inputs: int, classes: int, hidden: int = 300, dropout: float = 0.3) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        # Two padded one-way LSTMs equal a packed two-way one, and reach the fused CPU kernel.
        self.rightward = nn.LSTM(inputs, hidden, batch_first=True)
        self.leftward = nn.LSTM(inputs, hidden, batch_first=True)
        self.convolution = nn.Conv1d(2 * hidden, 2 * hidden, kernel_size=3, padding=1)
        self.output = nn.Linear(2 * hidden, classes)
        _xavier(self)

    def forward(self, vectors: Tensor, weights: Tensor, lengths: Tensor) -> Tensor:
        """Logits [batch, classes].

        vectors: [batch, words, inputs]
        weights: [batch, words], each word's proximity, and 0 on the aspect and on padding
        lengths: [batch]
        """
        positions = torch.arange(vectors.shape[1], device=vectors.device)
        is_word = positions < lengths[:, None]
        rows = torch.arange(len(vectors), device=vectors.device)[:, None]
        mirrored = torch.where(is_word, lengths[:, None] - 1 - positions, positions)

        vectors = self.dropout(vectors)
        rightward, _ = self.rightward(vectors)
        leftward, _ = self.leftward(vectors[rows, mirrored])
        states = torch.cat([rightward, leftward[rows, mirrored]], dim=-1) * weights[:, :, None]
        features = self.convolution(states.transpose(1, 2)).relu() * is_word[:, None]
        return self.output(features.max(dim=2).values)


class LSTM(nn.Module):
    """The baseline, which reads the sentence and never sees the aspect."""

    def __init__(self, inputs: int, classes: int, hidden: int = 300, dropout: float = 0.3) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.lstm = nn.LSTM(inputs, hidden, batch_first=True)
        self.output = nn.Linear(hidden, classes)
        _xavier(self)

    def forward(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        """`vectors` [batch, words, inputs] and `lengths` [batch] to logits [batch, classes]."""
        states, _ = self.lstm(self.dropout(vectors))
        return self.output(states[torch.arange(len(states)), lengths - 1])


class PairClassifier(nn.Module):
    """A whole encoder on the pair (sentence, aspect), read at its first piece and the aspect."""

    def __init__(self, encoder: Any, classes: int, dropout: float = 0.1) -> None:
        super().__init__()
        self.encoder = encoder.train()
        self.dropout = nn.Dropout(dropout)
        self.output = nn.Linear(2 * encoder.config.hidden_size, classes)

    def forward(self, ids: Tensor, segments: Tensor, marked: Tensor, lengths: Tensor) -> Tensor:
        """Logits [batch, classes].

        ids, segments: [batch, pieces]
        marked: [batch, pieces], 1 on the aspect's own place in the sentence. The pair alone
            cannot tell two occurrences of one word apart.
        lengths: [batch]
        """
        config = self.encoder.config
        is_piece = torch.arange(ids.shape[1], device=ids.device) < lengths[:, None]
        extra = {"token_type_ids": segments} if getattr(config, "type_vocab_size", 1) > 1 else {}
        states = self.encoder(
            input_ids=ids.masked_fill(~is_piece, config.pad_token_id or 0),
            attention_mask=is_piece.long(),
            **extra,
        ).last_hidden_state
        aspect = (states * marked[:, :, None]).sum(dim=1) / marked.sum(dim=1, keepdim=True)
        return self.output(self.dropout(torch.cat([states[:, 0], aspect], dim=-1)))


def _xavier(network: nn.Module) -> None:
    for weight in network.parameters():
        if weight.dim() > 1:
            nn.init.xavier_uniform_(weight)
