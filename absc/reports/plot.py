"""A report as a picture: scores, and beside them the paired differences."""

import textwrap
from pathlib import Path

from matplotlib.axes import Axes

from absc.output.drawing import figure_file
from absc.output.escaping import terminal
from absc.output.scores import SCORE_NAMES
from absc.reports.summary import Report, Table
from trees.errors import InputError


def plot_report(report: Report, path: Path) -> None:
    if not report.tables:
        raise InputError("No run has finished, so there is nothing to plot.")
    heights = [1.5 + 0.35 * len(table.rows) for table in report.tables]
    with figure_file(path, (12, sum(heights))) as figure:
        strips = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
        for strip, table in zip(strips, report.tables, strict=True):
            panels = [(score, False) for score in table.scores]
            panels += [(score, True) for score in table.scores if table.baseline]
            axes = strip.subplots(1, len(panels), sharey=True, squeeze=False)[0]
            for panel, (score, is_difference) in zip(axes, panels, strict=True):
                (_differences if is_difference else _means)(panel, table, score)
                panel.grid(axis="x", alpha=0.3)
            axes[0].set_yticks(range(len(table.rows)), [terminal(row.label) for row in table.rows])
            axes[0].set_ylim(len(table.rows) - 0.5, -0.5)
            title = terminal("; ".join([table.title, *table.caveats]))
            strip.suptitle(textwrap.fill(title, 140), fontsize=10)


def _means(axes: Axes, table: Table, score: str) -> None:
    means = [100 * row.means[score] for row in table.rows]
    spreads = [100 * row.deviations.get(score, 0) for row in table.rows]
    axes.errorbar(means, range(len(means)), xerr=spreads, fmt="o", capsize=3)
    axes.set_xlabel(f"{SCORE_NAMES[score]}, mean ± s.d.")


def _differences(axes: Axes, table: Table, score: str) -> None:
    axes.axvline(0, color="grey")
    for place, row in enumerate(table.rows):
        if gap := row.differences.get(score):
            margin = None if gap.margin is None else 100 * gap.margin
            axes.errorbar(100 * gap.mean, place, xerr=margin, fmt="o", capsize=3, color="C1")
    axes.set_xlabel(terminal(f"{SCORE_NAMES[score]} minus {table.baseline}, 95%"))
