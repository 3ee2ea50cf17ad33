"""Cells under a header, as a CSV file and a workbook both hold them."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import zip_longest
from statistics import median_low
from typing import NamedTuple

from absc.data.cells import is_blank, is_filled, is_number, is_prose, is_sentence, is_words
from absc.data.columns import Columns, distinct, name_key
from absc.data.read_log import ReadLog

HEADER_WITHIN_ROWS = 30
EARLY_ROWS = 2 * HEADER_WITHIN_ROWS  # What is read to find the header.
_QUESTION = re.compile(r"\?$|^(?:Please|Tell us|Describe) |^Response ?ID$")
_ANSWER_TYPES = {"Open-Ended Response", "Response"}
Cells = tuple[int, Sequence[object]]  # A row, and the line that it starts on.
# The evidence for a header, from the weakest.
NONE, SHAPE, TEXT_NAME, FIELD_NAMES = range(4)
REPEATED_HEADER = "a repeat of the header"


class Row(NamedTuple):
    """A row or record, by the names of its columns. A spreadsheet would show it as row `place`."""

    line: int
    fields: dict[str, object]
    skipped: str | None = None
    place: int = 0


class Unusable(list[str]):
    """The cells of a row that could not be read, with the reason."""

    def __init__(self, cells: list[str], reason: str) -> None:
        super().__init__(cells)
        self.reason = reason


Rows = Callable[[ReadLog], Iterator[Row]]  # Reads a file's rows afresh.


class Header(NamedTuple):
    """A table's header.

    Attributes:
        line: where it starts, or 0 if the table has none.
        names: of the columns, empty where a column has none.
        evidence: why this row is taken for the header.
        fields: the names that could hold each field.
        extra_lines: of the further header rows that survey tools write.
        ambiguity: the message to stop with, if the row might as well be data.
    """

    line: int
    names: list[str]
    evidence: int
    fields: dict[str, list[str]]
    extra_lines: tuple[int, ...] = ()
    ambiguity: str | None = None

    @property
    def rank(self) -> tuple[int, int]:
        return self.evidence, len(self.fields)

    def __str__(self) -> str:
        if not self.line:
            return "no header"
        return f"the header on line {self.line}"


class Table(ABC):
    """A file's rows, in whichever format. As a string, it says how they were found.

    Attributes:
        has_header: every row has the same columns, so no later row can bring a new one.
        outer: the columns that describe what a list of reviews is about, and hold none of them.
    """

    format: str
    header = Header(0, [], NONE, {})
    has_header = True
    outer: frozenset[str] = frozenset()

    @abstractmethod
    def rows(self, read_log: ReadLog) -> Iterator[Row]:
        """Read the rows afresh."""


def find_header(early: Iterable[Cells], columns: Columns) -> Header | None:
    """The header among a table's first rows, or None if they are all blank.

    Names count only where they can be a header, since an answer can be `Feedback` too. With no
    known name, the header is the first row that is as wide as the table.
    """
    rows = [(line, cells) for line, cells in early if not all(map(is_blank, cells))]
    if not rows:
        return None
    width = median_low(_filled(cells) for _, cells in rows)
    wide = [index for index, (_, cells) in enumerate(rows) if not _is_title(cells, width)]
    headers, is_past_data = [], False
    for index, (line, cells) in enumerate(rows[:HEADER_WITHIN_ROWS]):
        names, below = ["" if c is None else str(c) for c in cells], rows[index + 1 :]
        fields = columns.find(names)
        if len(fields) > 1 or any(columns.given.get(field) for field in fields):
            headers.append(Header(line, names, FIELD_NAMES, fields))
        elif "text" in fields and index in wide and not is_past_data:
            is_first = index == wide[0] or any(_has_prose(below, names, n) for n in fields["text"])
            if is_first and not any(is_number(c) or is_sentence(c) for c in cells):
                headers.append(Header(line, names, TEXT_NAME, fields))
        is_past_data |= index in wide[1:] and any(map(is_sentence, cells))
    header = max(headers, key=lambda h: (h.rank, _filled(h.names) > 1), default=None)
    header = header or _by_shape(rows[wide[0] if wide else 0 :], columns)
    below = [row for row in rows if row[0] > header.line]
    if _is_above_header(header, below):
        line, lower = below[0]  # A cell that was merged downwards has its name in the upper row.
        merged = [
            name if is_blank(cell) else cell for name, cell in zip_longest(header.names, lower)
        ]
        return find_header([(line, merged), *below[1:]], columns)
    return header._replace(extra_lines=tuple(_survey_lines(header.names, below)))


def rows(
    read_log: ReadLog, header: Header, grid: Iterable[Cells], limit: tuple[int, str] | None
) -> Iterator[Row]:
    """The rows below the header.

    Args:
        limit: the most cells in a row, and the advice for one with more. Without a limit, cells
            past the header are further columns.
    """
    if header.ambiguity:
        raise read_log.error(header.line, header.ambiguity)
    names, width = _named(header.names), len(header.names)
    keys = list(map(name_key, header.names))
    blanks = 0
    for place, (line, cells) in enumerate(grid, start=1):
        is_empty_cell = width == 1 and list(cells) == [""] and line > header.line
        if all(map(is_blank, cells)) and not is_empty_cell:
            blanks += line > header.line
            continue
        if line < header.line:
            if _is_example(header, cells):
                raise read_log.error(
                    line, f"an example stands above the header (line {header.line})."
                )
            read_log.drop(line, "a line above the header")
        elif line in header.extra_lines:
            read_log.drop(line, "a further header row")
        if line <= header.line or line in header.extra_lines:
            continue
        for back in range(blanks, 0, -1) if width == 1 else ():  # The row was one empty cell.
            yield Row(line - back, {names[0]: ""}, None, place - back)
        blanks = 0
        fields: dict[str, object] = dict(zip_longest(names, cells[:width]))
        skipped, is_longer = None, len(cells) > width and not all(map(is_blank, cells[width:]))
        if is_longer:
            fields = dict(zip(_named(header.names + [""] * len(cells)), cells, strict=False))
        if isinstance(cells, Unusable):
            skipped = cells.reason
        elif limit and (is_longer or len(cells) > limit[0]):
            cause = f"the row has {len(cells)} cells and the header {width}. {limit[1]}"
            skipped = read_log.reject(line, "too many cells", cause)
        elif width > 1 and _repeats(keys, cells):
            skipped = read_log.drop(line, REPEATED_HEADER)
        yield Row(line, fields, skipped, place)


def _by_shape(rows: list[Cells], columns: Columns) -> Header:
    """The first of these rows, unless it is like the data below it."""
    (line, cells), below = rows[0], rows[1:]
    names = ["" if cell is None else str(cell) for cell in cells]
    above_numbers = [cells[place] for place in numeric_columns(len(cells), below)]
    like_reviews = [name for name in names if is_sentence(name) or _is_long_statement(name)]
    is_numbered = any(name.startswith("column") for name in map(str, columns.given.values()))
    if is_numbered or (above_numbers and all(map(is_number, above_numbers))):
        return Header(0, [""] * len(cells), NONE, {})
    ambiguity = None
    if like_reviews and not any(map(is_words, above_numbers)):
        place = names.index(like_reviews[0]) + 1
        ambiguity = (
            "this line may be the header, or a review. If it is the header, name the column of "
            f"reviews with --columns text=NAME. If not, use --columns 'text=column {place}'."
        )
    return Header(line, names, SHAPE, columns.find(names), ambiguity=ambiguity)


def _is_above_header(header: Header, below: list[Cells]) -> bool:
    """Whether the row only names groups of columns, in merged cells, and the next names each."""
    if not header.line or len(below) < 2 or _ANSWER_TYPES & set(map(str, below[0][1])):
        return False
    lower, width = below[0][1], len(below[0][1])
    has_gaps = _filled(header.names[1:]) < width - 1 and _filled(header.names) < _filled(lower)
    are_names = not any(is_number(cell) or is_sentence(cell) for cell in lower)
    above_numbers = [lower[place] for place in numeric_columns(width, below[1:])]
    is_named = "text" in Columns().find(map(str, lower))
    return has_gaps and are_names and (is_named or any(map(is_words, above_numbers)))


def _survey_lines(names: list[str], below: list[Cells]) -> Iterator[int]:
    """Qualtrics adds a row of questions and perhaps one of ids, and SurveyMonkey one of types."""
    keys = list(map(name_key, names))
    for index, (line, cells) in enumerate(below[:2]):
        texts = [str(cell).strip() for cell in cells if not is_blank(cell)]
        next_cells = below[index + 1][1] if index + 1 < len(below) else ()
        has_ids = any(str(cell).startswith('{"ImportId"') for cell in (*cells, *next_cells))
        has_types = "Open-Ended Response" in texts or (len(names) > 1 and {*texts} == {"Response"})
        numeric = numeric_columns(len(cells), below[index + 1 :])
        signs = sum(is_words(cells[place]) for place in numeric)
        if any(key and key == name_key(str(c)) for key, c in zip(keys, cells, strict=False)):
            signs += 1 + any(text.endswith("?") for text in texts)
        if any(re.fullmatch(r"[qv]\d+", key) for key in keys):  # Qualtrics numbers its columns.
            signs += 2 if any(map(_QUESTION.search, texts)) else 0
        has_questions = index == 0 and signs > 1 and not any(map(is_number, cells))
        if _repeats(keys, cells) or not (has_ids or has_types or has_questions):
            return
        yield line


def numeric_columns(width: int, rows: list[Cells]) -> list[int]:
    """The columns of numbers or dates. A survey's further header rows are passed over."""
    columns = ([c for c in _column(rows, place) if is_filled(c)] for place in range(width))
    return [
        place
        for place, values in enumerate(columns)
        if values and all(map(is_number, values[2:] or values[-1:]))
    ]


