"""Counts of reviews by subject, sentiment and group. A subject is a topic or a theme."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from absc.analysis.breakdowns import Breakdown
from absc.analysis.sentiments import SENTIMENTS
from absc.analysis.statistics import Z

MENTIONED = len(SENTIMENTS)  # After the sentiments comes the count of reviews with any of them.
LEAST_REVIEWS = 10  # With fewer, a group is not compared, and no share is drawn for it.


class Share(NamedTuple):
    """`reviews` out of `total`."""

    reviews: int
    total: int

    @property
    def value(self) -> float:
        return self.reviews / self.total if self.total else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, which stays honest for a few reviews and near 0 or 1."""
        spread = Z * (self.reviews * (1 - self.value) + Z**2 / 4) ** 0.5
        centre, size = self.reviews + Z**2 / 2, self.total + Z**2
        return max((centre - spread) / size, 0.0), min((centre + spread) / size, 1.0)


@dataclass(frozen=True)
class Counts:
    """How many reviews of each group speak of each subject. A review counts once in each cell.

    Attributes:
        cells: (subjects + 1, sentiments + 1, groups). The last subject stands for any subject, and
            the last sentiment for any sentiment.
        totals: (groups,), the reviews that were read, with or without an opinion.
    """

    breakdown: Breakdown
    cells: np.ndarray
    totals: np.ndarray

    def share(self, subject: int, sentiment: int, group: int = 0) -> Share:
        return Share(int(self.cells[subject, sentiment, group]), int(self.totals[group]))


def count_reviews(
    reviews: np.ndarray,
    subjects: np.ndarray,
    sentiments: np.ndarray,
    breakdowns: Sequence[Breakdown],
) -> list[Counts]:
    """Count distinct reviews under each breakdown, given each opinion's review and sentiment.

    Args:
        subjects: (levels, opinions), the numbers of all that an opinion counts under.
    """
    anything = int(subjects.max(initial=-1)) + 1
    shape = (int(reviews.max(initial=0)) + 1, anything + 1, MENTIONED + 1)
    marks = [
        np.ravel_multi_index((reviews, by_subject, by_sentiment), shape)
        for by_subject in (*subjects, anything)
        for by_sentiment in (sentiments, MENTIONED)
    ]
    review, cell = np.divmod(np.unique(marks), shape[1] * shape[2])

    def counts(breakdown: Breakdown) -> Counts:
        group, size = breakdown.of_review[review], len(breakdown.groups)
        cells = np.zeros((shape[1] * shape[2], size), np.int32)
        np.add.at(cells, (cell[group >= 0], group[group >= 0]), 1)
        totals = np.bincount(breakdown.of_review[breakdown.of_review >= 0], minlength=size)
        return Counts(breakdown, cells.reshape(*shape[1:], size), totals)

    return list(map(counts, breakdowns))
