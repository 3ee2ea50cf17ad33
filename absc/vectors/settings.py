"""The `vectors` settings: one class for each kind."""

from abc import abstractmethod
from typing import Annotated, Any, Literal, Protocol

from pydantic import Field, PlainValidator
from torch import Tensor

from absc.config.component import Component, Count, Location, OptionalLocation, Role
from absc.config.encoders import EncoderSettings
from absc.vectors.contextual import BertFeatures
from absc.vectors.static import SpacyVectors, WordpieceVectors
from absc.vectors.text_table import FileVectors, glove_vectors
from trees.encoder.checkpoint import Checkpoint
from trees.errors import require_choice
from trees.tree import Sentences


class Vectors(Protocol):
    size: int
    fingerprint: str

    def embed(self, sentences: Sentences) -> list[Tensor]:
        """[words, size] for each sentence."""

    def embed_corpus(self, sentences: Sentences) -> list[Tensor]:
        """The same for a whole corpus, which is checked and cached as one."""


class VectorSettings(Component):
    name: str

    @abstractmethod
    def build(self) -> Vectors: ...

    def windows(self) -> list[Checkpoint]:
        """The encoders that a text must fit."""
        return []


class Wordpiece(VectorSettings, EncoderSettings):
    dimensions: Count = 300

    def build(self) -> Vectors:
        return WordpieceVectors(self.checkpoint, self.dimensions)


class Bert(VectorSettings, EncoderSettings):
    layers: Annotated[list[int], Field(min_length=1)]
    combine: Literal["mean", "concat"] = "mean"
    device: Annotated[str, Role.MACHINE] = "auto"

    def build(self) -> Vectors:
        return BertFeatures(self.checkpoint, self.layers, self.combine, self.device)

    def windows(self) -> list[Checkpoint]:
        return [self.checkpoint]


class Glove(VectorSettings):
    path: OptionalLocation = None
    revision: Annotated[str | None, Field(pattern=r"^\w[\w.-]*$"), Role.ADDED] = None

    def build(self) -> Vectors:
        return glove_vectors(self.path, self.revision)


class File(VectorSettings):
    path: Location

    def build(self) -> Vectors:
        return FileVectors(self.path)


class Spacy(VectorSettings):
    pipeline: Location

    def build(self) -> Vectors:
        return SpacyVectors(self.pipeline)


_KINDS = {kind.__name__.lower(): kind for kind in (Wordpiece, Bert, Glove, File, Spacy)}


def _choose(settings: Any) -> VectorSettings:
    require_choice("vectors.name", settings.get("name"), _KINDS)
    return _KINDS[settings["name"]].read(settings, "vectors")


AnyVectors = Annotated[VectorSettings, PlainValidator(_choose)]
