"""CSV and TSV, as spreadsheets and scripts save them."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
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
_HEAD_CHARACTERS = 2**16


class Table(grid.Table):
    """A delimited file under one delimiter, and in one dialect."""

    def __init__(self, file: TextFile, delimiter: str, columns: Columns) -> None:
        self._file, self.delimiter = file, delimiter
        self.format = "TSV" if delimiter == "\t" else "CSV"
        self._early: list[grid.Cells] = []
        with suppress(InputError):  # A wrong delimiter fails early. The right one fails again.
            self._early.extend(islice(self._cells(None), grid.EARLY_ROWS))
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
        # Some programs end every row but the header with a delimiter.
        widths = Counter(len(cells) for _, cells in self._body if cells)
        usual = [width for width, count in widths.items() if 2 * count > widths.total()]
        widest = max([len(self.header.names), *usual])
        advice = f"Put text that holds {self.delimiter!r} in double quotes."
        return grid.rows(read_log, self.header, self._cells(read_log), (widest, advice))

    def __str__(self) -> str:
        split = "in one column" if self.delimiter == _ONE_COLUMN else f"split at {self.delimiter!r}"
        return f"{self.format} {split}, with {self.header}"

    def _cells(self, read_log: ReadLog | None) -> Iterator[grid.Cells]:
        """Each row's cells. A stray quote in one row changes no other.

        Args:
            read_log: None while the header is unknown, and no row can be called bad.
        """
        lines, given_back = self._file.lines(keep_ends=True), list[tuple[int, str]]()
        has_quotes, may_span = self._quoting if read_log else (True, True)
        taken: list[tuple[int, str]] = []

        def take() -> Iterator[str]:
            while numbered := given_back.pop() if given_back else next(lines, None):
                taken.append(numbered)
                yield numbered[1]

        for line in take():
            number, cause = taken[0][0], None
            if '"' not in line or not has_quotes:
                taken.clear()
                yield number, self._split(line)
                continue
            try:
                cells = self._parse(chain([line], take() if may_span else ()))
                if read_log and taken[1:] and all(self._is_row(each) for _, each in taken):
                    cause = f"a quote here closes only on line {taken[-1][0]}, and takes in rows."
            except csv.Error:
                cause = "a cell's double quotes do not pair up."
            if cause:
                given_back += reversed(taken[1:])
                cells = self._with_stray_quote(number, line, cause, read_log)
            taken.clear()
            yield number, cells

    def _parse(self, lines: Iterator[str]) -> list[str]:
        if padding := self._padding:
            lines = (padding.sub("", line) for line in lines)
        dialect = {"delimiter": self.delimiter, "skipinitialspace": bool(padding), "strict": True}
        return next(csv.reader(lines, **dialect))  # type: ignore[arg-type]

    def _with_stray_quote(
        self, number: int, line: str, cause: str, read_log: ReadLog | None
    ) -> list[str]:
        """The cells of a line whose quote does not close. It is text where no cell needs quotes."""
        cells = self._split(line)
        if read_log is None or number <= self.header.line:
            return cells
        if self.delimiter in ("\t", _ONE_COLUMN) and len(cells) == len(self.header.names):
            return cells
        cause += ' Write a quote in a cell as "".'
        return grid.Unusable(cells, read_log.reject(number, "an unclosed quote", cause))

    def _is_row(self, line: str) -> bool:
        """Whether a line has the table's width, and numbers wherever its other rows have them."""
        cells = self._split(line)
        if len(cells) != len(self.header.names):
            return False
        return bool(self._numeric) and all(is_number(cells[place]) for place in self._numeric)

    def _split(self, line: str) -> list[str]:
        return text.split(self.delimiter) if (text := line.rstrip("\r\n")) else []

    @property
    def _body(self) -> list[grid.Cells]:
        return [row for row in self._early if row[0] > self.header.line]

    @cached_property
    def _numeric(self) -> list[int]:
        return grid.numeric_columns(len(self.header.names), self._body)

    @cached_property
    def _padding(self) -> re.Pattern[str] | None:
        """The spaces after a quoted cell, if the file was typed with spaces around those."""
        mark, head = re.escape(self.delimiter), self._file.read(_HEAD_CHARACTERS)
        # With the well-formed cells gone, a quote beside a space can only be a padded cell's.
        rest = re.sub(rf'(?m)(?:^|(?<={mark}))"(?:[^"]|"")*+(?:"(?={mark}|$)|\Z)', "", head)
        is_padded = re.search(rf'(?m)(?:^|{mark}) *"(?:[^"]|"")*+" *(?:{mark}|$)', rest)
        return re.compile(rf'(?<=") +(?=[{mark}\r\n]|$)') if is_padded else None

    @cached_property
    def _quoting(self) -> tuple[bool, bool]:
        """Whether quotes enclose cells, and may span lines. Scripts write TSV with no quoting."""
        if self.delimiter != "\t":
            return True, True
        stray = paired = 0
        for _, line in islice(self._file.lines(), self.header.line, None):
            if line.strip() and line.count("\t") != len(self.header.names) - 1:
                return True, True
            if '"' in line:
                is_paired = bool(_WELL_QUOTED.fullmatch(line))
                paired, stray = paired + is_paired, stray + (not is_paired)
        return stray <= max(paired, 1), False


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
