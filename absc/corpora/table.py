"""CSV and TSV as spreadsheets save them."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple

from absc.corpora.example import Example, Tally
from absc.corpora.records import choose_columns, find_columns, missing_columns, name_key, to_example
from trees.errors import excerpt
from trees.io.textfile import MAX_LINE_CHARACTERS, TextFile

_DELIMITERS = ",;\t|"
HEADER_WITHIN_LINES = 30


class Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]


def find_header(file: TextFile) -> Header | None:
    """The early line that names the most fields, under whichever delimiter."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    candidates = [
        Header(number, delimiter, next(_padded([line], delimiter, strict=False), []))
        for number, line in islice(file.lines(), HEADER_WITHIN_LINES)
        for delimiter in _DELIMITERS
    ]
    best = max(candidates, key=lambda header: len(find_columns(header.names)), default=None)
    return best if best and len(find_columns(best.names)) >= 2 else None


def read(tally: Tally, header: Header) -> Iterator[Example]:
    columns = _columns(tally, header)
    for line, text in islice(tally.file.lines(), header.line - 1):
        if _is_example(text, header, columns):
            raise tally.file.error(
                line, f"an example stands above the header (line {header.line})."
            )
    for line, row in _rows(tally.file, header):
        inner = (text for cell in row for text in cell.split("\n")[1:])
        if any(_is_example(text, header, columns) for text in inner):
            raise tally.file.error(line, "a stray double quote joins the next rows to this one.")
        if not "".join(row).strip():
            continue
        if list(map(name_key, row)) == list(map(name_key, header.names)):
            tally.note(line, "dropped: a repeat of the header")
        elif "".join(row[len(header.names) :]).strip():
            cause = (
                f"the row has {len(row)} cells and the header {len(header.names)}. Put text that "
                f"holds {header.delimiter!r} in double quotes."
            )
            tally.reject(line, "too many cells", cause)
        else:
            fields = {name: "".join(row[index : index + 1]) for name, index in columns.items()}
            if example := to_example(tally, line, fields):
                yield example


def _is_example(line: str, header: Header, columns: dict[str, int]) -> bool:
    cells = [cell.strip().casefold() for cell in next(_padded([line], header.delimiter, False), [])]
    if len(cells) != len(header.names) or "aspect" not in columns:
        return False
    aspect = cells[columns["aspect"]]
    return bool(aspect) and aspect in cells[columns["text"]]


def _columns(tally: Tally, header: Header) -> dict[str, int]:
    if missing := missing_columns(find_columns(header.names)):
        cause = f"no column holds {missing}. The header is {excerpt(', '.join(header.names))}."
        raise tally.file.error(header.line, cause)
    return choose_columns(tally, header.line, header.names)


def _rows(file: TextFile, header: Header) -> Iterator[tuple[int, list[str]]]:
    """Each row below the header, with the line that it starts on."""
    reader = _dialect(file, header)(_body(file, header), header.delimiter)
    line = header.line + 1
    try:
        for row in reader:
            yield line, row
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        cause = f'a cell\'s double quotes do not pair up ({error}). Write a quote in a cell as "".'
        raise file.error(line, cause) from error


def _body(file: TextFile, header: Header) -> Iterator[str]:
    return (line + "\n" for _, line in islice(file.lines(), header.line, None))


def _dialect(file: TextFile, header: Header) -> Callable[[Iterable[str], str], Any]:
    """The strictest reading that fits the whole file, as a looser one can shift offsets."""
    is_tsv = header.delimiter == "\t"
    # A misfit shows as an error, a padded quote kept as text, or whole rows inside one cell.
    for dialect in (_standard, _padded):
        with suppress(csv.Error):
            cells = chain.from_iterable(dialect(_body(file, header), header.delimiter))
            if not any(
                (dialect is _standard and re.match(r' +"', cell))
                or (is_tsv and "\n" in cell and cell.count("\t") >= len(header.names) - 1)
                for cell in cells
            ):
                return dialect
    return _bare if is_tsv else _padded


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
