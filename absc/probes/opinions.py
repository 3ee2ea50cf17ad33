"""The opinion probe: does a tree put an aspect nearer to its opinion words than to the rest?"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from absc.data.reading import SentimentFile
from absc.document import Document, words_touched
from absc.metrics import FAR, count
from absc.probes.base import Probe, ProbeScores, ScoringRules
from trees.errors import InputError
from trees.io.conll import write_conllu
from trees.tree import Sentences, Span, Structure, checked_parse_around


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
    raise InputError(f"{path} names no opinion words. Set data.path to a file of ASTE triplets.")


def _gold_pairs(document: Document) -> GoldPairs:
    spans = document.word_spans()

    pairs = (
        Pair(words_touched(spans, opinion.offsets), words_touched(spans, span))
        for opinion in document.opinions
        if opinion.start is not None
        for span in opinion.opinion_spans
    )
    words = tuple(document.text[start:end] for start, end in spans)
    return GoldPairs(words, tuple(dict.fromkeys(pairs)))


class Opinions(Probe):
    """The share of other words that a tree puts farther from an aspect than its opinion."""

    name = "opinions"

    def score(self, gold: list[GoldPairs], provider: Any, rules: ScoringRules) -> ProbeScores:
        pairs = [(sentence.words, pair.aspect) for sentence in gold for pair in sentence.pairs]
        sentences, aspects = zip(*pairs, strict=True)
        parsed = iter(checked_parse_around(provider, sentences, aspects, graphs=True))
        trees = [[next(parsed) for _ in sentence.pairs] for sentence in gold]
        measured = [list(_measure(*both)) for both in zip(gold, trees, strict=True)]
        if not (everything := [pair for group in measured for pair in group]):
            raise InputError("No sentence has a word beside its aspect and opinion to compare.")
        credits = [
            {"nearer": [v.share for v in group], "nearer_far": [v.share for v in group if v.is_far]}
            for group in measured
        ]
        details = {
            "pairs": len(everything),
            "far_pairs": sum(pair.is_far for pair in everything),
            "mean_distance": fmean(
                [p.distance for p in everything if p.distance < math.inf] or [0]
            ),
        }
        return ProbeScores(count(credits), trees, details)

    def predict_split(self, provider: Any, texts: Sequence[Sentences]) -> list[Any]:
        return [[tree] for tree in super().predict_split(provider, texts)]

    def save(self, path: Path, texts: Sentences, predicted: list[Any]) -> None:
        """Write each sentence once for each distinct tree that its aspects have."""
        sentences = zip(texts, predicted, strict=True)
        write_conllu(path, ((words, t) for words, trees in sentences for t in dict.fromkeys(trees)))


@dataclass(frozen=True)
class _Nearness:
    distance: float  # In arcs, between the nearest words of the aspect and the opinion.
    share: float  # Of the other words, those that are farther from the aspect. Ties count half.
    is_far: bool


def _measure(sentence: GoldPairs, trees: list[Structure]) -> Iterator[_Nearness]:
    for pair, tree in zip(sentence.pairs, trees, strict=True):
        distances = tree.distances(pair.aspect)
        nearest = min(distances[slice(*pair.opinion)])
        taken = {*range(*pair.aspect), *range(*pair.opinion)}
        if others := [distance for word, distance in enumerate(distances) if word not in taken]:
            share = fmean((nearest < other) + (nearest == other) / 2 for other in others)
            yield _Nearness(nearest, share, pair.is_far)
