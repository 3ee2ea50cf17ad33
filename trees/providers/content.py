"""Trees headed by content words, from an encoder's impact or, as a control, from none."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

import numpy as np

from trees.decode.content import Grammar, content_heads
from trees.errors import InputError
from trees.io.storage import digest
from trees.providers.baselines import SentenceParser, decodable_size
from trees.providers.function_words import function_words, word_kinds
from trees.providers.induced import ImpactParser
from trees.tree import Tree, TreeProvider

if TYPE_CHECKING:
    from trees.impact.cache import CachedImpact


class Controlled:
    """A tree source with grammar rules. Any `control` has the same rules and no impact."""

    control: TreeProvider | None


class ContentControl(SentenceParser):
    """The control for `ContentTrees`: the same decoder, with 1 / distance in place of impact.

    Args:
        language: spaCy's code for the language, which picks the function words.
        stop_list: Whether English also uses spaCy's stop list, in place of our function words.
    """

    def __init__(self, language: str = "en", stop_list: bool = False) -> None:
        self._function_words = function_words(language, stop_list)
        self._grammar = Grammar()
        self.fingerprint = digest([sorted(self._function_words), asdict(self._grammar)])

    def tree(self, words: Sequence[str]) -> Tree:
        return self.decode(_inverse_distance(decodable_size(words)), words)

    def decode(self, matrix: np.ndarray, words: Sequence[str]) -> Tree:
        """Decode one matrix.

        Args:
            matrix: The impact matrix, [words, words].
            words: The sentence.

        Returns:
            Its tree.
        """
        if not words or matrix.shape != (len(words), len(words)):
            raise InputError(f"A matrix of shape {matrix.shape} does not fit {len(words)} words.")
        if not np.isfinite(matrix).all():
            raise InputError("The matrix holds a value that is not a finite number.")
        return content_heads(matrix, word_kinds(words, self._function_words), self._grammar)


class ContentTrees(ImpactParser, Controlled):
    """Trees in which content words head each other by their impact, and function words are leaves.

    Args:
        impact: The source of the impact matrices.
        language: spaCy's code for the language, which picks the function words.
        stop_list: Whether English also uses spaCy's stop list, in place of our function words.
    """

    def __init__(
        self, impact: "CachedImpact", language: str = "en", stop_list: bool = False
    ) -> None:
        super().__init__(impact)
        self.control: ContentControl = ContentControl(language, stop_list)

    @property
    def fingerprint(self) -> str:
        """A hash of the encoder, the function words and the rules."""
        return digest([super().fingerprint, self.control.fingerprint])

    def decode(self, matrix: np.ndarray, words: Sequence[str]) -> Tree:
        return self.control.decode(matrix, words)


def _inverse_distance(size: int) -> np.ndarray:
    distance = abs(np.arange(size) - np.arange(size)[:, None])
    return (distance > 0) / distance.clip(min=1)
