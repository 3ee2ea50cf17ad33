"""Tables for a file, a terminal or a page. Text stays text in each."""

import csv
import math
from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import TextIO

from tabulate import tabulate

from absc.output import escaping
from trees.errors import InputError
from trees.io.storage import atomic_path

SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl")
Rows = Iterable[Mapping[str, object]]


def require_table(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"A table's name must end in one of {', '.join(SUFFIXES)}; got {path}.")
    if path.suffix.lower() == ".parquet":  # The light install lacks it, which must show early.
        import_module("pyarrow")


def write_table(path: Path, columns: Sequence[str], rows: Rows) -> None:
    """Stream `rows` in flat memory. A column that a row lacks is empty there."""
    require_table(path)
    suffix = path.suffix.lower()
    cells = ([row.get(column) for column in columns] for row in rows)
    with atomic_path(path) as scratch:
        if suffix == ".xlsx":
            from absc.output.workbook import write_workbook

            write_workbook(scratch, columns, cells)
        elif suffix == ".parquet":
            from absc.output.parquet import write_parquet

            write_parquet(scratch, columns, cells)
        elif suffix == ".jsonl":
            with scratch.open("w", encoding="utf-8", newline="") as file:
                write_json_lines(file, columns, rows)
        else:
            # Excel needs the byte-order mark to recognise UTF-8.
            with scratch.open("w", encoding="utf-8-sig", newline="") as file:
                writer = csv.writer(file, "excel-tab" if suffix == ".tsv" else "excel")
                writer.writerow(map(escaping.spreadsheet, columns))
                writer.writerows(map(escaping.spreadsheet, row) for row in cells)


def write_json_lines(file: TextIO, columns: Sequence[str], rows: Rows) -> None:
    for row in rows:
        print(escaping.json_line({name: _finite(row.get(name)) for name in columns}), file=file)


def text_table(grid: Sequence[Sequence[str]]) -> list[str]:
    """The lines of a table for a terminal. The first row of `grid` is its header."""
    header, *rows = (list(map(escaping.terminal, row)) for row in grid)
    return tabulate(rows, header, disable_numparse=True).splitlines()


def markdown_table(grid: Sequence[Sequence[str]]) -> list[str]:
    """The same in Markdown. Cells are not padded, so one changed figure changes one line."""
    header, *rows = (list(map(escaping.markdown, row)) for row in grid)
    return [f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows)]


def _finite(cell: object) -> object:
    """JSON has no NaN."""
    if isinstance(cell, list):
        return list(map(_finite, cell))
    if isinstance(cell, dict):
        return {name: _finite(value) for name, value in cell.items()}
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell
