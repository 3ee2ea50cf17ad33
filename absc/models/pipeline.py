"""From examples to a network's inputs, by one recipe for training and for prediction."""

from collections.abc import Iterable, Sequence
from typing import Annotated

from torch import nn

from absc.config.component import Component, Count, Role
from absc.config.encoders import EncoderSettings
from absc.config.settings import flatten
from absc.config.trees import TreeSettings, provider_fingerprint
from absc.corpora.example import Example
from absc.corpora.overlap import text_hash
from absc.models.model import AnyModel, Encoded, Texts
from absc.models.sources import GivenTrees, Sources
from absc.vectors.settings import AnyVectors
from trees.errors import InputError
from trees.providers.by_sentence import BySentence, split_sentences
from trees.tree import TreeProvider

WITHHELD = "withheld"  # {"withheld": "parsed.conllu"} stands for a file that a run must not copy.


class Recipe(Component):
    """The part of a training job's settings that prediction needs too.

    Attributes:
        by_sentence: whether each sentence of a text is parsed alone. With None it is, unless the
            text is among `whole_texts` or has at most `whole_up_to` words.
        whole_texts: the hashes of the texts that a named corpus gives as one sentence.
    """

    model: AnyModel
    max_words: Count
    vectors: AnyVectors | None = None
    trees: TreeSettings | None = None
    by_sentence: Annotated[bool | None, Role.ADDED] = False
    whole_texts: list[str] = []
    whole_up_to: int = 0
    # Every provider gets text cut to the impact encoder's window, to keep them comparable.
    window: EncoderSettings | None = None


class Pipeline:
    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self.model = recipe, recipe.model
        self.fingerprints: dict[str, str | None] = {}
        self.whole_texts = set(recipe.whole_texts)
        self._splits_by_default = False
        provider = self._provider(recipe.trees) if recipe.trees else None
        self.fingerprints |= self.model.fingerprints()
        vectors = recipe.vectors.build() if recipe.vectors else None
        if vectors:
            self.fingerprints["vectors"] = vectors.fingerprint
        self._sources = Sources(vectors, provider, self._is_split)
        windows = [recipe.window.checkpoint] if recipe.window else []
        windows += recipe.vectors.windows() if recipe.vectors else []
        self._cutter = self.model.cutter(recipe.max_words, list(dict.fromkeys(windows)))

    def build_network(self, classes: int) -> nn.Module:
        vectors = self._sources.vectors
        return self.model.network(vectors.size if vectors else 0, classes)

    def keep_whole(self, texts: Iterable[str]) -> None:
        """Have each of these texts parsed as one sentence, unless `by_sentence` is true."""
        if self._splits_by_default:
            self.whole_texts.update(map(text_hash, texts))

    def sentence_lengths(self, examples: Iterable[Example]) -> list[list[int]]:
        """The sentences' lengths in words, for each example that is parsed as several."""
        is_forced = isinstance(self._sources.provider, BySentence)
        texts = dict.fromkeys(e.words for e in examples if is_forced or self._is_split(e))
        return [list(map(len, parts)) for parts in map(split_sentences, texts) if len(parts) > 1]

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

    def _is_split(self, example: Example) -> bool:
        return (
            self._splits_by_default
            and len(example.words) > self.recipe.whole_up_to
            and not (self.whole_texts and text_hash(example.text) in self.whole_texts)
        )

    def _provider(self, settings: TreeSettings) -> TreeProvider:
        for name, file in flatten(settings.given()):
            if name.endswith(f".{WITHHELD}"):
                raise InputError(
                    f"This run took its trees from {file}, and keeps no copy of that text. Give "
                    "the trees of the text to label with --trees FILE.conllu, or trees= in Python."
                )
        provider = settings.build()
        if not isinstance(provider, TreeProvider):
            name = type(provider).__name__
            raise InputError(f"{name} has no parse method, so a model cannot use it as trees.")
        self.fingerprints["trees"] = provider_fingerprint(provider)
        if isinstance(provider, GivenTrees):
            return provider
        if self.recipe.by_sentence is None:  # A file's trees are looked up by the whole text.
            self._splits_by_default = not settings.treebank_settings()
        return BySentence(provider) if self.recipe.by_sentence else provider
