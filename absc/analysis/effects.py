"""Each theme's effect on the rating, with the other themes held equal."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from absc.analysis.statistics import t_quantile

LEAST_RATED, LEAST_WITH_THEME = 30, 5
_REVIEWS_FOR_A_THEME, _MOST_THEMES = 5, 200
_LEAST_APART = 2.5  # Reviews.
_BLOCK = 8192


class Effect(NamedTuple):
    """The change in a review's rating that goes with a theme.

    Attributes:
        low, high: its 95% interval.
        share: of the rated reviews, those that have the theme.
    """

    value: float
    low: float
    high: float
    share: float

    @property
    def cost(self) -> float:
        """How much higher the mean rating would be without the theme."""
        return -self.value * self.share


def find_effects(
    ratings: np.ndarray, reviews: np.ndarray, themes: np.ndarray, sentiments: np.ndarray
) -> dict[int, Effect]:
    """The effect of each theme that is large enough, by least squares.

    Its interval rests on HC3 errors, which hold although ratings are few, bounded values.

    Args:
        ratings: (reviews,), with NaN for none.
        reviews, themes, sentiments: (opinions,). The themes that are too small count together,
            by their sentiment, so that they too are held equal.
    """
    is_rated = ~np.isnan(ratings)
    if is_rated.sum() < LEAST_RATED:
        return {}
    kept = is_rated[reviews]
    rows, themes, sentiments = (
        (np.cumsum(is_rated) - 1)[reviews[kept]],
        themes[kept],
        sentiments[kept],
    )
    ratings, count = ratings[is_rated], int(themes.max(initial=0)) + 1
    sizes = np.bincount(np.unique(rows * count + themes) % count, minlength=count)
    most = min(len(ratings) // _REVIEWS_FOR_A_THEME, _MOST_THEMES)
    large = [t for t in np.argsort(-sizes, kind="stable")[:most] if sizes[t] >= LEAST_WITH_THEME]
    # Complaints come first, so that it is praise that may be left out.
    sentiment_of = dict(zip(themes.tolist(), sentiments.tolist(), strict=True))
    large.sort(key=lambda theme: sentiment_of[theme] != 0)
    column_of = np.zeros(count, int)
    column_of[large] = np.arange(1, len(large) + 1)
    columns = np.where(
        column_of[themes], column_of[themes], len(large) + 1 + sentiments.astype(int)
    )
    has = np.zeros((len(ratings), columns.max(initial=0) + 1), bool)
    has[:, 0] = has[rows, columns] = True

    gram = sum(x.T @ x for x, _ in _blocks(has, ratings))
    used, twins = _independent(np.asarray(gram))
    has, inverse = has[:, used], np.linalg.inv(np.asarray(gram)[np.ix_(used, used)])
    slopes = inverse @ sum(x.T @ y for x, y in _blocks(has, ratings))
    variances = np.zeros(len(used))
    for x, y in _blocks(has, ratings):
        pull = x @ inverse
        leverage = (pull * x).sum(axis=1)
        variances += ((y - x @ slopes) / np.maximum(1 - leverage, 1e-3)) ** 2 @ pull**2
    effects = {}
    for column, slope, variance in zip(used, slopes.tolist(), variances, strict=True):
        if 0 < column <= len(large) and column not in twins:
            size = int(sizes[theme := int(large[column - 1])])
            margin = t_quantile(max(min(size, len(ratings) - size) - 1, 2)) * float(variance) ** 0.5
            effects[theme] = Effect(slope, slope - margin, slope + margin, size / len(ratings))
    return effects


def _blocks(has: np.ndarray, ratings: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for start in range(0, len(has), _BLOCK):
        yield has[start : start + _BLOCK].astype(float), ratings[start : start + _BLOCK]


def _independent(gram: np.ndarray) -> tuple[list[int], set[int]]:
    """The columns to fit, and those that have a twin, which is in nearly the same reviews.

    A column is left out if earlier ones give it in all but a few reviews, on which its effect would
    rest. So where everyone says either "rude" or "kind", the praise is the baseline.
    """
    rest, used, sizes = gram.copy(), [], np.diag(gram)
    for column in range(len(gram)):
        if rest[column, column] >= max(_LEAST_APART, sizes[column] / 50):
            used.append(column)
            rest -= np.outer(rest[column], rest[column]) / rest[column, column]
    are_twins = (gram >= 0.9 * sizes) & (gram >= 0.9 * sizes[:, None])
    return used, set((1 + np.flatnonzero(are_twins[1:, 1:].sum(axis=1) > 1)).tolist())
