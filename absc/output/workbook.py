"""Writing .xlsx, in which a cell's type keeps text from becoming a formula."""

import datetime
import io
import logging
import tempfile
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from absc.output.escaping import as_text
from trees.errors import InputError

if TYPE_CHECKING:
    from xlsxwriter import Workbook
    from xlsxwriter.worksheet import Worksheet

log = logging.getLogger(__name__)
_SHEET_ROWS = 2**20
_SHEET_COLUMNS = 2**14
_CELL_CHARACTERS = 32_767
_EXACT_DIGITS = 15
_MOST_DECIMALS = 30
_TIME_FORMATS = {
    datetime.datetime: "yyyy-mm-dd h:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "h:mm:ss",
    datetime.timedelta: "[hh]:mm:ss",
}


def write_workbook(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Past Excel's limits, rows go on in a new sheet, and text in cells after the last column."""
    # Imported late, as reading a table needs `rejoined` and no writer.
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    with (
        tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as scratch,
        path.open("wb") as file,
    ):
        # An archive that fails on a full disk would fail again, and loudly, when it is collected.
        packed = io.BytesIO()
        book = Workbook(packed, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        sheets = _Sheets(book, columns)
        for row in rows:
            sheets.append(row)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        file.write(packed.getbuffer())
    if sheets.continued:
        log.warning(
            "%d rows hold more text than fits an Excel cell. It goes on after the last column.",
            sheets.continued,
        )


class _Sheets:
    """A workbook's sheets as one table. `continued` counts the rows that needed extra cells."""

    def __init__(self, book: "Workbook", columns: Sequence[str]) -> None:
        self._book, self._columns = book, columns
        self._format = cache(lambda pattern: book.add_format({"num_format": pattern}))
        self.continued = 0
        self._add_sheet()

    def append(self, row: Sequence[object]) -> None:
        if self._row == _SHEET_ROWS:
            self._add_sheet()
        parts = [[value] if _is_native(value) else _split(as_text(value)) for value in row]
        cells = [first for first, *_ in parts] + [cell for _, *rest in parts for cell in rest]
        if len(cells) > _SHEET_COLUMNS:
            raise InputError("A row needs more cells than Excel has columns. Write a .csv file.")
        for column, value in enumerate(cells):
            self._write(column, value)
        self._row += 1
        self.continued += len(cells) > len(row)

    def _add_sheet(self) -> None:
        self._sheet: Worksheet = self._book.add_worksheet()
        self._sheet.freeze_panes(1, 0)
        self._row: int = 0
        self.append(self._columns)

    def _write(self, column: int, value: object) -> None:
        if isinstance(value, str):
            self._sheet.write_string(self._row, column, value)
            return
        pattern = _TIME_FORMATS.get(type(value))
        if isinstance(value, Decimal) and (places := _decimals(value)) > 0:
            pattern = "0." + "0" * places  # So that 1.10 is shown as it was written.
        self._sheet.write(self._row, column, value, pattern and self._format(pattern))


def _is_native(value: object) -> bool:
    """Whether Excel has a type that holds the value. A long id would lose its last digits."""
    if isinstance(value, Decimal):
        fits = value.is_finite() and _decimals(value) <= _MOST_DECIMALS
        return fits and _is_native(float(value)) and Decimal(repr(float(value))) == value
    if isinstance(value, int | float):
        return abs(value) < 10**_EXACT_DIGITS
    if type(value) in _TIME_FORMATS:  # Excel has no time zones, and its calendar starts in 1900.
        return getattr(value, "tzinfo", None) is None and getattr(value, "year", 1900) >= 1900
    return value is None


def _decimals(number: Decimal) -> int:
    return -int(number.as_tuple().exponent)


def _split(text: str) -> list[object]:
    """The text in parts that fit a cell. Each part is escaped later, so no escape is cut."""
    text = text.encode(errors="backslashreplace").decode()  # Half a surrogate pair has no UTF-8.
    # Excel counts an emoji as two characters.
    size = _CELL_CHARACTERS // 2 if max(text, default="") > "\uffff" else _CELL_CHARACTERS
    return [text[at : at + size] or None for at in range(0, len(text) + 1, size)]


def rejoined(cells: list[object], width: int) -> list[object]:
    """A row's `width` cells, each with the rest of its text, which stands after the last column."""
    rest, whole = iter(cells[width:]), []
    for cell in cells[:width]:
        part = cell
        while isinstance(part, str) and len(part) in (_CELL_CHARACTERS, _CELL_CHARACTERS // 2):
            part = next(rest, None)
            cell = f"{cell}{part or ''}"
        whole.append(cell)
    return whole
