"""The interface of a model. A subclass and a YAML file are all that a new one needs."""

import io
import random
import zipfile
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any, ClassVar, Self

import torch
from pydantic import Field
from torch import Tensor, nn

from absc.config.base import Config
from absc.config.plugins import is_outside
from absc.corpora.corpus import Split
from absc.corpora.truncation import Truncator
from absc.document import Document, Example, Opinion
from absc.models.batching import Item, Sample, classify
from absc.models.sources import Sources
from absc.models.start import Start
from absc.scheme import Scheme, choose_scheme
from trees.encoder.checkpoint import Checkpoint
from trees.errors import InputError
from trees.io.storage import atomic_path
from trees.tree import Span

WEIGHTS = "weights.pt"


@dataclass(frozen=True)
class View:
    """One example as a model sees it. What the model does not need is None.

    Attributes:
        words: those of the text, after truncation.
        aspect: the aspect's place among them, with an exclusive end.
        vectors: a tensor [words, width].
        tree: a `Tree` over the words, or for a model that `reads_graphs` perhaps a `Graph`.
    """

    words: tuple[str, ...]
    aspect: Span
    vectors: Any
    tree: Any


@dataclass(frozen=True)
class Encoded:
    """A split as a network takes it, and the view of each of its examples."""

    samples: list[Sample]
    views: list[View]

    def per_aspect(self) -> Self:
        """The same, with nothing shared between the aspects of a sentence."""
        return replace(self, samples=[replace(sample, shared=None) for sample in self.samples])


