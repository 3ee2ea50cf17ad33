"""Workbooks: .xlsx, .xls and .ods."""

import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from absc.data.columns import Columns
from absc.data.formats import grid
from absc.data.read_log import ReadLog
from trees.errors import InputError, excerpt, first_line
from trees.io.textfile import require_size


class Table:
    """The visible sheet with the likeliest header. A row's line is its number."""

    format = "Excel"

    def __init__(self, path: Path, columns: Columns) -> None:
        self._tables = [
            (sheet, header, is_visible)
            for sheet, is_visible in _sheets(path)
            if (header := grid.find_header(islice(_cells(sheet), grid.EARLY_ROWS), columns))
        ]
        if not self._tables:
            raise InputError(f"{path} has no usable example: it is empty.")
        self._sheet, self.header, _ = max(
            self._tables, key=lambda t: (t[2], t[1].rank, len(t[1].names) > 1)
        )

    def rows(self, read_log: ReadLog) -> Iterator[grid.Row]:
        for sheet, header, _ in self._tables:
            if sheet is not self._sheet:
                ignored, read = excerpt(sheet.name), excerpt(self._sheet.name)
                read_log.note(header.line or 1, f"sheet ignored: {ignored}, as {read} is read")
        yield from grid.rows(read_log, self.header, _cells(self._sheet), advice=None)

    def __str__(self) -> str:
        return f"the sheet {excerpt(self._sheet.name)}, with {self.header}"


def _sheets(path: Path) -> list[tuple[CalamineSheet, bool]]:
    """Each sheet, and whether it is visible."""
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                require_size(path, sum(member.file_size for member in archive.infolist()))
                if not {"[Content_Types].xml", "content.xml"} & set(archive.namelist()):
                    raise InputError(f"{path} is a zip archive. Unpack it first.")
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        return [
            (book.get_sheet_by_name(sheet.name), sheet.visible == SheetVisibleEnum.Visible)
            for sheet in book.sheets_metadata
        ]
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        cause = f"{first_line(error)}). If it is encrypted, save it without its password"
        raise InputError(f"{path} cannot be read as a workbook ({cause}.") from error


def _cells(sheet: CalamineSheet) -> Iterator[grid.Cells]:
    for number, row in enumerate(sheet.iter_rows() if sheet.start else (), start=1):
        cells = list(map(_value, row))
        while cells and cells[-1] is None:
            cells.pop()
        yield number, cells


def _value(cell: object) -> object:
    if isinstance(cell, float) and cell.is_integer():  # A workbook has one type of number.
        return int(cell)
    return None if cell == "" else cell
