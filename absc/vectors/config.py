"""The `vectors` settings: one class for each kind."""

from abc import abstractmethod
from typing import Annotated, Any, Literal

from pydantic import Field, PlainValidator

from absc.config.base import Config, Count, Location, OptionalLocation, Role, UnitFloat
from absc.config.encoders import EncoderConfig
from absc.vectors.embeddings import BertFeatures, SpacyVectors, StaticVectors, WordpieceVectors
from absc.vectors.files import FileVectors, glove_vectors
from trees.encoder.checkpoint import Checkpoint
from trees.errors import require_choice

Vectors = StaticVectors | BertFeatures


class VectorConfig(Config):
    """One kind of word vectors, which `configs/vectors` explains."""

    name: str

    @abstractmethod
    def build(self) -> Vectors: ...

    def length_limits(self) -> list[Checkpoint]:
        """The encoders whose max length a text must fit."""
        return []


class Wordpiece(VectorConfig, EncoderConfig):
    dimensions: Count = 300

    def build(self) -> Vectors:
        return WordpieceVectors(self.checkpoint, self.dimensions)


class Contextual(VectorConfig, EncoderConfig):
    layers: Annotated[list[int], Field(min_length=1)]
    combine: Literal["mean", "concat"] = "mean"
    device: Annotated[str, Role.MACHINE] = "auto"
    fine_tune: bool = False
    head_learning_rate: UnitFloat = 1e-3

    def unused(self) -> set[str]:
        return set() if self.fine_tune else {"head_learning_rate"}

    def build(self) -> BertFeatures:
        return BertFeatures(self.checkpoint, self.layers, self.combine, self.device)

    def length_limits(self) -> list[Checkpoint]:
        return [self.checkpoint]


class Glove(VectorConfig):
    path: OptionalLocation = None
    revision: Annotated[str | None, Field(pattern=r"^\w[\w.-]*$")] = None

    def build(self) -> FileVectors:
        return glove_vectors(self.path, self.revision)


class File(VectorConfig):
    path: Location

    def build(self) -> FileVectors:
        return FileVectors(self.path)


class Spacy(VectorConfig):
    pipeline: Location

    def build(self) -> Vectors:
        return SpacyVectors(self.pipeline)


_KINDS: dict[str, type[VectorConfig]] = {
    "wordpiece": Wordpiece,
    "bert": Contextual,
    "glove": Glove,
    "file": File,
    "spacy": Spacy,
}


def _choose(settings: Any) -> VectorConfig:
    settings = settings if isinstance(settings, dict) else {"name": settings}
    require_choice("vectors.name", settings.get("name"), _KINDS)
    return _KINDS[settings["name"]].read(settings, "vectors")


AnyVectors = Annotated[VectorConfig, PlainValidator(_choose)]