class Model(Config):
    """A sentiment model, whose fields are the `model.*` settings.

    A subclass defines `encode` and `network`.

    Attributes:
        reads_graphs: it needs only a structure's `weights` and `distances`, and so takes a `Graph`.
    """

    reads_graphs: ClassVar[bool] = False

    name: str | None = None  # Of a built-in model.
    target: Annotated[str | None, Field(alias="_target_")] = None  # The class of an outside model.

    def needs(self) -> set[str]:
        """Which of `vectors` and `trees` its views must hold. Nothing else is computed."""
        return {"vectors", "trees"}

    def takes(self) -> set[str]:
        """Which of `vectors` and `trees` it uses only if the job has them."""
        return set()

    def encode(self, view: View) -> Item:
        """The network's arguments for one example. Every axis is padded with zeros in a batch."""
        raise NotImplementedError(f"{type(self).__name__} needs an encode method.")

    def per_sentence(self) -> set[str]:
        """The arguments of `encode` that all the aspects of a sentence share.

        The network then gets these and their `lengths` once for each sentence, with `rows`
        [examples] to say which is each example's. Without `rows`, each example has its own.
        """
        return set()

    @abstractmethod
    def network(self, width: int, classes: int) -> nn.Module:
        """A new network, for word vectors of that `width`.

        Returns:
            A module from the padded arguments and `lengths` [batch] to logits [examples, classes].
        """

    def word_weights(self, network: nn.Module, view: View) -> Tensor | None:
        """Each word's weight [words], from 0 to 1, which `absc predict --draw` shows."""
        return None

    def outside_code(self) -> list[Any]:
        """The classes and functions from outside absc that it runs."""
        return [type(self)] if is_outside(type(self)) else []

    def title(self) -> str | None:
        """Its name in a report, if that is not the name of its YAML file."""
        return None

    def truncator(self, max_words: int, encoders: Sequence[Checkpoint]) -> Truncator | None:
        """What shortens a long text to fit `max_words` and the `encoders` of its inputs."""
        return Truncator(max_words, encoders)

    def for_corpora(self, documents: Mapping[str, Sequence[Document]], labels: list[str]) -> Self:
        """The model as it learns these `labels` from the training `documents` of each scheme."""
        return self

    def start(self) -> Start | None:
        """The trained model that it goes on from, whose labels and languages it keeps."""
        return None

    def learnt_settings(self) -> dict[str, Any]:
        """The settings that `for_corpora` changed, which the saved model must keep."""
        return {}

    def schemes_learnt(self) -> Sequence[Scheme]:
        """The annotation schemes that it can follow."""
        return [Scheme()]

    def scheme(self, name: str | None = None) -> Scheme:
        """The annotation scheme of that name if it learnt one, and otherwise its default."""
        return choose_scheme(self.schemes_learnt(), name)

    def monitored(self, scores: Mapping[str, float]) -> str:
        """Which of a corpus's validation scores picks the checkpoint."""
        return "macro_f1"

    def objective(self, corpora: Iterable[Mapping[str, float]]) -> float:
        """The mean of the monitored score, given the scores of each corpus."""
        return fmean(scores[self.monitored(scores)] for scores in corpora)

    def augment(self, split: Split, generator: random.Random) -> Split:
        """New examples to add to a training split for one epoch."""
        return Split()

    def prepare(self, splits: Sequence[Split], sources: Sources, is_corpus: bool) -> list[Encoded]:
        """Encode each split, by default with one sample for each example.

        Args:
            is_corpus: the splits are a whole corpus, whose vectors are checked and cached as one.
        """
        examples = [example for split in splits for example in split.examples]
        parses = sources.trees_of(examples)
        inputs = zip(examples, sources.embed(examples, is_corpus), parses, strict=True)
        views = (View(example.words, example.aspect, *rest) for example, *rest in inputs)
        groups = (list(islice(views, len(split.examples))) for split in splits)
        return [Encoded(self._samples(group), group) for group in groups]

    def _samples(self, views: Sequence[View]) -> list[Sample]:
        names, sentences, samples = self.per_sentence(), dict[tuple[str, ...], Item](), []
        for number, view in enumerate(views):
            item = self.encode(view)
            shared = sentences.setdefault(view.words, {n: item[n] for n in item if n in names})
            samples.append(Sample(item | shared, (number,), shared=shared or None))
        return samples

    def loss(self, network: nn.Module, inputs: Item, targets: Item) -> Tensor:
        """The loss of a batch. `targets` holds `gold` [examples], and the samples' targets."""
        return nn.functional.cross_entropy(network(**inputs), targets["gold"])

    def learning_rates(self, network: nn.Module) -> dict[nn.Parameter, float]:
        """The rate of each weight that does not learn at `fit.learning_rate`."""
        return {}

    def save(self, network: nn.Module, folder: Path) -> dict[str, Path | None]:
        """Write the weights to `folder`, and return the settings that change in the saved model."""
        buffer = io.BytesIO()  # On a full disk, torch's own writer hides the cause.
        torch.save({name: value.cpu() for name, value in network.state_dict().items()}, buffer)
        with atomic_path(folder / WEIGHTS) as scratch:
            scratch.write_bytes(buffer.getvalue())
        return {}

    def load(self, width: int, classes: int, folder: Path) -> nn.Module:
        """The network that `save` wrote, for prediction."""
        network = self.network(width, classes)
        self.load_weights(network, folder)
        return network

    def load_weights(self, network: nn.Module, folder: Path) -> None:
        path = folder / WEIGHTS
        try:
            network.load_state_dict(torch.load(path, "cpu", weights_only=True))
        except Exception as error:  # Damage can surface from zipfile, pickle or torch.
            message = f"{path} is missing or damaged, or holds more than weights."
            raise InputError(message) from error

    def predict(
        self,
        network: nn.Module,
        encoded: Encoded,
        examples: Sequence[Example],
        labels: Sequence[str],
    ) -> list[Opinion]:
        """An opinion on the aspect of each of the `examples`, which are `encoded`."""
        rows, opinions = classify(network, encoded.samples).tolist(), []
        for example, view, row in zip(examples, encoded.views, rows, strict=True):
            probabilities = dict(zip(labels, row, strict=True))
            weights = self.word_weights(network, view)
            opinion = Opinion(
                *example.opinion.offsets,
                label=max(probabilities, key=probabilities.__getitem__),
                probabilities=probabilities,
                words=view.words,
                span=view.aspect,
                tree=view.tree,
                weights=None if weights is None else weights.tolist(),
            )
            opinions.append(opinion)
        return opinions


class Extractor(Model):
    """A model that also finds the aspects."""

    @abstractmethod
    def extract(
        self, network: nn.Module, encoded: Encoded, labels: Sequence[str]
    ) -> dict[str, list[Opinion]]:
        """The opinions of each encoded text, in their order there."""


def is_whole_archive(path: Path) -> bool:
    """Whether a file from `torch.save` passes its checksums."""
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is None
    except Exception:  # Damage can surface from zipfile, zlib or struct.
        return False