def _column(rows: list[Cells], place: int) -> list[object]:
    return [cells[place] for _, cells in rows if place < len(cells)]


def _has_prose(rows: list[Cells], names: list[str], name: str) -> bool:
    return not rows or any(map(is_prose, _column(rows, names.index(name))))


def _is_long_statement(name: str) -> bool:
    return is_prose(name) and len(name.split()) > 5 and "?" not in name and name[-1] != ":"


def _filled(cells: Sequence[object]) -> int:
    return sum(not is_blank(cell) for cell in cells)


def _is_title(cells: Sequence[object], width: int) -> bool:
    """Whether the row is too narrow for a table whose rows mostly fill `width` cells."""
    return 2 * _filled(cells) < width or (width > 1 and not _filled(cells[1:]))


def _repeats(keys: list[str], cells: Sequence[object]) -> bool:
    for key, cell in zip(keys, cells, strict=False):
        if key[:2] not in str(cell).casefold() and str(cell)[:2].isalnum():  # As in most rows.
            return False
    pairs = zip_longest(keys, cells[: len(keys)], fillvalue="")
    return all(len(text := str(cell)) < 500 and key == name_key(text) for key, cell in pairs)


def _named(names: list[str]) -> list[str]:
    return distinct(n if n.strip() else f"column {place}" for place, n in enumerate(names, start=1))


def _is_example(header: Header, cells: Sequence[object]) -> bool:
    if len(cells) != len(header.names) or not {"text", "aspect"} <= header.fields.keys():
        return False
    text, aspect = (cells[header.names.index(header.fields[f][0])] for f in ("text", "aspect"))
    return not is_blank(aspect) and str(aspect).strip().casefold() in str(text).casefold()
