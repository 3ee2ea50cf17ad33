"""Pretrained encoders, as settings name them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from absc.config.component import Component, Location, Name, Role
from trees.errors import InputError

if TYPE_CHECKING:
    from trees.encoder.checkpoint import Checkpoint

BERT = "google-bert/bert-base-uncased"
ENCODER_FOLDER = "encoder"
Revision = Annotated[Name | None, Role.ADDED]  # A branch, tag or commit on the hub.


class EncoderSettings(Component):
    """Settings that name an encoder. A saved run pins it to the commit that it had."""

    model: Location = BERT
    revision: Revision = None

    @property
    def checkpoint(self) -> "Checkpoint":
        return open_encoder(self.model, self.revision)

    def encoders(self) -> dict[str, "Checkpoint"]:
        return {"revision": self.checkpoint}


def input_location(name: str) -> Path:
    """What a setting reads. A run's folder stands for the encoder that it trained, if any."""
    folder = Path(name).expanduser()
    return (_trained_encoder(folder) or folder).resolve()


def encoder_location(name: str) -> str:
    """The same for a setting that must name an encoder, on the hub or here."""
    folder = Path(name).expanduser()
    if not _is_run(folder):
        return name
    if home := _trained_encoder(folder):
        return str(home)
    raise InputError(
        f"{name} is not a finished model=bert run, or another that trains an encoder, so it "
        "holds none."
    )


def _is_run(folder: Path) -> bool:
    return any((folder / file).is_file() for file in ("job.json", "model.json"))


def _trained_encoder(folder: Path) -> Path | None:
    for home, last_written in ((folder / ENCODER_FOLDER, "model.json"), (folder, "result.json")):
        if (home / "config.json").is_file() and (folder / last_written).is_file():
            return home
    return None


def open_encoder(name: str, revision: str | None = None) -> "Checkpoint":
    from trees.encoder.checkpoint import open_checkpoint

    return open_checkpoint(encoder_location(str(name)), revision)
