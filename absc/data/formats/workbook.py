"""Workbooks: .xlsx, .xls and .ods."""

import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from absc.data.columns import Columns
from absc.data.formats import grid
from absc.data.read_log import ReadLog
from trees.errors import InputError, excerpt, first_line
from trees.io.textfile import require_size

# calamine holds a sheet whole, in twice its unpacked size. openpyxl streams, but far more slowly.
_STREAMED_BYTES = 200 * 2**20
_DAMAGE = (CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeError, ParseError)


class _Sheet(NamedTuple):
    name: str
    is_visible: bool
    rows: Callable[[], Iterable[Sequence[object]]]


class Table:
    """The visible sheet with the likeliest header. A row's line is its number.

    Args:
        read_once: only one pass will be made, so a large .xlsx is worth streaming.
    """

    format = "Excel"

    def __init__(self, path: Path, columns: Columns, read_once: bool = False) -> None:
        self._tables = [
            (sheet, header)
            for sheet in _sheets(path, read_once)
            if (header := grid.find_header(islice(_cells(sheet), grid.EARLY_ROWS), columns))
        ]
        if not self._tables:
            raise InputError(f"{path} has no usable example: it is empty.")
        self._sheet, self.header = max(
            self._tables, key=lambda t: (t[0].is_visible, t[1].rank, len(t[1].names) > 1)
        )

    def rows(self, read_log: ReadLog) -> Iterator[grid.Row]:
        for sheet, header in self._tables:
            if sheet is not self._sheet:
                ignored, read = excerpt(sheet.name), excerpt(self._sheet.name)
                read_log.note(header.line or 1, f"sheet ignored: {ignored}, as {read} is read")
        yield from grid.rows(read_log, self.header, _cells(self._sheet), advice=None)

    def __str__(self) -> str:
        return f"the sheet {excerpt(self._sheet.name)}, with {self.header}"


def _sheets(path: Path, may_stream: bool) -> list[_Sheet]:
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                require_size(path, size := sum(member.file_size for member in archive.infolist()))
                if not {"[Content_Types].xml", "content.xml"} & set(archive.namelist()):
                    raise InputError(f"{path} is a zip archive. Unpack it first.")
                if may_stream and size > _STREAMED_BYTES and path.suffix.lower() == ".xlsx":
                    return _streamed_sheets(path)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        return [
            _Sheet(
                sheet.name,
                sheet.visible == SheetVisibleEnum.Visible,
                partial(_held_rows, book.get_sheet_by_name(sheet.name)),
            )
            for sheet in book.sheets_metadata
        ]
    except _DAMAGE as error:
        raise _unreadable(path, error) from error


def _held_rows(sheet: CalamineSheet) -> Iterable[Sequence[object]]:
    return sheet.iter_rows() if sheet.start else ()


def _streamed_sheets(path: Path) -> list[_Sheet]:
    from openpyxl import load_workbook
    from openpyxl.utils.escape import unescape

    book = load_workbook(path, read_only=True, data_only=True)

    def rows(name: str) -> Iterator[Sequence[object]]:
        book[name].reset_dimensions()  # Some programs state too few rows.
        try:
            for row in book[name].iter_rows(values_only=True):
                yield [unescape(cell) if isinstance(cell, str) else cell for cell in row]
        except _DAMAGE as error:
            raise _unreadable(path, error) from error

    return [
        _Sheet(sheet.title, sheet.sheet_state == "visible", partial(rows, sheet.title))
        for sheet in book.worksheets
    ]


def _unreadable(path: Path, error: Exception) -> InputError:
    cause = f"{first_line(error)}). If it is encrypted, save it without its password"
    return InputError(f"{path} cannot be read as a workbook ({cause}.")


def _cells(sheet: _Sheet) -> Iterator[grid.Cells]:
    for number, row in enumerate(sheet.rows(), start=1):
        cells = list(map(_value, row))
        while cells and cells[-1] is None:
            cells.pop()
        yield number, cells


def _value(cell: object) -> object:
    if isinstance(cell, float) and cell.is_integer():  # A workbook has one type of number.
        return int(cell)
    return None if cell == "" else cell
