"""What the probes share: their interface, their result, and gold trees."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any, ClassVar

from absc.config.trees import require_parser
from absc.metrics import Counts
from trees.io.conll import write_conllu
from trees.providers.by_sentence import BySentence
from trees.tree import ROOT, Sentences

Heads = Sequence[int]
NO_HEAD = -2  # Matches no head, predicted or gold.


@dataclass(frozen=True)
class ScoringRules:
    """Whether a source is told the gold root, as in the paper, and punctuation is scored."""

    paper: bool = False
    punctuation: bool = True


@dataclass(frozen=True)
class ProbeScores:
    """What a probe found. `predicted` holds the structures, as the probe's `save` takes them."""

    counts: Counts
    predicted: list[Any]
    details: dict[str, Any]
    caveats: list[str] = field(default_factory=list)


class Probe(ABC):
    """One kind of structure, and how it is scored. By default, dependency trees over words."""

    name: ClassVar[str]
    spans: ClassVar[bool] = False  # Whether its "words" are stretches of words.

    @abstractmethod
    def score(self, gold: list[Any], provider: Any, rules: ScoringRules) -> ProbeScores:
        """Score a tree source on a treebank's items, each of which has `words`."""

    def require_fit(self, provider: object) -> None:
        require_parser(provider)

    def predict_split(self, provider: Any, texts: Sequence[Sentences]) -> list[Any]:
        """The structure of each text, which is given as the parts that are parsed alone."""
        return BySentence(provider, graphs=False).parse_split(texts)

    def save(self, path: Path, texts: Sentences, predicted: list[Any]) -> None:
        write_conllu(path, zip(texts, predicted, strict=True))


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


def rates(outcomes: Iterable[tuple[Any, bool]]) -> dict[str, Any]:
    """The share of hits under each key, and the number of its cases."""
    groups = defaultdict(list)
    for key, hit in outcomes:
        groups[key].append(hit)
    return {
        str(key): {"rate": fmean(hits), "of": len(hits)} for key, hits in sorted(groups.items())
    }
