"""The `data` settings of a sentiment corpus and of a treebank."""

from typing import Annotated, Any, Literal

from pydantic import Field, PlainValidator

from absc.config.component import Component, Count, Location, Name, OptionalLocation, Role
from trees.errors import InputError

# These corpora's usual files lack the sentences with no aspect, which a tagger must see.
XML_CORPORA = {"restaurant": "restaurant_xml", "laptop": "laptop_xml"}
XML_FILES = {
    "semeval14/Restaurants_Train.xml.seg": "semeval14/Restaurants_Train.xml",
    "semeval14/Restaurants_Test_Gold.xml.seg": "semeval14/Restaurants_Test.xml",
    "semeval14/Laptops_Train.xml.seg": "semeval14/Laptop_Train.xml",
    "semeval14/Laptops_Test_Gold.xml.seg": "semeval14/Laptop_Test.xml",
}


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

    @property
    def is_named(self) -> bool:
        """Whether this is a public corpus or the demo, and not the user's own text."""
        return self.source != "local"

    @property
    def keeps_published_split(self) -> bool:
        return self.is_named and self.train not in (self.dev, self.test)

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
