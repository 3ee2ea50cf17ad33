"""The report: one HTML file that holds its own styles, script and data."""

import base64
import hashlib
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import jinja2
import numpy as np
from markupsafe import Markup

from absc.analysis import counts, effects
from absc.analysis.breakdowns import CUT, STRAY, UNDATED
from absc.analysis.counts import Counts, Share, count_reviews
from absc.analysis.grouping.topics import OTHER, OVERALL
from absc.analysis.quotes import Quote, Quotes
from absc.analysis.ratings import Ratings
from absc.analysis.sentiments import NOUNS, SENTIMENTS
from absc.analysis.standouts import is_new, standouts
from absc.analysis.summary import Summary
from trees.io.storage import atomic_path

_FOLDER = Path(__file__).with_name("templates")
_LEADING = {"negative": 10, "request": 4, "positive": 4}
_MOST_GROUPS, _MOST_PERIODS = 30, 104
_MOST_BARS = 3000  # In all the topics' own charts together, which keeps the page light.


def write_page(path: Path, summary: Summary) -> None:
    """Write the report of a summary."""
    style = (_FOLDER / "page.css").read_text("utf-8")
    script = "\n".join((_FOLDER / name).read_text("utf-8") for name in ("search.js", "view.js"))
    quotes, bars = Quotes(summary), sum(len(_drawn(each)) for each in summary.breakdowns)
    page = _render(
        "page.html",
        summary=summary,
        quotes=quotes,
        leading=_leading(summary, quotes),
        findings=standouts(summary),
        themes_under=_themes_under(summary),
        charted_topics=_MOST_BARS // max(bars, 1),
        over_time=_groups_over_time(summary),
        unexplained=_unexplained(summary),
        names={
            "topics": len(summary.topics),
            "themes": [[_short(theme.name), theme.topic] for theme in summary.themes],
            "groups": [list(map(_short, each.breakdown.groups)) for each in summary.breakdowns],
            "lowest": summary.ratings and summary.ratings.lowest,
            "best": summary.ratings and summary.ratings.best,
        },
        style=Markup(style),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    with atomic_path(path) as scratch:
        scratch.write_bytes(page.encode(errors="replace"))


def notebook_view(summary: Summary) -> str:
    """What to fix first, what is asked for and what is loved, as a piece of HTML."""
    leading = {name: summary.leading(name)[:most] for name, most in _LEADING.items()}
    return _render("notebook.html", summary=summary, leading=leading)


def _render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": _percent, "number": "{:,}".format, "short": _short}
    environment.filters |= {"rated": _rated, "subject": values["summary"].subject}
    environment.globals |= {
        "UNDATED": UNDATED,
        "STRAY": STRAY,
        "CUT": CUT,
        "OVERALL": OVERALL,
        "OTHER": OTHER,
        "SENTIMENTS": SENTIMENTS,
        "NOUNS": NOUNS,
        "MENTIONED": counts.MENTIONED,
        "LEAST_REVIEWS": counts.LEAST_REVIEWS,
        "LEAST_RATED": effects.LEAST_RATED,
        "address": _address,
        "axis_end": _axis_end,
        "drawn": _drawn,
        "is_new": is_new,
    }
    return environment.get_template(template).render(**values)


def _leading(summary: Summary, quotes: Quotes) -> dict[str, list[tuple[int, Quote | None]]]:
    """The first screen's themes by sentiment, each with a quote from a review of its own."""
    quoted: set[int] = set()

    def quote(theme: int) -> Quote | None:
        best = quotes.best(theme, avoiding=quoted)
        quoted.update([best.review] if best else [])
        return best

    return {s: [(t, quote(t)) for t in summary.leading(s)[:most]] for s, most in _LEADING.items()}


def _themes_under(summary: Summary) -> list[list[int]]:
    """The themes of each topic, from the largest. What fits no theme comes last."""
    under: list[list[int]] = [[] for _ in summary.topics]
    for number, theme in sorted(enumerate(summary.themes), key=lambda t: not t[1].is_specific):
        under[theme.topic].append(number)
    return under


def _groups_over_time(summary: Summary) -> dict[tuple[int, int], Counts]:
    """By its breakdown and its number, each drawn group's counts in every period."""
    if not summary.breakdowns or not (periods := summary.breakdowns[-1].breakdown).unit:
        return {}
    within = {
        (number, group): replace(periods, of_review=np.where(is_in, periods.of_review, UNDATED))
        for number, each in enumerate(summary.breakdowns[:-1])
        for group in _drawn(each)
        if (is_in := each.breakdown.of_review == group).sum() >= counts.LEAST_REVIEWS
    }
    reviews, sentiments = map(np.asarray, (summary.mentions.reviews, summary.mentions.sentiments))
    no_subject = np.zeros((0, len(reviews)), int)
    return dict(
        zip(within, count_reviews(reviews, no_subject, sentiments, [*within.values()]), strict=True)
    )


def _unexplained(summary: Summary) -> Share | None:
    """Of the lowest-rated reviews, those in which no complaint was found."""
    if not (ratings := summary.ratings):
        return None
    is_lowest = ratings.values <= ratings.lowest
    complaining = np.asarray(summary.mentions.reviews)[np.asarray(summary.mentions.sentiments) == 0]
    total, is_lowest[complaining] = int(is_lowest.sum()), False
    return Share(int(is_lowest.sum()), total)


def _address(
    about: int | None = None,
    sentiment: int = counts.MENTIONED,
    within: Iterable[tuple[int, int, int]] = (),
    only: str | None = None,
) -> str:
    """The address of a search, in the terms of the form in `page.html`.

    Args:
        about: a subject of the counts.
        within: breakdowns, each with the first and the last of its groups that count.
    """
    fields = {"about": about, "sentiment": None if sentiment == counts.MENTIONED else sentiment}
    ranges = {f"in{n}": first if first == last else f"{first}..{last}" for n, first, last in within}
    given = {**fields, **ranges, "only": only, "at": "reviews"}
    return "#" + urlencode({name: value for name, value in given.items() if value is not None})


def _drawn(counted: Counts) -> Sequence[int]:
    """What a chart has room for: the latest periods, or the largest groups with the worst first."""
    groups = range(len(counted.totals))
    if counted.breakdown.unit:
        return groups[-_MOST_PERIODS:]
    largest = sorted(groups, key=lambda group: -counted.totals[group])[:_MOST_GROUPS]
    if all(counted.breakdown.groups[g].replace(".", "").isdecimal() for g in sorted(largest)[:-1]):
        return sorted(largest)
    shares = {group: counted.share(-1, 0, group) for group in largest}
    return sorted(largest, key=lambda g: (shares[g].total < counts.LEAST_REVIEWS, -shares[g].value))


def _axis_end(
    counted: Counts, subjects: Iterable[int], sentiments: Sequence[int] = (0, 1)
) -> float:
    """A round share that is above every interval that is drawn."""
    groups = [group for group in _drawn(counted) if counted.totals[group] >= counts.LEAST_REVIEWS]
    shares = (counted.share(t, s, group) for t in subjects for s in sentiments for group in groups)
    highest = max((share.interval[1] for share in shares), default=1)
    step = 0.1 if highest > 0.1 else 0.02
    return min(math.ceil(highest / step) * step, 1)


def _percent(share: Share | float) -> str:
    value = share.value if isinstance(share, Share) else share
    if 0 < value < 0.0095:
        return f"{value:.1%}" if value >= 0.0005 else "<0.1%"
    return ">99%" if 0.995 <= value < 1 else f"{value:.0%}"


def _rated(value: float, ratings: Ratings, is_change: bool = False) -> str:
    """A rating or a change in one. Yes and no are given in points of the share of yes."""
    sign = "+" * is_change
    if ratings.best == 1:
        return f"{100 * value:{sign}z.0f}{'' if is_change else '%'}".replace("-", "−")
    return f"{value:{sign}z.{1 if is_change else 2}f}".replace("-", "−")


def _short(text: str, width: int = 80) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"
