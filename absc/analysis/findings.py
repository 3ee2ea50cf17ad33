"""The differences between groups and periods that chance cannot explain."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from absc.analysis.breakdowns import BLANK, REST
from absc.analysis.counts import LEAST_REVIEWS, Counts, Share
from absc.analysis.statistics import discoveries, fisher_test

_FALSE_DISCOVERIES = 0.05
_LEAST_WITH_SUBJECT = 8  # Fewer could not differ, and each test makes the others harder to pass.


class Finding(NamedTuple):
    """A share that is too far from another to be put down to chance.

    Attributes:
        breakdown, subject, sentiment: their numbers.
        groups: the first and last of the groups or periods that `share` counts.
        share, rest: the share there, and in the other groups or periods.
    """

    breakdown: int
    subject: int
    sentiment: int
    groups: tuple[int, int]
    share: Share
    rest: Share

    @property
    def is_more(self) -> bool:
        return self.share.value > self.rest.value


def find_differences(
    breakdowns: Sequence[Counts | None], tested: Sequence[tuple[int, int]]
) -> list[Finding]:
    """The differences that hold up, the surest first.

    Each group and each period is compared with the others, and so are the later half and the last
    quarter of the reviews. Benjamini and Hochberg's method allows for the number of tests.

    Args:
        breakdowns: None stands for one that is not tested.
        tested: the subjects, each with a sentiment.
    """
    subjects, sentiments = np.array(tested, int).reshape(-1, 2).T
    tables, places = [], []
    for number, counts in enumerate(breakdowns):
        if counts is None:
            continue
        cells, total = counts.cells[subjects, sentiments], counts.totals.sum()
        everywhere = cells.sum(axis=1)
        large = np.flatnonzero(everywhere >= _LEAST_WITH_SUBJECT)
        for first, last in _parts(counts):
            size, here = (
                counts.totals[first : last + 1].sum(),
                cells[large, first : last + 1].sum(1),
            )
            if min(size, total - size) >= LEAST_REVIEWS:
                tables.append(
                    np.broadcast_arrays(here, size, everywhere[large] - here, total - size)
                )
                places.append(np.broadcast_arrays(large, number, first, last))
    if not tables:
        return []
    table, place = np.hstack(tables), np.hstack(places)
    p = fisher_test(*table)
    holding = np.flatnonzero(discoveries(p, _FALSE_DISCOVERIES))
    found = []
    for index in holding[np.argsort(p[holding], kind="stable")]:
        (which, number, first, last), shares = place[:, index].tolist(), table[:, index].tolist()
        subject, sentiment = tested[which]
        share, rest = Share(*shares[:2]), Share(*shares[2:])
        found.append(Finding(number, subject, sentiment, (first, last), share, rest))
    return found


def _parts(counts: Counts) -> Iterator[tuple[int, int]]:
    totals, groups = counts.totals, counts.breakdown.groups
    last = len(groups) - 1
    if not counts.breakdown.unit:
        named = [place for place, name in enumerate(groups) if name not in (BLANK, REST)]
        yield from ((place, place) for place in named)
        return
    cuts = (np.abs(np.cumsum(totals) - share * totals.sum()).argmin() + 1 for share in (0.5, 0.75))
    yield from ((int(first), last) for first in sorted(set(cuts)) if first < last)
    # Of two periods, the first says nothing that the second does not.
    yield from ((place, place) for place in range(last == 1, len(groups)))
