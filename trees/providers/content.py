"""Trees headed by content words, from an encoder's impact or, as a control, from none."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

import numpy as np

from trees.decode.content import Grammar, content_heads
from trees.errors import InputError
from trees.io.storage import digest
from trees.providers.baselines import decodable_size
from trees.providers.induced import FromImpact
from trees.providers.light_words import light_words, word_kinds
from trees.tree import Sentences, Tree, TreeProvider

if TYPE_CHECKING:
    from trees.impact.cache import CachedImpact


class Controlled:
    """A source that was given some grammar. `control` has that grammar, and no impact."""

    @property
    def control(self) -> TreeProvider | None:
        raise NotImplementedError


class ContentControl:
    """The decoder of `ContentTrees` on 1 / distance: what its grammar gives with no encoder."""

    def __init__(self, language: str = "en", stop_list: bool = False) -> None:
        self._light, self._grammar = light_words(language, stop_list), Grammar()
        self.fingerprint = digest([sorted(self._light), asdict(self._grammar)])

    def parse(self, sentences: Sentences) -> list[Tree]:
        return [self.decode(_nearness(decodable_size(words)), words) for words in sentences]

    def decode(self, matrix: np.ndarray, words: Sequence[str]) -> Tree:
        if not words or matrix.shape != (len(words), len(words)):
            raise InputError(f"A matrix of shape {matrix.shape} does not fit {len(words)} words.")
        if not np.isfinite(matrix).all():
            raise InputError("The matrix holds a value that is not a finite number.")
        return content_heads(matrix, word_kinds(words, self._light), self._grammar)


class ContentTrees(FromImpact, Controlled):
    """Content words head each other by their impact, and light words are leaves.

    Args:
        impact: where the matrices come from.
        language: spaCy's code for it, which picks the light words.
        stop_list: use spaCy's stop list for English too, and not our function words.
    """

    def __init__(
        self, impact: "CachedImpact", language: str = "en", stop_list: bool = False
    ) -> None:
        super().__init__(impact)
        self._control = ContentControl(language, stop_list)

    @property
    def control(self) -> ContentControl:
        return self._control

    @property
    def fingerprint(self) -> str:
        return digest([super().fingerprint, self.control.fingerprint])

    def parse(self, sentences: Sentences) -> list[Tree]:
        return list(map(self.decode, self.impact.matrices(sentences), sentences))

    def decode(self, matrix: np.ndarray, words: Sequence[str]) -> Tree:
        """The tree of one impact matrix [words, words]."""
        return self.control.decode(matrix, words)


def _nearness(size: int) -> np.ndarray:
    distance = abs(np.arange(size) - np.arange(size)[:, None])
    return (distance > 0) / distance.clip(min=1)
