"""Writing .xlsx, in which a cell's type keeps text from becoming a formula."""

import datetime
import logging
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell

from absc.output.escaping import as_text

log = logging.getLogger(__name__)
_SHEET_ROWS = 2**20
_CELL_CHARACTERS = 32_767
_EXACT_NUMBERS = 10**15
# What XML cannot hold is written as `_x001B_`, so text of that form needs the escape itself.
_ESCAPED = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def write_workbook(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Past Excel's limits, rows go on in a new sheet, and text in cells after the last column."""
    book = Workbook(write_only=True)
    sheet, used, continued = _new_sheet(book, columns), 1, 0
    try:
        for row in rows:
            if used == _SHEET_ROWS:
                sheet, used = _new_sheet(book, columns), 1
            cells = _cells(sheet, row)
            sheet.append(cells)
            used += 1
            continued += len(cells) > len(row)
    finally:
        book.save(path)  # Also after an error, as only this removes openpyxl's scratch files.
    if continued:
        log.warning(
            "%d rows hold more text than fits an Excel cell. It goes on after the last column.",
            continued,
        )


def _new_sheet(book: Workbook, columns: Sequence[str]) -> Any:
    sheet = book.create_sheet()
    sheet.freeze_panes = "A2"
    sheet.append(_cells(sheet, columns))
    return sheet


def _cells(sheet: Any, row: Sequence[object]) -> list[object]:
    parts = [[value] if _is_native(value) else _text_cells(sheet, value) for value in row]
    return [first for first, *_ in parts] + [cell for _, *rest in parts for cell in rest]


def _is_native(value: object) -> bool:
    if isinstance(value, int | float):
        return abs(value) < _EXACT_NUMBERS  # A longer id would lose its last digits.
    is_time = isinstance(value, datetime.date | datetime.time | datetime.timedelta)
    return value is None or (is_time and getattr(value, "tzinfo", None) is None)


def _text_cells(sheet: Any, value: object) -> list[object]:
    text = _ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", as_text(value))
    # Excel counts an emoji as two characters.
    size = _CELL_CHARACTERS // 2 if max(text, default="") > "\uffff" else _CELL_CHARACTERS
    cells = [WriteOnlyCell(sheet, text[at : at + size]) for at in range(0, len(text) or 1, size)]
    for cell in cells:
        cell.data_type = "s"
    return cells
