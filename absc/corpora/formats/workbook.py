"""Excel workbooks."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl

from absc.corpora.columns import Columns
from absc.corpora.formats import grid
from absc.corpora.formats.records import Row
from absc.corpora.tally import Tally
from trees.errors import InputError, excerpt, first_line
from trees.io.textfile import require_size

# How a workbook holds control characters, such as the `_x000D_` of a Windows line break.
_ESCAPE = re.compile("_x(00[01][0-9A-F]|005F)_")


def rows(path: Path, columns: Columns, tally: Tally) -> Iterator[Row]:
    """From the first sheet whose header names the most fields. A row's line is its number."""
    with _opened(path) as book:
        tables = [
            (sheet, header)
            for sheet in book.worksheets
            if (header := grid.best_header(_early_cells(sheet), columns))
        ]
        if not tables:
            early = (row for sheet in book.worksheets for row in _early_cells(sheet))
            raise grid.no_header(tally, early, columns)
        chosen, header = max(tables, key=lambda t: (t[0].sheet_state == "visible", t[1].rank))
        for sheet, other in tables:
            if sheet is not chosen:
                ignored, read = excerpt(sheet.title), excerpt(chosen.title)
                tally.note(other.line, f"sheet ignored: {ignored}, as {read} is read")
        yield from grid.rows(tally, header, _cells(chosen), advice=None)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with zipfile.ZipFile(path) as archive:  # It never unpacks more than a member declares.
            require_size(path, sum(member.file_size for member in archive.infolist()))
            if "[Content_Types].xml" not in archive.namelist():
                raise InputError(f"{path} is a zip archive. Unpack it, or save it as .xlsx or CSV.")
        with path.open("rb") as file:
            with warnings.catch_warnings(action="ignore"):  # They are about styles.
                book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            with closing(book):
                yield book
    except InputError:
        raise
    except Exception as error:  # Damage can surface from zipfile, zlib, expat or openpyxl.
        cause = first_line(error.__cause__ or error)
        raise InputError(f"{path} cannot be read as an .xlsx workbook ({cause}).") from error


def _early_cells(sheet: Any) -> Iterator[grid.Cells]:
    return islice(_cells(sheet), grid.HEADER_WITHIN_LINES)


def _cells(sheet: Any) -> Iterator[grid.Cells]:
    sheet.reset_dimensions()  # Some programs state a wrong size, which would cut rows off.
    for number, row in enumerate(sheet.iter_rows(values_only=True), start=1):
        cells = [_unescaped(cell) if isinstance(cell, str) else cell for cell in row]
        while cells and cells[-1] is None:
            cells.pop()
        yield number, cells


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
