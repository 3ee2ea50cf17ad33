"""The `data` settings of a sentiment corpus and of a treebank."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PlainValidator, ValidationInfo

from absc import paths
from absc.config.base import Config, Count, Fraction, Name, OptionalLocation, Role
from trees.errors import InputError

# These corpora's usual files lack the sentences with no aspect, which a tagger must see.
XML_CORPORA = {"restaurant": "restaurant_xml", "laptop": "laptop_xml"}
XML_FILES = {
    "semeval14/Restaurants_Train.xml.seg": "semeval14/Restaurants_Train.xml",
    "semeval14/Restaurants_Test_Gold.xml.seg": "semeval14/Restaurants_Test.xml",
    "semeval14/Laptops_Train.xml.seg": "semeval14/Laptop_Train.xml",
    "semeval14/Laptops_Test_Gold.xml.seg": "semeval14/Laptop_Test.xml",
}


def _files(value: Any, info: ValidationInfo) -> Any:
    """A list of one file is that file, so that both spellings make the same job."""
    names = value if isinstance(value, list) else [value]
    if value is not None and not (names and all(type(n) in (str, int, float) for n in names)):
        raise ValueError(
            f"data.{info.field_name} must be a file or a list of files; got {value!r}."
        )
    return names[0] if len(names) == 1 else names


Files = Annotated[Name | list[Name] | None, BeforeValidator(_files), Role.LOCATION]


class CorpusConfig(Config):
    """A sentiment corpus. `configs/data/custom.yaml` explains each setting."""

    source: Literal["local", "public", "bundled"] = "local"
    train: Files
    dev: Files = None
    test: Files = None
    held_out: Fraction = 0.1
    folds: Annotated[int, Field(ge=2)] | None = None
    labels: dict[Any, Any] | None = None
    skip_invalid: bool = False
    columns: dict[str, Name | None] | None = None
    offsets: Literal["characters", "utf-16"] | None = None

    def files(self) -> dict[str, list[str]]:
        """The names of the files of each split that has any."""
        splits = {"train": self.train, "dev": self.dev, "test": self.test}
        return {
            split: [names] if isinstance(names, str) else names
            for split, names in splits.items()
            if names is not None
        }

    @property
    def root(self) -> Path:
        """The folder that the names of its files start from."""
        return {"public": paths.data_dir(), "bundled": paths.BUNDLED}.get(self.source, Path())

    @property
    def is_named(self) -> bool:
        """Whether this is a public corpus or the demo, and not the user's own text."""
        return self.source != "local"

    @property
    def keeps_published_split(self) -> bool:
        return self.is_named and not self.folds and self.train not in (self.dev, self.test)

    def caveats(self) -> list[str]:
        if self.source == "public" and "statements/" in str(self.files()):
            return ["the statements corpus is model-labelled"]
        return ["the demo corpus is model-labelled"] if self.source == "bundled" else []


class TreebankConfig(Config):
    """A treebank.

    Attributes:
        path, public: a local file or folder, or else the name of a public download.
        every: keep every k-th sentence, from the first.
        section, longest: keep only this section of the Penn Treebank, or sentences this short.
        published_size: the number of sentences that published scores are for.
    """

    format: Literal["conllu", "wsj10_u", "scidtb", "penn", "aste"]
    path: OptionalLocation = None
    public: str | None = None
    every: Count = 1
    section: int | None = None
    longest: Count | None = None
    published_size: int | None = None


def _reader(wanted: type[Config] = Config) -> PlainValidator:
    def read(data: Any, info: ValidationInfo) -> Config:
        is_treebank = isinstance(data, dict) and "format" in data
        kind = TreebankConfig if is_treebank else CorpusConfig
        if issubclass(kind, wanted):
            return kind.read(data, info.field_name or "data")
        what, command = ("a treebank", "probe") if is_treebank else ("sentiment data", "train")
        raise InputError(f"This `data` is {what}; use it with `absc {command}`.")

    return PlainValidator(read)


AnyData = Annotated[CorpusConfig | TreebankConfig, _reader()]
SentimentData = Annotated[CorpusConfig, _reader(CorpusConfig)]
TreebankData = Annotated[TreebankConfig, _reader(TreebankConfig)]
