"""CSV and TSV as spreadsheets save them."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from absc.corpora.example import Example, Tally
from absc.corpora.records import find_columns, missing_columns, name_key, to_example
from trees.errors import excerpt
from trees.textfile import MAX_LINE_CHARACTERS, TextFile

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
        Header(number, delimiter, next(_split([line], delimiter, strict=False), []))
        for number, line in islice(file.lines(), HEADER_WITHIN_LINES)
        for delimiter in _DELIMITERS
    ]
    best = max(candidates, key=lambda header: len(find_columns(header.names)), default=None)
    return best if best and len(find_columns(best.names)) >= 2 else None


def read(tally: Tally, header: Header) -> Iterator[Example]:
    columns = _columns(tally, header)
    for line, row in _rows(tally.file, header):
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


def _columns(tally: Tally, header: Header) -> dict[str, int]:
    found = find_columns(header.names)
    if missing := missing_columns(found):
        cause = f"no column holds {missing}. The header is {excerpt(', '.join(header.names))}."
        raise tally.file.error(header.line, cause)
    for field, (first, *others) in found.items():
        for other in others:
            chosen, ignored = (excerpt(header.names[index].strip()) for index in (first, other))
            if name_key(chosen) == name_key(ignored):
                raise tally.file.error(header.line, f"two columns are named {chosen}.")
            tally.note(header.line, f"column ignored: {ignored}, as {chosen} holds the {field}")
    return {field: indices[0] for field, indices in found.items()}


def _rows(file: TextFile, header: Header) -> Iterator[tuple[int, list[str]]]:
    """Each row below the header, with the line that it starts on."""

    def body() -> Iterator[str]:
        return (line + "\n" for _, line in islice(file.lines(), header.line, None))

    quoted = header.delimiter != "\t" or _is_quoted(body(), len(header.names))
    reader = _split(body(), header.delimiter, quoted=quoted)
    line = header.line + 1
    try:
        for row in reader:
            yield line, row
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        cause = f'a cell\'s double quotes do not pair up ({error}). Write a quote in a cell as "".'
        raise file.error(line, cause) from error


def _is_quoted(lines: Iterator[str], width: int) -> bool:
    """Spreadsheets quote TSV cells, but scripts write them bare, stray quotes and all."""
    try:
        return not any(
            "\n" in cell and cell.count("\t") >= width - 1
            for row in _split(lines, "\t")
            for cell in row
        )
    except csv.Error:
        return False


def _split(lines: Iterable[str], delimiter: str, strict: bool = True, quoted: bool = True) -> Any:
    if not quoted:
        return csv.reader(lines, delimiter=delimiter, quoting=csv.QUOTE_NONE)
    # A space after a closing quote is harmless, but the strict reader refuses it.
    padded = re.compile(rf'(?<=") +(?=[{delimiter}\n])')
    lines = (padded.sub("", line) for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
