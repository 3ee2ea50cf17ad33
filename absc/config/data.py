"""The `data` settings of a sentiment corpus and of a treebank."""

from typing import Annotated, Any, Literal

from pydantic import Field, PlainValidator

from absc.config.component import Component, Count, Location, Name, OptionalLocation, Role
from trees.errors import InputError


class CorpusSettings(Component):
    """The arguments of `load_corpus`."""

    source: Literal["local", "public", "bundled"] = "local"
    train: Location
    dev: OptionalLocation = None
    test: OptionalLocation = None
    held_out: Annotated[float, Field(gt=0, lt=1)] = 0.1
    labels: dict[str, Any] | None = None
    skip_invalid: bool = False
    columns: Annotated[dict[str, Name | None] | None, Role.ADDED] = None

    def caveats(self) -> list[str]:
        return ["the demo corpus is model-labelled"] if self.source == "bundled" else []


class TreebankSettings(Component):
    """The arguments of `load_treebank`."""

    format: str
    path: OptionalLocation = None
    public: str | None = None
    every: Count = 1
    section: int | None = None
    longest: Count | None = None
    published_size: int | None = None


def _any(data: Any) -> CorpusSettings | TreebankSettings:
    return (TreebankSettings if "format" in data else CorpusSettings).read(data, "data")


def _corpus(data: Any) -> CorpusSettings:
    if "format" in data:
        raise InputError("This `data` is a treebank; use it with `absc probe`.")
    return CorpusSettings.read(data, "data")


def _treebank(data: Any) -> TreebankSettings:
    if "format" not in data:
        raise InputError("This `data` is sentiment data; use it with `absc train`.")
    return TreebankSettings.read(data, "data")


AnyData = Annotated[CorpusSettings | TreebankSettings, PlainValidator(_any)]
SentimentData = Annotated[CorpusSettings, PlainValidator(_corpus)]
TreebankData = Annotated[TreebankSettings, PlainValidator(_treebank)]
