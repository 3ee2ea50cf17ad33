"""A report as terminal text, Markdown, LaTeX or CSV. Scores are shown in percent."""

import csv
import io
from collections.abc import Callable
from typing import Any

from absc.output import escaping
from absc.output.scores import SCORE_NAMES
from absc.reports.intervals import Difference
from absc.reports.summary import Report, Row, Table

_PROBLEMS = "Failed or missing runs"


def text(report: Report) -> str:
    blocks = []
    for table in report.tables:
        grid = [list(map(escaping.terminal, cells)) for cells in _grid(table)]
        widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
        grid.insert(1, ["-" * width for width in widths])
        lines = ["  ".join(map(str.ljust, cells, widths)).rstrip() for cells in grid]
        blocks.append([table.title, *lines, *_notes(table)])
    if report.problems:
        blocks.append([f"{_PROBLEMS}:", *(f"  {problem}" for problem in report.problems)])
    return _join([list(map(escaping.terminal, block)) for block in blocks])


def markdown(report: Report) -> str:
    blocks = []
    for table in report.tables:
        grid = [list(map(escaping.markdown, cells)) for cells in _grid(table)]
        grid.insert(1, ["---"] * len(grid[0]))
        blocks.append([f"**{escaping.markdown(table.title)}**"])
        blocks.append([f"| {' | '.join(cells)} |" for cells in grid])
        blocks.append(list(map(escaping.markdown, _notes(table))))
    if report.problems:
        blocks.append([f"**{_PROBLEMS}**"])
        blocks.append([f"- {escaping.markdown(problem)}" for problem in report.problems])
    return _join(blocks)


def latex(report: Report) -> str:
    blocks = []
    for table in report.tables:
        grid = _grid(table)
        header, *rows = (" & ".join(map(escaping.latex, cells)) + r" \\" for cells in grid)
        caption = escaping.latex(" ".join([f"{table.title}.", *_notes(table)]))
        blocks.append(
            [
                r"\begin{table}  % Needs booktabs.",
                r"\centering\small",
                rf"\begin{{tabular}}{{l{'r' * (len(grid[0]) - 1)}}}",
                *[r"\toprule", header, r"\midrule", *rows, r"\bottomrule"],
                r"\end{tabular}",
                rf"\caption{{{caption}}}",
                r"\end{table}",
            ]
        )
    blocks.append([f"% {escaping.terminal(problem)}" for problem in report.problems])
    return _join(blocks)


def records(report: Report) -> tuple[list[str], list[list[Any]]]:
    """Column names, and a row of fractions for each system and score."""
    columns = [
        *("table", "system", "n", "score", "mean", "std", "baseline", "difference", "low", "high"),
        *("neighbour_arcs", "aspect_distance", "caveats"),
    ]
    rows = []
    for table in report.tables:
        for row in table.rows:
            for score in table.scores:
                gap = row.differences.get(score)
                rows.append(
                    [
                        *(table.title, row.label, row.seeds, score),
                        *(row.means[score], row.deviations.get(score), table.baseline),
                        *(gap.mean if gap else None, *(_ends(gap) or (None, None))),
                        *map(row.tree_statistics.get, columns[-3:-1]),
                        "; ".join(table.caveats),
                    ]
                )
    return columns, rows


def comma_separated(report: Report) -> str:
    columns, rows = records(report)
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerows(map(escaping.spreadsheet, row) for row in [columns, *rows])
    return buffer.getvalue()


# Each format's renderer and file suffix.
FORMATS: dict[str, tuple[Callable[[Report], str], str]] = {
    "text": (text, ".txt"),
    "markdown": (markdown, ".md"),
    "latex": (latex, ".tex"),
    "csv": (comma_separated, ".csv"),
}


def _grid(table: Table) -> list[list[str]]:
    columns = {"System": [row.label for row in table.rows]}
    columns["n"] = [str(row.seeds) for row in table.rows]
    for score in table.scores:
        columns[SCORE_NAMES[score]] = [_mean(row, score) for row in table.rows]
    for score in table.scores if table.baseline else []:
        columns[f"Δ {SCORE_NAMES[score]}"] = [_gap(row, score) for row in table.rows]
    statistics = [row.tree_statistics for row in table.rows]
    if any(statistics):
        columns["Neighbour arcs"] = [f"{s['neighbour_arcs']:.0%}" if s else "" for s in statistics]
        columns["Aspect distance"] = [
            f"{s['aspect_distance']:.1f}" if s else "" for s in statistics
        ]
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def _mean(row: Row, score: str) -> str:
    spread = f" ± {100 * row.deviations[score]:.1f}" if row.deviations else ""
    return f"{100 * row.means[score]:.1f}{spread}"


def _ends(gap: Difference | None) -> tuple[float, float] | None:
    if gap is None or gap.margin is None:
        return None
    return gap.mean - gap.margin, gap.mean + gap.margin


def _gap(row: Row, score: str) -> str:
    if not (gap := row.differences.get(score)):
        return ""
    cell = f"{100 * gap.mean:+.1f}"
    if ends := _ends(gap):
        cell += f" ({100 * ends[0]:+.1f}, {100 * ends[1]:+.1f})" + " †" * (ends[0] * ends[1] > 0)
    return cell + (f" n={row.paired_seeds}" if row.paired_seeds != row.seeds else "")


def _notes(table: Table) -> list[str]:
    notes = [f"Note: {caveat}." for caveat in table.caveats]
    if table.baseline:
        notes.append(
            f"Δ is the paired difference from {table.baseline}. From two seeds up it has a 95% "
            "interval over seeds and test sentences, with † if that excludes 0."
        )
    return notes


def _join(blocks: list[list[str]]) -> str:
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"
