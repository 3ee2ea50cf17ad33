"""What the models that train a whole encoder share."""

import json
import shutil
from abc import abstractmethod
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, cast

from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from absc.config.base import Location, Name, UnitFloat
from absc.config.encoders import ENCODER_FOLDER, open_encoder
from absc.models.base import Model
from absc.models.batching import padding_mask
from absc.models.start import restored
from trees.encoder.checkpoint import Checkpoint, quiet_transformers
from trees.errors import first_line

if TYPE_CHECKING:
    from transformers import PreTrainedModel, PreTrainedTokenizerBase

    from trees.encoder.bert import Bert

Encoder: TypeAlias = "PreTrainedModel | Bert"  # One that trains, or one that only predicts.


class FineTuned(Model):
    """A model whose network has an `encoder`, saved as other tools read it, and an `output`."""

    encoder: Location
    revision: Name | None = None
    dropout: UnitFloat = 0.1

    @cached_property
    def checkpoint(self) -> Checkpoint:
        return open_encoder(str(restored(self.encoder) or self.encoder), self.revision)

    def encoder_checkpoint(self) -> Checkpoint:
        return self.checkpoint

    @abstractmethod
    def network_on(self, encoder: Encoder, classes: int) -> "EncoderNetwork":
        """A new network on top of that encoder."""

    def network(self, width: int, classes: int) -> nn.Module:
        return self.network_on(self.checkpoint.load_encoder(), classes)

    def save(self, network: nn.Module, folder: Path) -> dict[str, Path | None]:
        assert isinstance(network, EncoderNetwork)
        save_encoder(
            cast("PreTrainedModel", network.encoder),
            self.checkpoint.tokenizer,
            folder / ENCODER_FOLDER,
        )
        super().save(network.output, folder)
        return {"encoder": folder / ENCODER_FOLDER, "revision": None}

    def load(self, width: int, classes: int, folder: Path) -> nn.Module:
        network = self.network_on(self.checkpoint.load_frozen_encoder(), classes)
        self.load_weights(network.output, folder)
        return network


class EncoderNetwork(nn.Module):
    output: nn.Module

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder.train()
        if pooler := getattr(encoder, "pooler", None):
            pooler.requires_grad_(False)  # Nothing here reads it.

    def hidden_states(self, ids: Tensor, lengths: Tensor, **extra: Tensor) -> Tensor:
        """[batch, subwords] -> the last layer's states, [batch, subwords, width]."""
        is_subword = padding_mask(lengths, ids.shape[1])
        ids = ids.masked_fill(~is_subword, self.encoder.config.pad_token_id or 0)
        return self.encoder(
            input_ids=ids, attention_mask=is_subword.long(), **extra
        ).last_hidden_state


def save_encoder(
    encoder: "PreTrainedModel", tokenizer: "PreTrainedTokenizerBase", folder: Path
) -> None:
    """Write an encoder and its tokenizer to `folder`, in Hugging Face's layout."""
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
