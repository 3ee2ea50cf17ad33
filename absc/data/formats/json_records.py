"""JSON objects: one a line, or one document, in whichever layout it holds its records."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from typing import Any

from absc.data.columns import Columns, distinct
from absc.data.formats import grid, nested
from absc.data.read_log import ReadLog
from trees.errors import InputError
from trees.io.textfile import MAX_NESTING, TextFile

START = re.compile(
    r'\[?\s*\{\s*"[^"\n]*"\s*:|\[\s*\]\s*$|\[\s*"(?:[^"\\]|\\.)*+"\s*(?:,\s*"|\]\s*$)'
)
_SPACE = re.compile(r"[\s\ufeff]*")  # Joined files keep their byte-order marks.
_SURROGATE = re.compile("[\ud800-\udfff]")
_SAMPLE = 20
_TOO_DEEP = f"the nesting is over the limit of {MAX_NESTING}."


class Table(nested.Table):
    """A JSON file's records. One that is not JSON Lines is held in memory, and numbers them.

    Attributes:
        is_keyed: the records are an object's values, and each one's key becomes its field `key`.
    """

    def __init__(self, file: TextFile, columns: Columns, read_log: ReadLog) -> None:
        self._file, self._held, self.is_keyed = file, None, False
        early = list(islice(_filled_lines(file), _SAMPLE))
        is_wrapped = early[0][1].lstrip().startswith("[") or not early[0][1].strip("{ \t")
        self.format = "JSON Lines"
        if is_wrapped or len(early) == 1 or not any(_is_object(line) for _, line in early):
            values = list(_values(file, file.read(), 1))
            self._held = [record for value in values for record in _records(value, columns)]
            self.is_keyed = _is_keyed(values[0], columns)
            if self._held[:1] != values[:1]:
                self.format = "JSON"
            read_log.place = "record"
        is_alone = self._held is not None and len(self._held) == 1 and file.suffix != ".jsonl"
        super().__init__(columns, read_log, is_alone)

    def records(self, read_log: ReadLog) -> Iterator[grid.Row]:
        if self._held is not None:
            for number, record in enumerate(self._held, start=1):
                yield _row(number, record, read_log)
            return
        for number, line in _filled_lines(self._file):
            try:
                values = list(_values(self._file, line, number))
            except _Invalid as error:
                yield grid.Row(number, {}, read_log.reject(number, "invalid JSON", error.cause))
            else:
                yield from (_row(number, value, read_log) for value in values)


class _Invalid(InputError):
    def __init__(self, file: TextFile, line: int, cause: str) -> None:
        super().__init__(str(file.error(line, cause)))
        self.cause = cause


def _filled_lines(file: TextFile) -> Iterator[tuple[int, str]]:
    """With no limit on their length, as a whole document may stand on one line."""
    with file.open() as lines:
        yield from ((n, line.rstrip()) for n, line in enumerate(lines, start=1) if line.strip())


def _row(number: int, record: object, read_log: ReadLog) -> grid.Row:
    if isinstance(record, dict):
        return grid.Row(number, record)
    return grid.Row(number, {}, read_log.reject(number, "no object", "this is not a JSON object."))


def _values(file: TextFile, text: str, line: int) -> Iterator[Any]:
    """The JSON values that follow each other in a text, which starts on that line of the file."""
    at = _after_space(text, 0)
    while at < len(text):
        try:
            value, end = _DECODER.raw_decode(text, at)
        except RecursionError as error:
            raise file.error(line, _TOO_DEEP) from error
        except (ValueError, ArithmeticError) as error:
            cause = f"this is not valid JSON ({getattr(error, 'msg', 'a number is too long')})."
            line += text[: getattr(error, "pos", at)].rstrip().count("\n")
            raise _Invalid(file, line, cause) from error
        if text.count("[", at, end) + text.count("{", at, end) > MAX_NESTING < _depth(value):
            raise file.error(line, _TOO_DEEP)
        yield value
        at = _after_space(text, end)


def _after_space(text: str, at: int) -> int:
    return space.end() if (space := _SPACE.match(text, at)) else at


def _depth(value: object) -> int:
    depth, level = 0, [value]
    while level := [each for each in level if isinstance(each, list | dict)]:
        level = [x for each in level for x in (each.values() if isinstance(each, dict) else each)]
        depth += 1
    return depth


def _records(document: Any, columns: Columns) -> list[Any]:
    """The records of an array, of one of pandas' layouts, or of an object that keys them by id."""
    match document:
        case list():
            return [_object([("text", x)]) if isinstance(x, str) else x for x in document]
        case {"columns": list(names), "data": [list(), *_] as rows}:
            return [_object(list(zip(map(str, names), row, strict=False))) for row in rows]
        case dict() if _is_keyed(document, columns):
            return [_object([("key", key), *fields.items()]) for key, fields in document.items()]
        case dict() if _is_by_column(document, columns):
            cells = {
                name: column if isinstance(column, dict) else dict(enumerate(column))
                for name, column in document.items()
            }
            index = dict.fromkeys(key for column in cells.values() for key in column)
            return [{name: column.get(key) for name, column in cells.items()} for key in index]
    return [document]


def _is_by_column(document: dict[str, Any], columns: Columns) -> bool:
    """Whether each value is a column, as a list or with the rows' index as its keys."""
    values = list(document.values())
    if values and all(isinstance(value, list) for value in values):
        is_flat = not any(isinstance(cell, dict) for value in values for cell in value[:_SAMPLE])
        return is_flat and len(set(map(len, values))) == 1
    if not values or not all(isinstance(value, dict) and value for value in values):
        return False
    is_named = "text" in columns.find(document) and "text" not in columns.find(values[0])
    return is_named or all(key.isdecimal() for value in values for key in value)


def _is_keyed(document: object, columns: Columns) -> bool:
    """One object alone under a key, as Apple's `feed`, wraps the records and is none itself."""
    if not isinstance(document, dict) or not all(isinstance(v, dict) for v in document.values()):
        return False
    shared = set.intersection(*map(set, document.values())) if document else set()
    is_alike = bool(shared) and (len(document) > 1 or "text" in columns.find(shared))
    return is_alike and not _is_by_column(document, columns)


def _is_object(line: str) -> bool:
    with suppress(ValueError, RecursionError):
        return line.startswith("{") and isinstance(json.loads(line), dict)
    return False


def _object(pairs: list[tuple[str, Any]]) -> dict[str, object]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        fields = dict(zip(distinct(n for n, _ in pairs), (v for _, v in pairs), strict=True))
    for name, value in fields.items():
        # Half an emoji, as cut-off tweets hold, could not be written out again.
        if isinstance(value, str) and not value.isascii():
            fields[name] = _SURROGATE.sub("\ufffd", value)
    return fields


def _number(written: str) -> float | Decimal:
    """A Decimal keeps 1.10 as it was written."""
    return number if repr(number := float(written)) == written else Decimal(written)


# Data frames write NaN for an empty cell.
_DECODER = json.JSONDecoder(
    object_pairs_hook=_object, parse_float=_number, parse_constant=lambda _: None
)
