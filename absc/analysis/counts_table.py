"""The table of `--counts`."""

from collections.abc import Iterator

import numpy as np

from absc.analysis.counts import MENTIONED
from absc.analysis.sentiments import SENTIMENTS
from absc.analysis.summary import Summary

ALL_TOPICS = "(all topics)"
_SHARES = [f"{figure}({s})" for s in SENTIMENTS[:2] for figure in ("share", "low", "high")]
_EFFECTS = ["effect", "effect_low", "effect_high", "rating_without"]


def counts_table(summary: Summary) -> tuple[list[str], Iterator[dict[str, object]]]:
    """The columns, and a row for each topic and theme in each group that mentions it."""
    columns = ["topic", "theme", "by", "group", "reviews", "mentioned", *SENTIMENTS, *_SHARES]
    columns += _EFFECTS if summary.ratings else []
    subjects = [(place, -1) for place in range(len(summary.topics))]
    subjects += [(theme.topic, place) for place, theme in enumerate(summary.themes)]
    subjects.append((len(summary.topics), -1))
    topics = [*summary.topics, ALL_TOPICS]

    def rows() -> Iterator[dict[str, object]]:
        for counts in (summary.whole, *summary.breakdowns):
            for subject, (topic, theme) in sorted(enumerate(subjects), key=lambda pair: pair[1]):
                for group in np.flatnonzero(counts.cells[subject, MENTIONED]).tolist():
                    *by_sentiment, mentioned = counts.cells[subject, :, group].tolist()
                    both = (counts.share(subject, sentiment, group) for sentiment in range(2))
                    figures = [x for share in both for x in (share.value, *share.interval)]
                    effect = summary.effects.get(theme) if counts is summary.whole else None
                    if effect and summary.ratings:
                        figures += [*effect[:3], summary.ratings.mean + effect.cost]
                    cells = [
                        topics[topic],
                        summary.themes[theme].name if theme >= 0 else "",
                        counts.breakdown.column,
                        counts.breakdown.groups[group],
                        int(counts.totals[group]),
                        mentioned,
                        *by_sentiment,
                        *(round(figure, 4) for figure in figures),
                    ]
                    yield dict.fromkeys(columns) | dict(zip(columns, cells, strict=False))

    return columns, rows()
