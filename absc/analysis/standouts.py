"""The findings that a report shows: those that tell a reader something, and each once."""

from absc.analysis.findings import Finding, find_differences
from absc.analysis.grouping.topics import OTHER, OVERALL
from absc.analysis.ratings import is_like_a_rating
from absc.analysis.summary import Summary

_TESTED_TOPICS, _MOST_SHOWN = 20, 8
_NEW_BELOW = 0.1  # A theme is new if its share before was under so much of its share since.


def standouts(summary: Summary) -> list[list[Finding]]:
    """For each breakdown, its clearest findings. Those that show a problem come first.

    One bad shop makes all the others look good, so one finding stands for a subject, and a theme's
    stands for its topic. Nothing is tested by a rating, as one star goes with every complaint.
    """
    rating = summary.ratings.column if summary.ratings else None
    breakdowns = [
        None if (name := each.breakdown.column) == rating or is_like_a_rating(name) else each
        for each in summary.breakdowns
    ]
    topics = [n for n, name in enumerate(summary.topics) if name not in (OVERALL, OTHER)]
    themes = {summary.subject(n): t for n, t in enumerate(summary.themes) if t.is_specific}
    tested = [(subject, theme.sentiment) for subject, theme in themes.items()]
    tested += [
        (topic, sentiment) for topic in (*topics[:_TESTED_TOPICS], -1) for sentiment in (0, 1)
    ]

    def order(found: Finding) -> tuple[bool, ...]:
        is_problem = found.is_more and found.sentiment != 1
        return not is_problem, not is_new(found, summary), not found.is_more, found.subject < 0

    shown: list[dict[tuple[int, int], Finding]] = [{} for _ in breakdowns]
    for found in sorted(find_differences(breakdowns, tested), key=order):
        shown[found.breakdown].setdefault((found.subject, found.sentiment), found)
    for each in shown:
        for subject, sentiment in [key for key in each if key[0] in themes]:
            each.pop((themes[subject].topic, sentiment), None)
    return [list(each.values())[:_MOST_SHOWN] for each in shown]


def is_new(found: Finding, summary: Summary) -> bool:
    """Whether a theme hardly came up before the latest periods."""
    breakdown = summary.breakdowns[found.breakdown].breakdown
    is_latest = bool(breakdown.unit) and found.groups[1] == len(breakdown.groups) - 1
    is_theme = found.subject >= len(summary.topics)
    return is_latest and is_theme and found.rest.value < _NEW_BELOW * found.share.value
