"""A whole encoder on the pair (sentence, aspect), read at its first piece and the aspect."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from absc.corpora.cutting import Cutter
from absc.models.batches import Item
from absc.models.finetuned import EncoderNetwork, FineTuned
from absc.models.model import View
from trees.encoder.checkpoint import Checkpoint


class Bert(FineTuned):
    def needs(self) -> set[str]:
        return set()

    def title(self) -> str | None:
        return Path(self.encoder).name  # It may well be a RoBERTa.

    def cutter(self, max_words: int, windows: Sequence[Checkpoint]) -> Cutter:
        return Cutter(max_words, pair_encoder=self.checkpoint)

    def encode(self, view: View) -> Item:
        start, end = view.aspect
        pieces, segments = self.checkpoint.aligner.align_pair(view.words, view.words[start:end])
        marked = torch.zeros(len(pieces.ids))
        marked[pieces.bounds[start] : pieces.bounds[end]] = 1
        return {
            "ids": torch.tensor(pieces.ids),
            "segments": torch.tensor(segments),
            "marked": marked,
        }

    def network(self, width: int, classes: int) -> nn.Module:
        return PairNetwork(self.checkpoint.load_encoder(), classes, self.dropout)


class PairNetwork(EncoderNetwork):
    def __init__(self, encoder: Any, classes: int, dropout: float) -> None:
        super().__init__(encoder, dropout)
        self.output = nn.Linear(2 * encoder.config.hidden_size, classes)

    def forward(self, ids: Tensor, segments: Tensor, marked: Tensor, lengths: Tensor) -> Tensor:
        """Logits [batch, classes].

        ids, segments: [batch, pieces]
        marked: [batch, pieces], 1 on the aspect's own place in the sentence. The pair alone
            cannot tell two occurrences of one word apart.
        lengths: [batch]
        """
        has_segments = getattr(self.encoder.config, "type_vocab_size", 1) > 1
        states = self.read(ids, lengths, **({"token_type_ids": segments} if has_segments else {}))
        aspect = (states * marked[:, :, None]).sum(dim=1) / marked.sum(dim=1, keepdim=True)
        return self.output(self.dropout(torch.cat([states[:, 0], aspect], dim=-1)))
