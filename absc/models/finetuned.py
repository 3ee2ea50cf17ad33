"""What the models that train a whole encoder share."""

import json
import shutil
from functools import cached_property
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from absc.config.component import Location, Share
from absc.config.encoders import ENCODER_FOLDER, Revision, open_encoder
from absc.models.batches import is_real
from absc.models.model import Model
from trees.encoder.checkpoint import Checkpoint, quiet_transformers
from trees.errors import first_line


class FineTuned(Model):
    """Its network has an `encoder`, which is saved as other tools read it, and an `output`."""

    encoder: Location
    revision: Revision = None
    dropout: Share = 0.1

    @cached_property
    def checkpoint(self) -> Checkpoint:
        return open_encoder(self.encoder, self.revision)

    def encoders(self) -> dict[str, Checkpoint]:
        return {"revision": self.checkpoint}

    def fingerprints(self) -> dict[str, str | None]:
        return {**super().fingerprints(), "encoder": self.checkpoint.fingerprint}

    def save(self, network: Any, folder: Path) -> dict[str, Path | None]:
        save_encoder(network.encoder, self.checkpoint.tokenizer, folder / ENCODER_FOLDER)
        super().save(network.output, folder)
        return {"encoder": folder / ENCODER_FOLDER, "revision": None}

    def load(self, network: Any, folder: Path) -> None:
        super().load(network.output, folder)


class EncoderNetwork(nn.Module):
    def __init__(self, encoder: Any, dropout: float) -> None:
        super().__init__()
        self.encoder = encoder.train()
        self.dropout = nn.Dropout(dropout)
        if pooler := getattr(encoder, "pooler", None):
            pooler.requires_grad_(False)  # Nothing here reads it.

    def read(self, ids: Tensor, lengths: Tensor, **extra: Tensor) -> Tensor:
        """[batch, pieces] -> the last layer's states, [batch, pieces, width]."""
        is_piece = is_real(lengths, ids.shape[1])
        ids = ids.masked_fill(~is_piece, self.encoder.config.pad_token_id or 0)
        return self.encoder(
            input_ids=ids, attention_mask=is_piece.long(), **extra
        ).last_hidden_state


def save_encoder(encoder: Any, tokenizer: Any, folder: Path) -> None:
    try:
        with quiet_transformers():
            encoder.save_pretrained(folder)
    except SafetensorError as error:  # Such as a full disk.
        raise OSError(first_line(error)) from error
    # safetensors writes for the owner alone, whatever the umask says.
    shutil.copymode(folder / "config.json", folder / "model.safetensors")
    tokenizer.save_pretrained(folder)


def is_whole_encoder(folder: Path) -> bool:
    """Whether what `save_encoder` wrote is still there, with none of it cut off."""
    try:
        safe_open(folder / "model.safetensors", "pt")
        for name in ("config.json", "tokenizer_config.json"):
            json.loads((folder / name).read_bytes())
    except (SafetensorError, OSError, ValueError):
        return False
    return True
