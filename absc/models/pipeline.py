"""From examples to a network's inputs, by one recipe for training and for prediction."""

from collections.abc import Sequence
from typing import Annotated

from torch import nn

from absc.config.component import Component, Count, Role
from absc.config.encoders import EncoderSettings
from absc.config.trees import TreeSettings, provider_fingerprint
from absc.corpora.example import Example
from absc.models.model import AnyModel, Encoded, Texts
from absc.models.sources import GivenTrees, Sources
from absc.vectors.settings import AnyVectors
from trees.errors import InputError
from trees.providers.by_sentence import BySentence
from trees.tree import TreeProvider


class Recipe(Component):
    """The part of a training job's settings that prediction needs too."""

    model: AnyModel
    max_words: Count
    vectors: AnyVectors | None = None
    trees: TreeSettings | None = None
    by_sentence: Annotated[bool, Role.ADDED] = False
    # Every provider gets text cut to the impact encoder's window, to keep them comparable.
    window: EncoderSettings | None = None


class Pipeline:
    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self.model = recipe, recipe.model
        self.fingerprints: dict[str, str | None] = {}
        provider = self._provider(recipe.trees) if recipe.trees else None
        self.fingerprints |= self.model.fingerprints()
        vectors = recipe.vectors.build() if recipe.vectors else None
        if vectors:
            self.fingerprints["vectors"] = vectors.fingerprint
        self._sources = Sources(vectors, provider)
        windows = [recipe.window.checkpoint] if recipe.window else []
        windows += recipe.vectors.windows() if recipe.vectors else []
        self._cutter = self.model.cutter(recipe.max_words, list(dict.fromkeys(windows)))

    def build_network(self, classes: int) -> nn.Module:
        vectors = self._sources.vectors
        return self.model.network(vectors.size if vectors else 0, classes)

    def cut(self, examples: Sequence[Example]) -> list[Example]:
        return list(map(self._cutter.cut, examples) if self._cutter else examples)

    def report_cuts(self) -> int:
        """Warn of the examples that were cut since the last call, and count them."""
        if not self._cutter:
            return 0
        self._cutter.warn()
        count, self._cutter.count = self._cutter.count, 0
        return count

    def encode(self, *parts: Texts, is_corpus: bool = False) -> list[Encoded]:
        """The examples must be cut already."""
        return self.model.prepare(parts, self._sources, is_corpus)

    def _provider(self, settings: TreeSettings) -> TreeProvider:
        provider = settings.build()
        if not isinstance(provider, TreeProvider):
            name = type(provider).__name__
            raise InputError(f"{name} has no parse method, so a model cannot use it as trees.")
        self.fingerprints["trees"] = provider_fingerprint(provider)
        is_split = self.recipe.by_sentence and not isinstance(provider, GivenTrees)
        return BySentence(provider) if is_split else provider
