"""What the parser reads: a frozen encoder's state of each word."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from trees.distill.batches import BATCH_SIZE, for_each_text
from trees.encoder.alignment import Subwords
from trees.encoder.checkpoint import Checkpoint
from trees.errors import require_integer
from trees.io.storage import Cache, digest

FORMAT = 1


class WordStates:
    """The mean over a word's pieces and over `layers`, counted from 1. No later layer is run."""

    def __init__(self, checkpoint: Checkpoint, layers: Sequence[int], device: torch.device) -> None:
        for layer in layers:
            require_integer("Each of the layers", layer, 1, checkpoint.config.num_hidden_layers)
        self.checkpoint, self.layers, self.device = checkpoint, list(layers), device

    @torch.no_grad()
    def read(self, batch: Sequence[Subwords]) -> Tensor:
        """[batch, words, width], with zeros past each sentence's end."""
        ids = self._pad([pieces.ids for pieces in batch], self.checkpoint.config.pad_token_id or 0)
        is_piece = self._pad([[1] * len(pieces.ids) for pieces in batch], 0)
        output = self._encoder(input_ids=ids, attention_mask=is_piece, output_hidden_states=True)
        states = torch.stack([output.hidden_states[layer] for layer in self.layers]).mean(dim=0)

        words = torch.arange(max(pieces.units for pieces in batch), device=self.device)
        owns = words[:, None] == self._pad([pieces.owners for pieces in batch], -1)[:, None]
        shares = owns / owns.sum(dim=2, keepdim=True).clamp(min=1)  # [batch, words, pieces]
        return shares @ states

    def of_corpus(self, texts: Sequence[Subwords], cache: Path) -> list[np.ndarray]:
        """[words, width] for each text. Half precision halves the memory and the cache."""

        def work(batch: list[Subwords]) -> list[np.ndarray]:
            rows = zip(self.read(batch).half().cpu().numpy(), batch, strict=True)
            return [states[: pieces.units].copy() for states, pieces in rows]

        shelf = f"v{FORMAT}/{digest([self.checkpoint.fingerprint, self.layers])}"
        return for_each_text(texts, work, BATCH_SIZE, Cache(cache / "states"), shelf)

    def _pad(self, rows: Sequence[Sequence[int]], filler: int) -> Tensor:
        padded = pad_sequence([torch.tensor(row) for row in rows], True, filler)
        return padded.to(self.device)

    @cached_property
    def _encoder(self) -> Any:
        encoder = self.checkpoint.load_encoder()
        depth = self.checkpoint.config.num_hidden_layers
        # Architectures name their stack of layers differently. Those that share one have none.
        for module in encoder.modules():
            if isinstance(module, nn.ModuleList) and len(module) == depth:
                del module[max(self.layers) :]
                break
        if max(self.layers) < depth and hasattr(encoder, "final_norm"):
            encoder.final_norm = nn.Identity()  # ModernBERT's belongs to the true last layer.
        return encoder.to(self.device)
