"""The report: one HTML file that holds its own styles, script and data."""

import base64
import hashlib
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import jinja2
from markupsafe import Markup

from absc.analysis import counts
from absc.analysis.breakdowns import STRAY, UNDATED
from absc.analysis.counts import Counts, Finding, Share
from absc.analysis.quotes import ASPECT, Quotes
from absc.analysis.sentiments import SENTIMENTS
from absc.analysis.summary import Summary
from absc.data.formats.predictions import NO_ASPECT
from trees.io.storage import atomic_path

_FOLDER = Path(__file__).parent
_LEADING, _FINDINGS = 5, 6
_MOST_GROUPS, _MOST_PERIODS = 30, 104
_MOST_BARS = 3000  # In all the topics' own charts together, which keeps the page light.


def write_page(path: Path, summary: Summary) -> None:
    """Write the report of a summary."""
    style, script = ((_FOLDER / name).read_text("utf-8") for name in ("page.css", "page.js"))
    bars = sum(len(_drawn(each)) for each in summary.breakdowns)
    page = (
        _templates()
        .get_template("page.html")
        .render(
            summary=summary,
            quotes=Quotes(summary),
            leading=[_leading(summary, sentiment) for sentiment in range(2)],
            findings=_distinct(counts.find_differences(summary.breakdowns), summary)[:_FINDINGS],
            charted_topics=_MOST_BARS // max(bars, 1),
            names={
                "topics": [_short(topic) for topic in summary.topics],
                "groups": [list(map(_short, each.breakdown.groups)) for each in summary.breakdowns],
            },
            style=Markup(style),
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )
    with atomic_path(path) as scratch:
        scratch.write_bytes(page.encode(errors="replace"))


def notebook_view(summary: Summary) -> str:
    """The largest topics of a summary, as a piece of HTML."""
    return _templates().get_template("notebook.html").render(summary=summary)


def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": _percent, "number": "{:,}".format, "short": _short}
    environment.globals |= {
        "ASPECT": ASPECT,
        "UNDATED": UNDATED,
        "STRAY": STRAY,
        "NO_ASPECT": NO_ASPECT,
        "SENTIMENTS": SENTIMENTS,
        "MENTIONED": counts.MENTIONED,
        "LEAST_REVIEWS": counts.LEAST_REVIEWS,
        "axis_end": _axis_end,
        "drawn": _drawn,
    }
    return environment


def _leading(summary: Summary, sentiment: int) -> list[int]:
    """The topics with the most reviews of this sentiment. A verdict on the whole says no why."""
    reviews = summary.whole.cells[:-1, sentiment, 0]
    topics = [
        topic
        for topic, name in enumerate(summary.topics)
        if reviews[topic] and name not in summary.unsorted
    ]
    return sorted(topics, key=lambda topic: -reviews[topic])[:_LEADING]


def _distinct(findings: Iterable[Finding], summary: Summary) -> list[Finding]:
    """One finding for each topic in each breakdown, taking the breakdowns in turn.

    One bad shop makes all the others look good, so a rise in complaints stands for the rest.
    """
    by_breakdown: list[dict[int, Finding]] = [{} for _ in summary.breakdowns]
    for finding in sorted(findings, key=lambda f: (f.sentiment, f.share.value < f.rest.value)):
        is_unsorted = set(summary.topics[finding.topic : finding.topic + 1]) & summary.unsorted
        if not is_unsorted:
            by_breakdown[finding.breakdown].setdefault(finding.topic, finding)
    ranked = [(rank, f) for each in by_breakdown for rank, f in enumerate(each.values())]
    return [finding for _, finding in sorted(ranked, key=lambda pair: pair[0])]


def _drawn(counted: Counts) -> Sequence[int]:
    """The groups that a chart has room for: the largest, or the latest periods."""
    groups = range(len(counted.totals))
    if counted.breakdown.unit:
        return groups[-_MOST_PERIODS:]
    return sorted(sorted(groups, key=lambda group: -counted.totals[group])[:_MOST_GROUPS])


def _axis_end(counted: Counts, topics: Iterable[int], sentiments: Sequence[int] = (0, 1)) -> float:
    """A round share that is above every interval that is drawn."""
    highest = max(
        (
            counted.share(topic, sentiment, group).interval[1]
            for topic in topics
            for sentiment in sentiments
            for group in _drawn(counted)
            if counted.totals[group] >= counts.LEAST_REVIEWS
        ),
        default=1,
    )
    step = 0.1 if highest > 0.1 else 0.02
    return min(math.ceil(highest / step) * step, 1)


def _percent(share: Share | float) -> str:
    value = share.value if isinstance(share, Share) else share
    if 0 < value < 0.0095:
        return f"{value:.1%}" if value >= 0.0005 else "<0.1%"
    return ">99%" if 0.995 <= value < 1 else f"{value:.0%}"


def _short(text: str, width: int = 80) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"
