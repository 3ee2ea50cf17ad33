"""Gold and predicted heads, as the dependency and discourse probes compare them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from absc.probes.counts import rates
from trees.tree import ROOT

Heads = Sequence[int]
NO_HEAD = -2  # Matches no head, predicted or gold.


@dataclass(frozen=True)
class GoldTree:
    """Plain heads, numbered as in `Tree`: annotated data is not always a valid tree."""

    words: tuple[str, ...]
    heads: tuple[int, ...]
    is_punctuation: tuple[bool, ...]
    relations: tuple[str, ...] | None = None

    @property
    def root(self) -> int:
        return self.heads.index(ROOT)

    def scored(self, predicted: Heads, punctuation: bool) -> Iterator[tuple[int, int]]:
        """Each word that counts, with its predicted head."""
        for word, head in enumerate(predicted):
            if punctuation or not self.is_punctuation[word]:
                yield word, head


def by_arc_length(
    gold: list[GoldTree], predicted: list[Heads], punctuation: bool = True, offset: int = 0
) -> dict[str, Any]:
    """Accuracy on the gold arcs of each length plus `offset`, root arcs left out."""
    return rates(
        (abs(tree.heads[word] - word) + offset, head == tree.heads[word])
        for tree, heads in zip(gold, predicted, strict=True)
        for word, head in tree.scored(heads, punctuation)
        if tree.heads[word] >= 0
    )
