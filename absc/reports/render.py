"""Tables and problems as terminal text, Markdown, LaTeX or CSV."""

import csv
import io
from collections.abc import Callable

from absc.output import escaping
from absc.output.grids import aligned
from absc.reports.records import COLUMNS, records
from absc.reports.sheets import Sheet, sheets
from absc.reports.tables import Table

_PROBLEMS = "Failed or missing runs"


def text(tables: list[Table], problems: list[str]) -> str:
    blocks = [[sheet.title, *aligned(sheet.grid), *sheet.notes] for sheet in _sheets(tables)]
    if problems:
        blocks.append([f"{_PROBLEMS}:", *(f"  {problem}" for problem in problems)])
    return _join([list(map(escaping.terminal, block)) for block in blocks])


def markdown(tables: list[Table], problems: list[str]) -> str:
    blocks = []
    for sheet in _sheets(tables):
        grid = [list(map(escaping.markdown, cells)) for cells in sheet.grid]
        grid.insert(1, ["---"] * len(grid[0]))
        blocks.append([f"**{escaping.markdown(sheet.title)}**"])
        blocks.append([f"| {' | '.join(cells)} |" for cells in grid])
        blocks.append(list(map(escaping.markdown, sheet.notes)))
    if problems:
        blocks.append([f"**{_PROBLEMS}**"])
        blocks.append([f"- {escaping.markdown(problem)}" for problem in problems])
    return _join(blocks)


def latex(tables: list[Table], problems: list[str]) -> str:
    blocks = []
    for sheet in _sheets(tables):
        header, *rows = (" & ".join(map(escaping.latex, cells)) + r" \\" for cells in sheet.grid)
        caption = escaping.latex(" ".join([f"{sheet.title}.", *sheet.notes]))
        blocks.append(
            [
                r"\begin{table}  % Needs booktabs.",
                r"\centering\small",
                rf"\begin{{tabular}}{{l{'r' * (len(sheet.grid[0]) - 1)}}}",
                *[r"\toprule", header, r"\midrule", *rows, r"\bottomrule"],
                r"\end{tabular}",
                rf"\caption{{{caption}}}",
                r"\end{table}",
            ]
        )
    blocks.append([f"% {escaping.terminal(problem)}" for problem in problems])
    return _join(blocks)


def comma_separated(tables: list[Table], _problems: list[str]) -> str:
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerows(map(escaping.spreadsheet, row) for row in [COLUMNS, *records(tables)])
    return buffer.getvalue()


# Each format's renderer and file suffix.
FORMATS: dict[str, tuple[Callable[[list[Table], list[str]], str], str]] = {
    "text": (text, ".txt"),
    "markdown": (markdown, ".md"),
    "latex": (latex, ".tex"),
    "csv": (comma_separated, ".csv"),
}


def _sheets(tables: list[Table]) -> list[Sheet]:
    return [sheet for table in tables for sheet in sheets(table)]


def _join(blocks: list[list[str]]) -> str:
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"
