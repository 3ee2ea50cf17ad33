"""A whole encoder on the pair (sentence, aspect), read at its first subword and the aspect."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from absc.corpora.truncation import Truncator
from absc.models.base import View
from absc.models.batching import Item
from absc.models.fine_tuned import Encoder, EncoderNetwork, FineTuned
from trees.encoder.checkpoint import Checkpoint


class Bert(FineTuned):
    """A fine-tuned encoder that reads the text once for each aspect."""

    def needs(self) -> set[str]:
        return set()

    def title(self) -> str | None:
        return Path(self.encoder).name  # It may well be a RoBERTa.

    def truncator(self, max_words: int, encoders: Sequence[Checkpoint]) -> Truncator:
        return Truncator(max_words, [self.checkpoint], is_pair=True)

    def encode(self, view: View) -> Item:
        start, end = view.aspect
        subwords, segments = self.checkpoint.aligner.align_pair(view.words, view.words[start:end])
        aspect_mask = torch.zeros(len(subwords.ids))
        aspect_mask[subwords.bounds[start] : subwords.bounds[end]] = 1
        return {
            "ids": torch.tensor(subwords.ids),
            "segments": torch.tensor(segments),
            "aspect_mask": aspect_mask,
        }

    def network_on(self, encoder: Encoder, classes: int) -> EncoderNetwork:
        return PairNetwork(encoder, classes, self.dropout)


class PairNetwork(EncoderNetwork):
    def __init__(self, encoder: Encoder, classes: int, dropout: float) -> None:
        super().__init__(encoder)
        self.dropout = nn.Dropout(dropout)
        self.output = nn.Linear(2 * encoder.config.hidden_size, classes)

    def forward(
        self, ids: Tensor, segments: Tensor, aspect_mask: Tensor, lengths: Tensor
    ) -> Tensor:
        """Logits [batch, classes].

        ids, segments: [batch, subwords]
        aspect_mask: [batch, subwords], 1 on the aspect's own place in the sentence. The pair alone
            cannot tell two occurrences of one word apart.
        lengths: [batch]
        """
        has_segments = getattr(self.encoder.config, "type_vocab_size", 1) > 1
        states = self.hidden_states(
            ids, lengths, **({"token_type_ids": segments} if has_segments else {})
        )
        aspect = (states * aspect_mask[:, :, None]).sum(dim=1) / aspect_mask.sum(
            dim=1, keepdim=True
        )
        return self.output(self.dropout(torch.cat([states[:, 0], aspect], dim=-1)))
