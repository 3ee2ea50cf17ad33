"""Trees decoded from an encoder's impact matrices."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from trees.decode.cle import chu_liu_edmonds
from trees.decode.eisner import eisner, eisner_each
from trees.decode.mart import RULES, mart
from trees.errors import require_choice
from trees.tree import Sentences, Span, Tree

if TYPE_CHECKING:
    from trees.impact.cache import CachedImpact

DECODERS = {"eisner": eisner, "cle": chu_liu_edmonds}
ROOT_RULES = ("most_affected", "most_influential", "free")


class FromImpact:
    """The base class of sources that decode impact matrices.

    Args:
        impact: The source of the impact matrices.
    """

    def __init__(self, impact: "CachedImpact") -> None:
        self.impact = impact

    @property
    def fingerprint(self) -> str:
        """A hash of the encoder."""
        return self.impact.masking.checkpoint.fingerprint


class ImpactParser(FromImpact, ABC):
    """The base class of sources that decode impact matrices to dependency trees."""

    def parse(self, sentences: Sentences) -> list[Tree]:
        """Compute or look up each sentence's impact matrix, and decode it.

        Args:
            sentences: Each sentence as a list of words.

        Returns:
            One tree for each sentence.
        """
        return list(map(self.decode, self.impact.matrices(sentences), sentences))

    @abstractmethod
    def decode(self, matrix: np.ndarray, words: Sequence[str]) -> Tree:
        """The tree of a sentence's `words`, given their impact `matrix` [words, words]."""


class InducedTrees(ImpactParser):
    """Dependency trees in which a word's head is a word with a large impact on it.

    Args:
        impact: The source of the impact matrices.
        decoder: `eisner` for projective trees, or `cle` for trees of any shape.
        root: The word with the largest row total (`most_affected`), the largest column total
            (`most_influential`), or the best tree (`free`).
        short_arc_bias: Whether to scale an arc of length k by 1 - k / (words + 1).
    """

    def __init__(
        self,
        impact: "CachedImpact",
        decoder: str = "eisner",
        root: str = "most_affected",
        short_arc_bias: bool = True,
    ) -> None:
        require_choice("trees.decoder", decoder, DECODERS)
        require_choice("trees.root", root, ROOT_RULES)
        super().__init__(impact)
        self.decoder, self.root, self.short_arc_bias = decoder, root, short_arc_bias

    def parse(self, sentences: Sentences) -> list[Tree]:
        if self.decoder != "eisner":
            return super().parse(sentences)
        scored = list(map(self._scores, self.impact.matrices(sentences)))
        return eisner_each([scores for scores, _ in scored], [root for _, root in scored])

    def decode(self, matrix: np.ndarray, words: Sequence[str] = ()) -> Tree:
        return DECODERS[self.decoder](*self._scores(matrix))

    def _scores(self, matrix: np.ndarray) -> tuple[np.ndarray, int | None]:
        """The arc scores [dependents, heads], and the root unless that is left to the decoder."""
        scores, root = matrix.astype(float), None
        if self.root != "free":
            root = int(scores.sum(axis=1 if self.root == "most_affected" else 0).argmax())
        if self.short_arc_bias:
            positions = np.arange(len(scores))
            scores *= 1 - abs(positions[:, None] - positions) / (len(scores) + 1)
        return scores, root


class Mart(FromImpact):
    """Constituency trees from top-down splits of impact matrices, by the MART algorithm.

    Args:
        impact: The source of the impact matrices.
        rule: The split rule of the authors' code (`as_run`) or of their paper (`as_printed`).
        right_bias: Whether a split at k gives (x[:k], (x[k], x[k+1:])), and not (x[:k], x[k:]).
    """

    def __init__(
        self, impact: "CachedImpact", rule: str = "as_run", right_bias: bool = True
    ) -> None:
        require_choice("trees.rule", rule, RULES)
        super().__init__(impact)
        self.rule, self.right_bias = rule, right_bias

    def bracket(self, sentences: Sentences) -> list[set[Span]]:
        """Compute or look up each sentence's impact matrix, and split it.

        Args:
            sentences: Each sentence as a list of words.

        Returns:
            For each sentence, the word spans of its constituents of two words or more.
        """
        matrices = self.impact.matrices(sentences)
        return [mart(matrix, self.rule, self.right_bias) for matrix in matrices]
