"""Tables and problems as terminal text, Markdown, LaTeX or CSV."""

import csv
import io
from collections.abc import Callable, Iterator
from typing import Any

from absc.comparison.bootstrap import Estimate
from absc.comparison.layout import Section
from absc.comparison.tables import Contrast, SystemScores, Table
from absc.output import escaping
from absc.output.tables import text_table

_PROBLEMS = "Failed or missing runs"
COLUMNS = [
    *("table", "system", "n", "score", "mean", "std", "baseline", "difference", "low", "high"),
    *("neighbour_arcs", "aspect_distance", "caveats", "detectable", "sentence_margin"),
    *("mean_low", "mean_high", "control", "over_control", "control_low", "control_high"),
    *("model", "trees", "alarms"),
]


def text(sections: list[Section], problems: list[str]) -> str:
    blocks = [[section.title, *text_table(section.grid), *section.notes] for section in sections]
    if problems:
        blocks.append([f"{_PROBLEMS}:", *(f"  {problem}" for problem in problems)])
    return _join([list(map(escaping.terminal, block)) for block in blocks])


def markdown(sections: list[Section], problems: list[str]) -> str:
    blocks = []
    for section in sections:
        blocks += [[f"**{escaping.markdown(section.title)}**"], _markdown_table(section)]
        blocks.append(list(map(escaping.markdown, section.notes)))
    if problems:
        blocks.append([f"**{_PROBLEMS}**"])
        blocks.append([f"- {escaping.markdown(problem)}" for problem in problems])
    return _join(blocks)


def _markdown_table(section: Section) -> list[str]:
    header, *rows = _marked_up(section, escaping.markdown, "**{}**")
    return [f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows)]


def _marked_up(section: Section, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    """The escaped cells, with the template `bold` around those that are."""
    grid = [list(map(escape, cells)) for cells in section.grid]
    for row, column in section.bold:
        grid[row][column] = bold.format(grid[row][column])
    return grid


def latex(sections: list[Section], problems: list[str]) -> str:
    blocks = []
    for section in sections:
        grid = _marked_up(section, escaping.latex, r"\textbf{{{}}}")
        header, *rows = (" & ".join(cells) + r" \\" for cells in grid)
        caption = escaping.latex(" ".join([f"{section.title}.", *section.notes]))
        blocks.append(
            [
                r"\begin{table}  % Needs booktabs.",
                r"\centering\small",
                rf"\begin{{tabular}}{{l{'r' * (len(section.grid[0]) - 1)}}}",
                *[r"\toprule", header, r"\midrule", *rows, r"\bottomrule"],
                r"\end{tabular}",
                rf"\caption{{{caption}}}",
                r"\end{table}",
            ]
        )
    blocks.append([f"% {escaping.terminal(problem)}" for problem in problems])
    return _join(blocks)


def comma_separated(tables: list[Table]) -> str:
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerows(map(escaping.spreadsheet, row) for row in [COLUMNS, *records(tables)])
    return buffer.getvalue()


RENDERERS = {"text": text, "markdown": markdown, "latex": latex}  # CSV has no layout.
FORMATS = {
    "text": ".txt",
    "markdown": ".md",
    "latex": ".tex",
    "csv": ".csv",
}  # With their suffixes.


def _join(blocks: list[list[str]]) -> str:
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def records(tables: list[Table]) -> list[list[Any]]:
    """A row of `COLUMNS` for each system and score."""
    return [
        [record[column] for column in COLUMNS]
        for table in tables
        for row in table.rows
        for record in _records(table, row)
    ]


def _records(table: Table, row: SystemScores) -> Iterator[dict[str, Any]]:
    for score, mean in row.means.items():
        gap, over = _difference(row.baseline, score), _difference(row.control, score)
        yield {
            "table": table.title,
            "system": row.label,
            "n": row.seeds,
            "score": score,
            "mean": mean,
            "std": row.deviations.get(score),
            "baseline": row.baseline.against if row.baseline else table.baseline,
            "difference": gap and gap.mean,
            **_ends("", gap),
            "neighbour_arcs": row.tree_statistics.get("neighbour_arcs"),
            "aspect_distance": row.tree_statistics.get("aspect_distance"),
            "caveats": "; ".join(table.caveats),
            "detectable": gap and gap.detectable,
            "sentence_margin": gap and gap.sentence_margin,
            **_ends("mean_", row.intervals.get(score)),
            "control": row.control and row.control.against,
            "over_control": over and over.mean,
            **_ends("control_", over),
            "model": row.model,
            "trees": row.trees,
            "alarms": "; ".join(row.alarms),
        }


def _difference(contrast: Contrast | None, score: str) -> Estimate | None:
    return contrast.differences.get(score) if contrast else None


def _ends(prefix: str, estimate: Estimate | None) -> dict[str, float | None]:
    low, high = (estimate.ends if estimate else None) or (None, None)
    return {f"{prefix}low": low, f"{prefix}high": high}
