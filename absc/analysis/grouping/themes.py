"""Themes: what statements of one sentiment say, in whichever wording or language.

A theme is a few example wordings, and its name is the first. Statements are assigned to examples
in the same way whether those were just found or were saved last month, so their counts compare.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from absc.analysis.grouping.lexicon import CHARGES, TELLING
from absc.analysis.grouping.points import Points
from absc.analysis.grouping.vectors import Lemmas, unit
from absc.analysis.statistics import cluster, nearest

GAP = " … "  # In a wording, between an aspect and opinion words that stand far apart.
_MOST_THEMES, _MOST_CLUSTERED, _EXAMPLES = 300, 3000, 15
_FEW_TO_MANY = 150, 1500  # Points. Between these, the slack falls to nothing.
_LARGE_SHARE, _LARGE_WEIGHT = 0.006, 120
_OWN_SHARE = 0.25  # Of a thing's mentions, with which a theme stands for what is said of it.
_USUAL_SHARE = 0.15  # Of a theme, that has each word of the point that names it.
_VAGUE = 0.2  # The mean vagueness past which a theme does not lead.
_LONGEST_NAME = 5  # Words.
# A phrase that was cut out of its sentence badly, or that tells of one case by its numbers.
_RAGGED = re.compile(
    r"^(?:\W|(?:to|and|is|was|were|are|be|been|of|a|the|it|that|t|s)\b)|\d"
    r"|\b(?:to|and|or|the|a|an|my|your|their|of|for|with|is|was|were|not|did|no|very|so|that)$|\W$",
    re.IGNORECASE,
)
_NEGATED = re.compile(r"n['’]t\b|\b(?:no|not|never|cannot|cant|dont|doesnt|didnt)\b", re.IGNORECASE)


class Cosines(NamedTuple):
    """The least cosines.

    Attributes:
        linking: the mean between two groups of points that merge.
        merging: between the centres of two such groups that are one theme.
        merging_large: the same, if even the smaller is large.
        joining: between a point and the centre of the theme that it joins.
        slack: what `linking` and `merging` fall by among few points, which stand further apart.
    """

    linking: float = 0.75
    merging: float = 0.78
    merging_large: float = 0.85
    joining: float = 0.75
    slack: float = 0.18


COSINES = Cosines()


def find_themes(wordings: Mapping[str, int], points: Points) -> list[list[str]]:
    """The examples of each theme, the largest first, given how often each wording occurs."""
    by_point: defaultdict[Lemmas, dict[str, int]] = defaultdict(dict)
    for wording, count in wordings.items():
        by_point[points.of(wording)][wording] = count
    sizes = {point: sum(group.values()) for point, group in by_point.items() if point}
    # Clustering takes quadratic time, so rarer points only join afterwards.
    common = sorted(sizes, key=lambda point: (-sizes[point], len(point), point))[:_MOST_CLUSTERED]
    vectors = points.embed(common)
    counts = np.array([sizes[point] for point in common], np.float32)
    slack = COSINES.slack * float(np.interp(np.log1p(len(common)), np.log(_FEW_TO_MANY), (1, 0)))
    labels = np.unique(cluster(vectors, COSINES.linking - slack), return_inverse=True)[1]
    centres = np.zeros((labels.max(initial=-1) + 1, vectors.shape[1]), np.float32)
    np.add.at(centres, labels, vectors * counts[:, None])
    large = max(_LARGE_SHARE * counts.sum(), _LARGE_WEIGHT)
    labels = _merged(centres, np.bincount(labels, counts), large, slack)[labels]
    groups: defaultdict[int, dict[str, int]] = defaultdict(dict)
    for label, point in zip(labels, common, strict=True):
        groups[label] |= by_point[point]
    parts = [part for group in groups.values() for part in _by_charge(group, points, large)]
    largest = sorted(parts, key=lambda group: -sum(group.values()))[:_MOST_THEMES]
    return [examples_of(group, points) for group in largest]


def _by_charge(group: dict[str, int], points: Points, large: float) -> list[dict[str, int]]:
    """Split off each thing that many are charged for. Every fee is near every other in meaning."""
    things: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for wording, count in group.items():
        if "fee" in (point := points.of(wording)):
            for lemma in sorted(set(point) - CHARGES):
                things[lemma][wording] = count
    part = max(things.values(), key=lambda part: sum(part.values()), default={})
    if not large <= sum(part.values()) < sum(group.values()) / 2:
        return [group]
    rest = {wording: count for wording, count in group.items() if wording not in part}
    return [part, *_by_charge(rest, points, large)]


def _merged(centres: np.ndarray, sizes: np.ndarray, large: float, slack: float) -> np.ndarray:
    """For each group, the larger one that it is part of, or else itself.

    A group of the `large` size must be nearer than a small one, as many say it in their own way.
    """
    into, kept, directions = np.arange(len(sizes)), list[int](), unit(centres)
    for group in np.argsort(-sizes, kind="stable").tolist():
        cosines = directions[kept] @ directions[group]
        least = COSINES.merging_large if sizes[group] >= large else COSINES.merging - slack
        if kept and cosines.max() >= least:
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
    # "Can't pay for a bag" would misname "had to pay for a bag", and so would a rare language.
    unusual: set[str] = set()
    for has_trait, least in ((_NEGATED.search, 1 / 3), (points.vectors.is_foreign, 3 / 4)):
        those = set(filter(has_trait, wordings))
        unusual |= those if sum(map(wordings.__getitem__, those)) < least * sizes.total() else set()
    lemmas = _by_lemma(sizes)
    usual = {lemma for lemma in lemmas if lemmas[lemma] >= _USUAL_SHARE * sizes.total()}

    def fitness(wording: str) -> float:
        point, words = point_of[wording], len(wording.split())
        # One word seldom says both what is meant and what is wrong with it.
        reads_badly = (words == 1) + (GAP in wording) + 0.6 * max(words - _LONGEST_NAME, 0)
        reads_badly += bool(_RAGGED.search(wording)) + 2 * (wording in unusual)
        # "Room was not ready" would claim too much of all that is said of a room.
        reads_badly += 1.5 * (not usual.issuperset(point))
        is_usual = np.log(sizes[point]) / 2 + np.log(spellings[wording.lower()])
        return float(4 * cosines[point] + is_usual - 1.5 * reads_badly)

    best: dict[Lemmas, str] = {}
    for wording in sorted(point_of, key=fitness, reverse=True):
        best.setdefault(point_of[wording], wording)
    return [_as_name(wording, points) for wording in list(best.values())[:_EXAMPLES]]


def closeness(sizes: Mapping[Lemmas, int], points: Points) -> np.ndarray:
    """The cosine of each point with the centre of them all, given how often each occurs."""
    vectors = points.embed(list(sizes))
    return vectors @ unit(np.array(list(sizes.values()), np.float32) @ vectors)


def is_vague(sizes: Mapping[Lemmas, int], points: Points) -> bool:
    """Whether a theme's points, with these weights, mostly tell of nothing to act on."""
    return bool(np.average(points.vagueness(list(sizes)), weights=list(sizes.values())) > _VAGUE)


