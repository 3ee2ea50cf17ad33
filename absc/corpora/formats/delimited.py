"""CSV and TSV, as spreadsheets and scripts save them."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice
from typing import Any

from absc.corpora.columns import Columns
from absc.corpora.formats import grid
from absc.corpora.formats.records import Row
from absc.corpora.tally import Tally
from trees.errors import InputError
from trees.io.textfile import MAX_LINE_CHARACTERS, TextFile

SUFFIXES = (".csv", ".tsv")
_DELIMITERS = "\t,;|"
_ONE_COLUMN = "\x1f"  # A delimiter that no text holds, so that its commas and tabs stay text.


class Table:
    def __init__(self, file: TextFile, header: grid.Header, delimiter: str) -> None:
        self._file, self.header = file, header
        self._delimiter = delimiter if len(header.names) > 1 else _ONE_COLUMN
        self.format = "TSV" if self._delimiter == "\t" else "CSV"

    def rows(self, tally: Tally) -> Iterator[Row]:
        above = _early_rows(self._file, self._delimiter, self.header.line - 1)
        advice = f"Put text that holds {self._delimiter!r} in double quotes."
        return grid.rows(tally, self.header, chain(above, self._cells()), advice)

    def _cells(self) -> Iterator[grid.Cells]:
        reader = self._reader(self._dialect)
        line = self.header.line + 1
        try:
            for row in reader:
                yield line, row
                line = self.header.line + reader.line_num + 1
        except csv.Error as error:
            cause = f"a cell's double quotes do not pair up ({error})."
            raise self._file.error(line, f'{cause} Write a quote in a cell as "".') from error

    def _reader(self, dialect: Callable[[Iterable[str], str], Any]) -> Any:
        body = islice(self._file.lines(), self.header.line, None)
        return dialect((line + "\n" for _, line in body), self._delimiter)

    @cached_property
    def _dialect(self) -> Callable[[Iterable[str], str], Any]:
        """The strictest reading that fits the whole file, as a looser one can shift offsets."""
        is_tsv, width = self._delimiter == "\t", len(self.header.names)
        # If every line is a whole row by itself, a quote that joins two of them is only text.
        is_bare = is_tsv and all(len(r) in (0, width) for r in self._reader(_bare))
        # Inside a quoted cell, quotes come in pairs, so this can only open a cell.
        padded_quote = re.compile(rf'(?:^|[{self._delimiter}]) +"(?:"")*+[^"{self._delimiter}]')
        is_padded = any(padded_quote.search(line) for _, line in self._file.lines())
        for dialect in (_padded,) if is_padded else (_standard, _padded):
            with suppress(csv.Error):
                cells = chain.from_iterable(self._reader(dialect))
                if not any(is_bare and "\n" in cell for cell in cells):
                    return dialect
        return _bare if is_tsv or width == 1 else _padded


def find_table(file: TextFile, columns: Columns) -> Table | None:
    """By the early line that names the most fields, under whichever delimiter."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    tables = [
        Table(file, header, delimiter)
        for delimiter in _DELIMITERS
        if (header := grid.best_header(_early_rows(file, delimiter), columns))
    ]
    return max(
        tables, key=lambda t: (t.header.rank, -t.header.line, len(t.header.names)), default=None
    )


def no_table(file: TextFile, columns: Columns, tally: Tally) -> InputError:
    """The header is likely the first line that the commonest delimiter splits."""
    splits = [[row for row in _early_rows(file, d) if len(row[1]) > 1] for d in _DELIMITERS]
    likely = max(splits, key=len)[:1] or _early_rows(file, _ONE_COLUMN)
    return grid.no_header(tally, likely, columns)


def _early_rows(
    file: TextFile, delimiter: str, count: int = grid.HEADER_WITHIN_LINES
) -> Iterator[grid.Cells]:
    for number, line in islice(file.lines(), count):
        yield number, next(_padded([line], delimiter, strict=False), [])


def _standard(lines: Iterable[str], delimiter: str) -> Any:
    return csv.reader(lines, delimiter=delimiter, strict=True)


def _padded(lines: Iterable[str], delimiter: str, strict: bool = True) -> Any:
    """Typed with spaces around the quoted cells."""
    padding = re.compile(rf'(?<=") +(?=[{delimiter}\n])')
    lines = (padding.sub("", line) for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _bare(lines: Iterable[str], delimiter: str) -> Any:
    """Spreadsheets quote TSV cells, but scripts write them as they are, stray quotes and all."""
    return csv.reader(lines, delimiter=delimiter, quoting=csv.QUOTE_NONE)
