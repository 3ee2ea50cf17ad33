"""Workbooks: .xlsx, .xls and .ods."""

import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from absc.data.columns import Columns
from absc.data.formats import grid, predictions
from absc.data.read_log import ReadLog
from trees.errors import InputError, excerpt, first_line
from trees.io.textfile import require_size

_DAMAGE = (CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeError)


class _Sheet(NamedTuple):
    name: str
    is_visible: bool
    held: CalamineSheet


class Table(grid.Table):
    """The visible sheet with the likeliest header, held in memory. A row's line is its number.

    Args:
        limit: the most bytes that it may unpack to. A sheet takes twice as many in memory.
    """

    format = "Excel"

    def __init__(self, path: Path, columns: Columns, limit: int | None = None) -> None:
        self._tables = [
            (sheet, header)
            for sheet in _sheets(path, limit)
            if (header := grid.find_header(islice(_cells(sheet), grid.EARLY_ROWS), columns))
        ]
        if not self._tables:
            raise InputError(f"{path} has no usable example: it is empty.")
        self._sheet, self.header = max(
            self._tables,
            key=lambda t: (t[0].is_visible, t[1].rank, len(t[1].names) > 1),
        )

    def rows(self, read_log: ReadLog) -> Iterator[grid.Row]:
        # absc's own table goes on in further sheets, under the same header.
        continues = predictions.fits(self.header.names)
        for sheet, header in self._tables:
            if sheet is self._sheet or (continues and header.names == self.header.names):
                yield from grid.rows(read_log, header, _cells(sheet), limit=None)
            else:
                ignored, read = excerpt(sheet.name), excerpt(self._sheet.name)
                read_log.note(header.line or 1, f"sheet ignored: {ignored}, as {read} is read")

    def __str__(self) -> str:
        return f"the sheet {excerpt(self._sheet.name)}, with {self.header}"


def _sheets(path: Path, limit: int | None) -> list[_Sheet]:
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                require_size(path, sum(member.file_size for member in archive.infolist()), limit)
                if not {"[Content_Types].xml", "content.xml"} & set(archive.namelist()):
                    raise InputError(f"{path} is a zip archive. Unpack it first.")
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        return [
            _Sheet(
                about.name,
                about.visible == SheetVisibleEnum.Visible,
                book.get_sheet_by_name(about.name),
            )
            for about in book.sheets_metadata
        ]
    except _DAMAGE as error:
        cause = f"{first_line(error)}). If it is encrypted, save it without its password"
        raise InputError(f"{path} cannot be read as a workbook ({cause}.") from error


def _cells(sheet: _Sheet) -> Iterator[grid.Cells]:
    for number, row in enumerate(sheet.held.iter_rows() if sheet.held.start else (), start=1):
        cells = list(map(_value, row))
        while cells and cells[-1] is None:
            cells.pop()
        yield number, cells


def _value(cell: object) -> object:
    if isinstance(cell, float) and cell.is_integer():  # A workbook has one type of number.
        return int(cell)
    return None if cell == "" else cell
