"""JSON objects: one a line, in an array, or in an object that keys them by id."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TextIO

from absc.corpora.columns import distinct
from absc.corpora.formats.records import Row
from absc.corpora.formats.span_lists import lift_data
from absc.corpora.tally import Tally
from trees.io.textfile import MAX_LINE_CHARACTERS, MAX_NESTING, TextFile

START = re.compile(r'\[?\s*\{\s*"[^"\n]*"\s*:|\[\s*\]\s*$')
_FIRST_VALUE_IS_OBJECT = re.compile(r'\{\s*"[^"\n]*"\s*:\s*\{')
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"?|[\[\]{}]')
_SPACE = re.compile(r"[\s\ufeff]*")  # Joined files keep their byte-order marks.
_SURROGATE = re.compile("[\ud800-\udfff]")


def brackets(head: str) -> str:
    """What encloses the records of a file that starts with `head`: `[]`, `{}` or nothing."""
    if head.startswith("["):
        return "[]"
    with suppress(ValueError, RecursionError):
        first, _ = json.JSONDecoder().raw_decode(head)
        return "{}" if all(isinstance(value, dict) for value in first.values()) else ""
    return "{}" if _FIRST_VALUE_IS_OBJECT.match(head) else ""


def rows(file: TextFile, enclosing: str, tally: Tally) -> Iterator[Row]:
    """A record's id in an enclosing object becomes its field `key`."""
    with file.open() as stream:
        scanner = _Scanner(file, stream)
        while scanner.peek():
            if not enclosing:
                yield scanner.record()
                continue
            scanner.expect(enclosing[0])
            while scanner.peek() != enclosing[1]:
                if enclosing == "[]":
                    yield scanner.record()
                else:
                    key = scanner.value()
                    scanner.expect(":")
                    line, fields, _ = scanner.record()
                    yield Row(line, _object([("key", key), *fields.items()]))
                if scanner.peek() != enclosing[1]:
                    scanner.expect(",")
            scanner.expect(enclosing[1])


def _object(pairs: list[tuple[str, Any]]) -> dict[str, object]:
    # Half an emoji, as cut-off tweets hold, could not be written out again.
    values = (_SURROGATE.sub("\ufffd", v) if isinstance(v, str) else v for _, v in pairs)
    return dict(zip(distinct(name for name, _ in pairs), values, strict=True))


class _Scanner:
    """Gives `json` one record at a time, so that memory is flat and each record has its line."""

    # Data frames write NaN for an empty cell.
    _decoder = json.JSONDecoder(object_pairs_hook=_object, parse_constant=lambda _: None)

    def __init__(self, file: TextFile, stream: TextIO) -> None:
        self._file, self._stream = file, stream
        self._text, self._at, self._line = "", 0, 1

    def peek(self) -> str:
        """The next character that is not a space, with the longest legal record loaded."""
        while True:
            if len(self._text) - self._at <= MAX_LINE_CHARACTERS and (
                more := self._stream.read(2 * MAX_LINE_CHARACTERS)
            ):
                self._text, self._at = self._text[self._at :] + more, 0
            if (space := _SPACE.match(self._text, self._at)) and space[0]:
                self._advance(space.end())
            else:
                return self._text[self._at : self._at + 1]

    def expect(self, mark: str) -> None:
        if self.peek() != mark:
            raise self._file.error(self._line, f"this is not valid JSON (expected {mark!r}).")
        self._advance(self._at + 1)

    def record(self) -> Row:
        if self.peek() != "{":
            raise self._file.error(self._line, "this is not a JSON object.")
        return Row(self._line, lift_data(self.value()))

    def value(self) -> Any:
        self.peek()
        try:
            value, end = self._decoder.raw_decode(self._text, self._at)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "a number is too long")
            is_cut = cause.startswith("Unterminated") or isinstance(error, RecursionError)
            end = len(self._text) if is_cut else getattr(error, "pos", self._at)
            self._check_limits(end)
            self._advance(self._at + len(self._text[self._at : end].rstrip()))
            raise self._file.error(self._line, f"this is not valid JSON ({cause}).") from error
        self._check_limits(end)
        self._advance(end)
        return value

    def _advance(self, end: int) -> None:
        self._line += self._text.count("\n", self._at, end)
        self._at = end

    def _check_limits(self, end: int) -> None:
        source, depth = self._text[self._at : end], 0
        if source.count("[") + source.count("{") > MAX_NESTING:
            for token in _STRING_OR_BRACKET.findall(source):
                depth += (token in ("[", "{")) - (token in ("]", "}"))
                if depth > MAX_NESTING:
                    cause = f"the nesting is over the limit of {MAX_NESTING}."
                    raise self._file.error(self._line, cause)
        if len(source) > MAX_LINE_CHARACTERS:
            cause = f"the record is over the limit of {MAX_LINE_CHARACTERS:,} characters."
            raise self._file.error(self._line, cause)
