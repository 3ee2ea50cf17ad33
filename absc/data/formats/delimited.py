"""CSV and TSV, as spreadsheets and scripts save them."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice

from absc.data.cells import is_number
from absc.data.columns import Columns
from absc.data.formats import grid
from absc.data.read_log import ReadLog
from trees.errors import InputError
from trees.io.textfile import MAX_LINE_CHARACTERS, TextFile

SUFFIXES = (".csv", ".tsv")
_DELIMITERS = "\t,;|"
_ONE_COLUMN = "\x1f"  # A delimiter that no text holds, so that its commas and tabs stay text.
_WELL_QUOTED = re.compile(r'(?:(?:"(?:[^"]|"")*+"|[^"\t]*+)(?:\t|\s*$))*+')


class Table:
    """A delimited file under one delimiter."""

    def __init__(self, file: TextFile, delimiter: str, columns: Columns) -> None:
        self._file, self.delimiter = file, delimiter
        self.format = "TSV" if delimiter == "\t" else "CSV"
        self._early: list[grid.Cells] = []
        with suppress(InputError):  # A wrong delimiter fails early. The right one fails again.
            self._early.extend(islice(self._cells(forgiving=True), grid.EARLY_ROWS))
        self.header = grid.find_header(self._early, columns) or grid.Header(0, [], grid.NONE, {})

    @property
    def is_even(self) -> bool:
        """Whether the delimiter splits the rows into columns, and not sentences into clauses."""
        width = len(self.header.names)
        body = [cells for line, cells in self._early if line >= self.header.line and cells]
        is_spaced = [str(cell).startswith(" ") for cells in body for cell in cells[1:]]
        is_prose = self.delimiter in ",;" and 2 * sum(is_spaced) > len(is_spaced)
        if len(body) > 2 and grid.numeric_columns(width, list(enumerate(body[1:]))):
            is_prose = False  # No clause is a number in every row.
        return width > 1 and not is_prose and 2 * sum(len(c) == width for c in body) > len(body)

    def rows(self, read_log: ReadLog) -> Iterator[grid.Row]:
        advice = f"Put text that holds {self.delimiter!r} in double quotes."
        return grid.rows(read_log, self.header, self._cells(), advice)

    def __str__(self) -> str:
        split = "in one column" if self.delimiter == _ONE_COLUMN else f"split at {self.delimiter!r}"
        return f"{self.format} {split}, with {self.header}"

    def _cells(self, forgiving: bool = False) -> Iterator[grid.Cells]:
        """Each row by itself, so that a stray quote in one changes no other."""
        lines, waiting = self._file.lines(keep_ends=True), list[tuple[int, str]]()
        taken: list[tuple[int, str]] = []

        def further_lines() -> Iterator[str]:
            while numbered := waiting.pop() if waiting else next(lines, None):
                taken.append(numbered)
                yield numbered[1]

        while numbered := waiting.pop() if waiting else next(lines, None):
            number, line = numbered
            if '"' in line and (forgiving or self._quoting):
                may_span = forgiving or self._quoting == "across lines"
                for parse in self._parsers(line):
                    with suppress(csv.Error):
                        cells = parse(chain([line], further_lines() if may_span else ()))
                        break
                    waiting += reversed(taken)
                    taken.clear()
                else:
                    cells = self._literal(number, line, forgiving)
                if (
                    taken
                    and not forgiving
                    and all(map(self._is_row, [line, *dict(taken).values()]))
                ):
                    cause = f"a quote here closes only on line {taken[-1][0]}, and takes in rows."
                    raise self._file.error(number, f'{cause} Write a quote in a cell as "".')
                taken.clear()
            else:
                cells = self._split(line)
            yield number, cells

    def _is_row(self, line: str) -> bool:
        """Whether a line has the table's width, and numbers wherever its other rows have them."""
        cells, width = self._split(line), len(self.header.names)
        if len(cells) != width:
            return False
        numeric = grid.numeric_columns(width, [r for r in self._early if r[0] > self.header.line])
        return bool(numeric) and all(is_number(cells[place]) for place in numeric)

    def _parsers(self, line: str) -> list[Callable[[Iterable[str]], list[str]]]:
        if self.delimiter != _ONE_COLUMN and ' "' in line and self._padded_quote.search(line):
            return [self._padded]
        return [self._standard, self._padded]

    def _standard(self, lines: Iterable[str]) -> list[str]:
        return next(csv.reader(lines, delimiter=self.delimiter, strict=True))

    def _padded(self, lines: Iterable[str]) -> list[str]:
        """A row that was typed with spaces around its quoted cells."""
        padding = re.compile(rf'(?<=") +(?=[{self.delimiter}\r\n]|$)')
        lines = (padding.sub("", line) for line in lines)
        return next(csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True))

    def _literal(self, number: int, line: str, forgiving: bool) -> list[str]:
        """A row whose quotes do not pair up. They are text where no cell needs quoting."""
        cells = self._split(line)
        if forgiving or number <= self.header.line:
            return cells
        if self.delimiter in ("\t", _ONE_COLUMN) and len(cells) == len(self.header.names):
            return cells
        cause = 'a cell\'s double quotes do not pair up. Write a quote in a cell as "".'
        raise self._file.error(number, cause)

    def _split(self, line: str) -> list[str]:
        return text.split(self.delimiter) if (text := line.rstrip("\r\n")) else []

    @cached_property
    def _padded_quote(self) -> re.Pattern[str]:
        # Inside a quoted cell, quotes come in pairs, so this can only open a cell.
        return re.compile(rf'(?:^|[{self.delimiter}]) +"(?:"")*+[^"{self.delimiter}]')

    @cached_property
    def _quoting(self) -> str | None:
        """How far a quoted cell may reach. Scripts write TSV with no quoting at all."""
        if self.delimiter != "\t":
            return "across lines"
        stray = paired = 0
        for _, line in islice(self._file.lines(), self.header.line, None):
            if line.strip() and line.count("\t") != len(self.header.names) - 1:
                return "across lines"
            if '"' in line:
                is_paired = bool(_WELL_QUOTED.fullmatch(line))
                paired, stray = paired + is_paired, stray + (not is_paired)
        return None if stray > max(paired, 1) else "within a line"


def find_table(file: TextFile, columns: Columns) -> Table:
    """The table under the delimiter that gives the likeliest header. It may be of one column."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    split = [Table(file, delimiter, columns) for delimiter in _DELIMITERS]
    single = Table(file, _ONE_COLUMN, columns)
    named = [t for t in split if t.header.evidence >= grid.TEXT_NAME and len(t.header.names) > 1]
    # Below a lone `review`, unquoted commas can look like columns, but not like a header.
    may_be_data = single.header.evidence < grid.TEXT_NAME
    even = [t for t in split if t.is_even and (may_be_data or _has_sure_header(t))]
    return max(
        named or even or [single],
        key=lambda t: (t.header.rank, -t.header.line, len(t.header.names)),
    )


def _has_sure_header(table: Table) -> bool:
    return table.header.evidence == grid.SHAPE and not table.header.ambiguity
