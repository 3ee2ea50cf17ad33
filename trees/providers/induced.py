"""Trees decoded from an encoder's impact matrices."""

from typing import TYPE_CHECKING

import numpy as np

from trees.decode.cle import chu_liu_edmonds
from trees.decode.eisner import eisner
from trees.decode.mart import RULES, mart
from trees.errors import require_choice
from trees.tree import Sentences, Span, Tree

if TYPE_CHECKING:
    from trees.impact.cache import CachedImpact

DECODERS = {"eisner": eisner, "cle": chu_liu_edmonds}
ROOT_RULES = ("most_affected", "most_influential", "free")


class FromImpact:
    def __init__(self, impact: "CachedImpact") -> None:
        self.impact = impact

    @property
    def fingerprint(self) -> str:
        return self.impact.masking.checkpoint.fingerprint


class InducedTrees(FromImpact):
    """Dependency trees in which a word's head is a word with a large impact on it.

    Args:
        impact: where the matrices come from.
        decoder: `eisner` for projective trees, or `cle` for trees of any shape.
        root: the word with the largest row total (`most_affected`), the largest column total
            (`most_influential`), or the best tree (`free`).
        short_arc_bias: scale an arc of length k by 1 - k / (words + 1).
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
        return [self.decode(matrix) for matrix in self.impact.matrices(sentences)]

    def decode(self, impact: np.ndarray) -> Tree:
        """The tree of one matrix [words, words]."""
        scores, root = impact.astype(float), None
        if self.root != "free":
            root = int(scores.sum(axis=1 if self.root == "most_affected" else 0).argmax())
        if self.short_arc_bias:
            positions = np.arange(len(scores))
            scores *= 1 - abs(positions[:, None] - positions) / (len(scores) + 1)
        return DECODERS[self.decoder](scores, root)


class Mart(FromImpact):
    """Constituents by the split rule that the authors ran (`as_run`) or printed (`as_printed`)."""

    def __init__(
        self, impact: "CachedImpact", rule: str = "as_run", right_bias: bool = True
    ) -> None:
        require_choice("trees.rule", rule, RULES)
        super().__init__(impact)
        self.rule, self.right_bias = rule, right_bias

    def bracket(self, sentences: Sentences) -> list[set[Span]]:
        matrices = self.impact.matrices(sentences)
        return [mart(matrix, self.rule, self.right_bias) for matrix in matrices]
