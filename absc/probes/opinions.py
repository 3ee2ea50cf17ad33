"""The opinion probe: does a tree put an aspect nearer to its opinion words than to the rest?"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from absc.corpora.document import Document
from absc.corpora.reading import SentimentFile
from absc.probes.counts import count
from absc.probes.kind import Findings, Format, Kind, Rules
from trees.errors import InputError
from trees.tree import Span, Tree

FAR = 4  # Words apart. From there on, position alone does worse than chance.
_NEEDS = "a file of ASTE triplets, which link each aspect to its opinion words"


@dataclass(frozen=True)
class Pair:
    aspect: Span
    opinion: Span

    @property
    def is_far(self) -> bool:
        (_, end), (start, _) = sorted((self.aspect, self.opinion))
        return start - (end - 1) >= FAR


@dataclass(frozen=True)
class GoldPairs:
    words: tuple[str, ...]
    pairs: tuple[Pair, ...]


def read_pairs(path: Path) -> list[GoldPairs]:
    """The sentences that link an aspect to an opinion."""
    sentences = map(_gold_pairs, SentimentFile(path).documents(keep_conflict=True))
    if linked := [sentence for sentence in sentences if sentence.pairs]:
        return linked
    raise InputError(f"{path} names no opinion words. Set data.path to {_NEEDS}.")


def _gold_pairs(document: Document) -> GoldPairs:
    spans = document.word_spans()

    def words_in(start: int, end: int) -> Span:
        inside = [word for word, (left, right) in enumerate(spans) if left < end and start < right]
        return inside[0], inside[-1] + 1

    pairs = (
        Pair(words_in(aspect.start, aspect.end), words_in(*opinion))
        for aspect in document.aspects
        for opinion in aspect.opinions
    )
    words = tuple(document.text[start:end] for start, end in spans)
    return GoldPairs(words, tuple(dict.fromkeys(pairs)))


class Opinions(Kind):
    name = "opinions"
    formats = {"aste": Format(_NEEDS, read_pairs)}

    def probe(self, gold: list[GoldPairs], provider: Any, rules: Rules) -> Findings:
        trees = self.predict(provider, [sentence.words for sentence in gold])
        judged = [list(_judge(*both)) for both in zip(gold, trees, strict=True)]
        if not (everything := [verdict for verdicts in judged for verdict in verdicts]):
            raise InputError("No sentence has a word beside its aspect and opinion to compare.")
        earned = [
            {"nearer": [v.share for v in own], "nearer_far": [v.share for v in own if v.is_far]}
            for own in judged
        ]
        details = {
            "pairs": len(everything),
            "far_pairs": sum(verdict.is_far for verdict in everything),
            "mean_distance": fmean(verdict.distance for verdict in everything),
        }
        return Findings(count(earned), trees, details)


@dataclass(frozen=True)
class _Verdict:
    distance: int  # In arcs, between the nearest words of the aspect and the opinion.
    share: float  # Of the other words, those that are farther from the aspect. Ties count half.
    is_far: bool


def _judge(sentence: GoldPairs, tree: Tree) -> Iterator[_Verdict]:
    for pair in sentence.pairs:
        distances = tree.distances(pair.aspect)
        own = min(distances[slice(*pair.opinion)])
        taken = {*range(*pair.aspect), *range(*pair.opinion)}
        if others := [distance for word, distance in enumerate(distances) if word not in taken]:
            share = fmean((own < other) + (own == other) / 2 for other in others)
            yield _Verdict(own, share, pair.is_far)