def catch_alls(themes: Sequence[Mapping[Lemmas, int]]) -> list[int]:
    """The large themes that only share a thing, of which other themes say what is wrong.

    Beside "room was dirty" and "room was small", a theme of "room" holds every other remark on it.

    Args:
        themes: for each theme of one sentiment, the weight of each of its points.
    """
    by_theme, everywhere = list(map(_by_lemma, themes)), Counter[str]()
    for lemmas in by_theme:
        everywhere.update(lemmas)
    found = []
    for number, (lemmas, sizes) in enumerate(zip(by_theme, themes, strict=True)):
        if (total := sum(sizes.values())) < _LARGE_WEIGHT or not lemmas:
            continue
        (thing, held), *second = lemmas.most_common(2)
        is_all_shared = not second or 3 * second[0][1] < total
        if is_all_shared and thing not in TELLING and held < _OWN_SHARE * everywhere[thing]:
            found.append(number)
    return found


def assign(wordings: Sequence[str], themes: Sequence[Sequence[str]], points: Points) -> list[int]:
    """For each wording, the theme with an example of that point, or else the nearest, or -1."""
    if not themes:
        return [-1] * len(wordings)
    examples = [list(map(points.of, theme)) for theme in themes]
    embed = points.embed
    centres = unit(np.array([embed(theme).sum(axis=0) for theme in examples]))
    theme_of = {p: number for number in reversed(range(len(themes))) for p in examples[number]}
    given = list(map(points.of, wordings))
    others = list(set(given) - theme_of.keys())
    for point, (number, cosine) in zip(others, nearest(others, embed, centres), strict=True):
        theme_of[point] = number if cosine >= COSINES.joining else -1
    return [theme_of[point] for point in given]


def _by_lemma(sizes: Mapping[Lemmas, int]) -> Counter[str]:
    """The weight of the points that have each lemma."""
    lemmas: Counter[str] = Counter()
    for point, size in sizes.items():
        for lemma in point:
            lemmas[lemma] += size
    return lemmas


def _as_name(wording: str, points: Points) -> str:
    """Capitals mean nothing in English here, but German needs them."""
    words = (word for word in wording.lower().split() if word.isalpha())
    return (
        wording.lower() if wording.isupper() or all(map(points.vectors.knows, words)) else wording
    )
