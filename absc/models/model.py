"""What every model says of itself. A subclass and a YAML file are all that a new one needs."""

import io
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, ClassVar

import torch
from pydantic import Field, PlainValidator
from torch import Tensor, nn

from absc.config import paths
from absc.config.component import Component
from absc.config.plugins import built_in, code_fingerprint, import_target, is_outside
from absc.corpora.cutting import Cutter
from absc.corpora.document import Document
from absc.corpora.example import Example
from absc.models.batches import Item, Sample
from absc.models.sources import Sources
from trees.encoder.checkpoint import Checkpoint
from trees.errors import InputError, require_choice
from trees.io.storage import atomic_path
from trees.tree import Span

WEIGHTS = "weights.pt"


@dataclass(frozen=True)
class View:
    """One example as a model sees it. What the model does not need is None."""

    words: tuple[str, ...]
    aspect: Span
    vectors: Any  # A tensor [words, width].
    tree: Any  # A Tree over the words.


def linear_weights(view: View, distances: Sequence[int]) -> Tensor:
    """[words]: 0 on the aspect, and 1 - distance / (number of other words) elsewhere."""
    start, end = view.aspect
    # As published, the only word beside an aspect would weigh 0, and the model would see nothing.
    others = max(len(view.words) - (end - start), 2)
    return torch.tensor([1 - distance / others if distance else 0.0 for distance in distances])


@dataclass(frozen=True)
class Texts:
    """One split, or one chunk to predict. `documents` also hold the text with no example."""

    examples: Sequence[Example]
    documents: Sequence[Document] = ()


@dataclass(frozen=True)
class Encoded:
    samples: list[Sample]
    views: list[View]  # One an example.


@dataclass(frozen=True)
class Found:
    """An aspect that a model found. `offsets` count the characters of the text as given."""

    offsets: Span
    view: View
    chances: list[float]  # Of each class.


class Model(Component):
    """Its fields are the `model.*` settings. A subclass defines `encode` and `network`."""

    name: str | None = None  # Of a built-in model, which is also that of its file.
    target: Annotated[str | None, Field(alias="_target_")] = None  # The class of an outside model.
    chosen_by: ClassVar[str] = "macro_f1"  # The validation score that picks the checkpoint.

    def needs(self) -> set[str]:
        """Which of `vectors` and `trees` its views must hold. Nothing else is computed."""
        return {"vectors", "trees"}

    def takes(self) -> set[str]:
        """Which of them it uses only if the job has them."""
        return set()

    def encode(self, view: View) -> Item:
        """The network's arguments for one example. Every axis is padded with zeros in a batch."""
        raise NotImplementedError(f"{type(self).__name__} needs an encode method.")

    @abstractmethod
    def network(self, width: int, classes: int) -> nn.Module:
        """From padded arguments and `lengths` [batch] to logits [examples, classes]."""

    def word_weights(self, network: nn.Module, view: View) -> Tensor | None:
        """[words] from 0 to 1, which `absc predict --draw` shows beside the tree."""
        return None

    def title(self) -> str | None:
        """Its name in a report, if that is not the name of its YAML file."""
        return None

    def fingerprints(self) -> dict[str, str | None]:
        """What decides the model beyond its settings."""
        return {"model": code_fingerprint(type(self))} if is_outside(type(self)) else {}

    def cutter(self, max_words: int, windows: Sequence[Checkpoint]) -> Cutter | None:
        """What shortens long text before the model sees it."""
        return Cutter(max_words, windows)

    def prepare(self, parts: Sequence[Texts], sources: Sources, is_corpus: bool) -> list[Encoded]:
        """Encode each part, by default with one sample an example."""
        examples = [example for part in parts for example in part.examples]
        columns = zip(
            examples, sources.embed(examples, is_corpus), sources.trees_of(examples), strict=True
        )
        views = (View(e.words, e.aspect, vectors, tree) for e, vectors, tree in columns)
        return [
            Encoded([Sample(self.encode(view), (index,)) for index, view in enumerate(own)], own)
            for own in (list(islice(views, len(part.examples))) for part in parts)
        ]

    def loss(self, network: nn.Module, inputs: Item, targets: Item) -> Tensor:
        """`targets` holds `gold` [examples], and the samples' own targets."""
        return nn.functional.cross_entropy(network(**inputs), targets["gold"])

    def own_rates(self, network: nn.Module) -> dict[nn.Parameter, float]:
        """The weights that do not learn at `fit.learning_rate`."""
        return {}

    def save(self, network: nn.Module, folder: Path) -> dict[str, Path | None]:
        """Write the weights. Returns the settings that change in the saved model."""
        buffer = io.BytesIO()  # On a full disk, torch's own writer hides the cause.
        torch.save({name: value.cpu() for name, value in network.state_dict().items()}, buffer)
        with atomic_path(folder / WEIGHTS) as scratch:
            scratch.write_bytes(buffer.getvalue())
        return {}

    def load(self, network: nn.Module, folder: Path) -> None:
        path = folder / WEIGHTS
        try:
            network.load_state_dict(torch.load(path, "cpu", weights_only=True))
        except Exception as error:  # Damage can surface from zipfile, pickle or torch.
            raise InputError(
                f"{path} is missing or damaged, or holds more than weights."
            ) from error


class Extractor(Model):
    """A model that also finds the aspects."""

    @abstractmethod
    def extract(self, network: nn.Module, encoded: Encoded) -> dict[str, list[Found]]:
        """The aspects of each encoded text, in their order."""


def _choose(settings: Any) -> Model:
    if "_target_" in settings:
        kind = import_target(str(settings["_target_"]), "model")
        if not isinstance(kind, type) or not issubclass(kind, Model):
            raise InputError(f"The model {settings['_target_']} must be a subclass of absc.Model.")
    else:
        names = sorted(file.stem for file in paths.CONFIGS.glob("model/*.yaml"))
        require_choice("model.name", settings.get("name"), names)
        kind = built_in(f"absc.models.{settings['name']}", Model)
    if kind.__abstractmethods__:
        raise InputError(f"The model {kind.__name__} needs a network method.")
    return kind.read(settings, "model")


AnyModel = Annotated[Model, PlainValidator(_choose)]
