"""Themes: what statements of one sentiment say, in whichever wording or language.

A theme is a few example wordings, and its name is the first. Statements are assigned to examples
in the same way whether those were just found or were saved last month, so their counts compare.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from absc.analysis.grouping.points import Points
from absc.analysis.grouping.vectors import Lemmas, unit
from absc.analysis.statistics import cluster, nearest

GAP = " … "  # In a wording, between an aspect and opinion words that stand far apart.
_MOST_THEMES, _MOST_CLUSTERED, _EXAMPLES = 300, 3000, 15
_LARGE_SHARE, _LARGE_WEIGHT = 0.006, 120
_LONGEST_NAME = 5  # Words.
# A phrase that was cut out of its sentence badly, or that tells of one case by its numbers.
_RAGGED = re.compile(
    r"^(?:\W|(?:to|and|is|was|were|are|be|been|of|a|the|it|that|t|s)\b)|\d"
    r"|\b(?:to|and|or|the|a|an|my|your|their|of|for|with|is|was|were|not|did|no|very|so|that)$|\W$",
    re.IGNORECASE,
)


class Cosines(NamedTuple):
    """The least cosines.

    Attributes:
        linking: the mean between two groups of points that merge.
        merging: between the centres of two such groups that are one theme.
        merging_large: the same, if even the smaller is large.
        joining: between a point and the centre of the theme that it joins.
    """

    linking: float = 0.62
    merging: float = 0.56
    merging_large: float = 0.9
    joining: float = 0.5


COSINES = Cosines()


def find_themes(wordings: Mapping[str, int], points: Points) -> list[list[str]]:
    """The examples of each theme, the largest first, given how often each wording occurs."""
    by_point: defaultdict[Lemmas, dict[str, int]] = defaultdict(dict)
    for wording, count in wordings.items():
        by_point[points.of(wording)][wording] = count
    sizes = {point: sum(group.values()) for point, group in by_point.items() if point}
    # Clustering takes quadratic time, so rarer points only join afterwards.
    common = sorted(sizes, key=lambda point: (-sizes[point], len(point), point))[:_MOST_CLUSTERED]
    vectors = points.vectors.embed_meaning(common)
    counts = np.array([sizes[point] for point in common], np.float32)
    labels = np.unique(cluster(vectors, COSINES.linking), return_inverse=True)[1]
    centres = np.zeros((labels.max(initial=-1) + 1, vectors.shape[1]), np.float32)
    np.add.at(centres, labels, vectors * counts[:, None])
    labels = _merged(centres, np.bincount(labels, counts))[labels]
    groups: defaultdict[int, dict[str, int]] = defaultdict(dict)
    for label, point in zip(labels, common, strict=True):
        groups[label] |= by_point[point]
    largest = sorted(groups.values(), key=lambda group: -sum(group.values()))[:_MOST_THEMES]
    return [examples_of(group, points) for group in largest]


def _merged(centres: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """For each group, the larger one that it is part of, or else itself.

    A large group must be nearer than a small one, so that "charged at check-in" can stand beside
    "extra fees" where many say it.
    """
    into, kept, directions = np.arange(len(sizes)), list[int](), unit(centres)
    for group in np.argsort(-sizes, kind="stable").tolist():
        cosines = directions[kept] @ directions[group]
        is_large = sizes[group] >= max(_LARGE_SHARE * sizes.sum(), _LARGE_WEIGHT)
        if kept and cosines.max() >= (COSINES.merging_large if is_large else COSINES.merging):
            into[group] = kept[cosines.argmax()]
        else:
            kept.append(group)
    return into


def examples_of(wordings: Mapping[str, int], points: Points) -> list[str]:
    """Typical wordings of one theme, each with another point. The first makes the best name."""
    point_of = {wording: points.of(wording) for wording in sorted(wordings)}
    sizes, spellings = Counter[Lemmas](), Counter[str]()
    for wording, point in point_of.items():
        sizes[point] += wordings[wording]
        spellings[wording.lower()] += wordings[wording]
    cosines = dict(zip(sizes, closeness(sizes, points), strict=True))

    def fitness(wording: str) -> float:
        point, words = point_of[wording], len(wording.split())
        # One word seldom says both what is meant and what is wrong with it.
        reads_badly = (words == 1) + (GAP in wording) + 0.6 * max(words - _LONGEST_NAME, 0)
        reads_badly += bool(_RAGGED.search(wording))
        is_usual = np.log(sizes[point]) / 2 + np.log(spellings[wording.lower()])
        return float(4 * cosines[point] + is_usual - 1.5 * reads_badly)

    best: dict[Lemmas, str] = {}
    for wording in sorted(point_of, key=fitness, reverse=True):
        best.setdefault(point_of[wording], wording)
    return [_as_name(wording, points) for wording in list(best.values())[:_EXAMPLES]]


def closeness(sizes: Mapping[Lemmas, int], points: Points) -> np.ndarray:
    """The cosine of each point with the centre of them all, given how often each occurs."""
    vectors = points.vectors.embed_meaning(list(sizes))
    return vectors @ unit(np.array(list(sizes.values()), np.float32) @ vectors)


def assign(wordings: Sequence[str], themes: Sequence[Sequence[str]], points: Points) -> list[int]:
    """For each wording, the theme with an example of that point, or else the nearest, or -1."""
    if not themes:
        return [-1] * len(wordings)
    examples = [list(map(points.of, theme)) for theme in themes]
    embed = points.vectors.embed_meaning
    centres = unit(np.array([embed(theme).sum(axis=0) for theme in examples]))
    theme_of = {p: number for number in reversed(range(len(themes))) for p in examples[number]}
    given = list(map(points.of, wordings))
    others = list(set(given) - theme_of.keys())
    for point, (number, cosine) in zip(others, nearest(others, embed, centres), strict=True):
        theme_of[point] = number if cosine >= COSINES.joining else -1
    return [theme_of[point] for point in given]


def _as_name(wording: str, points: Points) -> str:
    """Capitals mean nothing in English here, but German needs them."""
    words = (word for word in wording.lower().split() if word.isalpha())
    return (
        wording.lower() if wording.isupper() or all(map(points.vectors.knows, words)) else wording
    )
