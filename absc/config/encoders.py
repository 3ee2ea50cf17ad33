"""Pretrained encoders, as settings name them."""

from pathlib import Path
from typing import TYPE_CHECKING

from absc.config.base import Config, Location, Name
from trees.errors import InputError

if TYPE_CHECKING:
    from trees.encoder.checkpoint import Checkpoint

BERT = "google-bert/bert-base-uncased"
ENCODER_FOLDER = "encoder"


class EncoderConfig(Config):
    """Settings that name an encoder. A saved run pins it to the commit that it had."""

    model: Location = BERT
    revision: Name | None = None  # A branch, tag or commit on the hub.

    @property
    def checkpoint(self) -> "Checkpoint":
        return open_encoder(self.model, self.revision)

    def encoder_checkpoint(self) -> "Checkpoint":
        return self.checkpoint


def input_location(name: str) -> Path:
    """What a setting reads. A run's folder stands for the encoder that it trained, if any."""
    folder = Path(name).expanduser()
    return (_trained_encoder(folder) or folder).resolve()


def encoder_location(name: str) -> str:
    """The hub name or folder of the encoder that a setting names, which may be a run's."""
    folder = Path(name).expanduser()
    if not any((folder / file).is_file() for file in ("job.json", "model.json")):
        return name
    if home := _trained_encoder(folder):
        return str(home)
    raise InputError(
        f"{name} is not a finished model=bert run, or another that trains an encoder, so it "
        "holds none."
    )


def _trained_encoder(folder: Path) -> Path | None:
    for home, last_written in ((folder / ENCODER_FOLDER, "model.json"), (folder, "result.json")):
        if (home / "config.json").is_file() and (folder / last_written).is_file():
            return home
    return None


def open_encoder(name: str, revision: str | None = None) -> "Checkpoint":
    """The encoder that a setting names: on the hub, in a folder, or in a run."""
    from trees.encoder.checkpoint import open_checkpoint

    return open_checkpoint(encoder_location(str(name)), revision)
