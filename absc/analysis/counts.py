"""Counts of reviews by topic, sentiment and group, with their intervals and differences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from absc.analysis.breakdowns import BLANK, REST, Breakdown
from absc.analysis.sentiments import SENTIMENTS
from absc.analysis.statistics import discoveries, fisher_test

MENTIONED = len(SENTIMENTS)  # After the sentiments comes the count of reviews with any of them.
ALL_TOPICS = "(all topics)"
LEAST_REVIEWS = 10  # With fewer, a group is not compared, and no share is drawn for it.
_TESTED_TOPICS = 20
_FALSE_DISCOVERIES = 0.05
_Z = 1.959964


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
        spread = _Z * (self.reviews * (1 - self.value) + _Z**2 / 4) ** 0.5
        centre, size = self.reviews + _Z**2 / 2, self.total + _Z**2
        return max((centre - spread) / size, 0.0), min((centre + spread) / size, 1.0)


@dataclass(frozen=True)
class Counts:
    """How many reviews of each group speak of each topic. A review counts once in each cell.

    Attributes:
        cells: (topics + 1, sentiments + 1, groups). The last topic stands for any topic, and the
            last sentiment for any sentiment.
        totals: (groups,), the reviews that were read, with or without an opinion.
    """

    breakdown: Breakdown
    cells: np.ndarray
    totals: np.ndarray

    def share(self, topic: int, sentiment: int, group: int = 0) -> Share:
        return Share(int(self.cells[topic, sentiment, group]), int(self.totals[group]))


class Finding(NamedTuple):
    """A share that is too far from another to be put down to chance.

    Attributes:
        breakdown, topic, sentiment: their numbers.
        groups: the first and last of the groups or periods that `share` counts.
        share, rest: the share there, and in the other groups or the earlier periods.
    """

    breakdown: int
    topic: int
    sentiment: int
    groups: tuple[int, int]
    share: Share
    rest: Share


def count_reviews(
    reviews: np.ndarray, topics: np.ndarray, sentiments: np.ndarray, breakdown: Breakdown
) -> Counts:
    """Count distinct reviews, given the review, topic and sentiment of each opinion."""
    any_topic = int(topics.max(initial=-1)) + 1
    cells = np.zeros((any_topic + 1, MENTIONED + 1, len(breakdown.groups)), np.int32)
    shape = (len(breakdown.of_review), *cells.shape[:2])
    for by_topic in (topics, any_topic):
        for by_sentiment in (sentiments, MENTIONED):
            distinct = np.unique(np.ravel_multi_index((reviews, by_topic, by_sentiment), shape))
            review, topic, sentiment = np.unravel_index(distinct, shape)
            group = breakdown.of_review[review]
            np.add.at(cells, (topic[group >= 0], sentiment[group >= 0], group[group >= 0]), 1)
    placed = breakdown.of_review[breakdown.of_review >= 0]
    return Counts(breakdown, cells, np.bincount(placed, minlength=len(breakdown.groups)))


def find_differences(breakdowns: Sequence[Counts]) -> list[Finding]:
    """The differences in complaints and praise that hold up, the surest first.

    Each group is compared with the others. The later half of the reviews and the last period are
    each compared with what came before. The test is Fisher's, with twice the smaller tail, and
    Benjamini and Hochberg's method allows for the number of tests.
    """
    candidates = [each for n, counts in enumerate(breakdowns) for each in _candidates(n, counts)]
    if not candidates:
        return []
    p = fisher_test(*np.array([(*c.share, *c.rest) for c in candidates]).T)
    holds = discoveries(p, _FALSE_DISCOVERIES)
    return [candidates[index] for index in np.argsort(p, kind="stable") if holds[index]]


def table_rows(
    topics: Sequence[str], breakdowns: Sequence[Counts]
) -> tuple[list[str], Iterator[dict[str, object]]]:
    """The columns, and a row for each topic in each group where it is mentioned."""
    shares = [f"{figure}({s})" for s in SENTIMENTS[:2] for figure in ("share", "low", "high")]
    columns = ["topic", "by", "group", "reviews", "mentioned", *SENTIMENTS, *shares]

    def rows() -> Iterator[dict[str, object]]:
        for counts in breakdowns:
            for topic, group in np.argwhere(counts.cells[:, MENTIONED]).tolist():
                *by_sentiment, mentioned = counts.cells[topic, :, group].tolist()
                both = (counts.share(topic, sentiment, group) for sentiment in range(2))
                cells = [
                    topics[topic] if topic < len(topics) else ALL_TOPICS,
                    counts.breakdown.column,
                    counts.breakdown.groups[group],
                    int(counts.totals[group]),
                    mentioned,
                    *by_sentiment,
                    *(round(x, 4) for share in both for x in (share.value, *share.interval)),
                ]
                yield dict(zip(columns, cells, strict=True))

    return columns, rows()


def _candidates(number: int, counts: Counts) -> Iterator[Finding]:
    totals, groups = counts.totals, counts.breakdown.groups
    if counts.breakdown.unit:
        middle = int(np.abs(np.cumsum(totals) - totals.sum() / 2).argmin()) + 1
        parts = [(first, len(groups) - 1) for first in sorted({middle, len(groups) - 1})]
    else:
        parts = [(place, place) for place, name in enumerate(groups) if name not in (BLANK, REST)]
    any_topic, everywhere = len(counts.cells) - 1, counts.cells.sum(axis=2)
    for first, last in parts:
        size, inside = (
            int(totals[first : last + 1].sum()),
            counts.cells[..., first : last + 1].sum(2),
        )
        if min(size, rest := int(totals.sum()) - size) < LEAST_REVIEWS:
            continue
        for topic in (*range(min(any_topic, _TESTED_TOPICS)), any_topic):
            for sentiment in range(2):
                here, total = int(inside[topic, sentiment]), int(everywhere[topic, sentiment])
                # So few could not differ, and each test makes the others harder to pass.
                if total >= LEAST_REVIEWS:
                    shares = Share(here, size), Share(total - here, rest)
                    yield Finding(number, topic, sentiment, (first, last), *shares)
