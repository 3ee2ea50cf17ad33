"""JSON objects: one a line, in an array, under a key, or in an object that keys them by id."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from typing import Any

from absc.data.cells import is_prose, is_words
from absc.data.columns import Columns, distinct
from absc.data.formats import span_lists
from absc.data.formats.grid import Row
from absc.data.read_log import ReadLog
from trees.errors import InputError, excerpt
from trees.io.textfile import MAX_LINE_CHARACTERS, MAX_NESTING, TextFile

START = re.compile(
    r'\[?\s*\{\s*"[^"\n]*"\s*:|\[\s*\]\s*$|\[\s*"(?:[^"\\]|\\.)*+"\s*(?:,\s*"|\]\s*$)'
)
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"?|[\[\]{}]')
_SPACE = re.compile(r"[\s\ufeff]*")  # Joined files keep their byte-order marks.
_SURROGATE = re.compile("[\ud800-\udfff]")
_SAMPLE = 20
_ANNOTATED = {"aspects", "annotations", "tokens", "quadruples"}
Keys = tuple[str, ...]


class Table:
    """A JSON file, with the place of its records.

    Attributes:
        keys: those that lead to the array of records, or None if there is no array.
        is_keyed: the records are an object's values, and each one's key becomes its field `key`.
    """

    def __init__(self, file: TextFile, columns: Columns) -> None:
        self._file, self._columns = file, columns
        self.keys: Keys | None = None
        self.is_keyed = False
        scanner = _Scanner(file, file.read())
        if scanner.peek() == "[":
            self.keys = ()
        else:
            with suppress(_Invalid):
                self._find_records(scanner.value(is_record=False), is_alone=not scanner.peek())
        is_whole = self.keys is not None or self.is_keyed
        self._by_line = not is_whole and any(map(_is_object, islice(file.lines(), _SAMPLE)))
        self.format = "JSON" if is_whole else "JSON Lines"

    def rows(self, read_log: ReadLog) -> Iterator[Row]:
        if not self._by_line:
            yield from self._records(_Scanner(self._file, self._file.read()))
            return
        for number, line in self._file.lines():
            try:
                yield from self._records(_Scanner(self._file, line, number))
            except _Invalid as error:
                yield Row(number, {}, read_log.reject(number, "invalid JSON", error.cause))

    def __str__(self) -> str:
        return self.format + (
            f", under the key {excerpt('.'.join(self.keys))}" if self.keys else ""
        )

    def _find_records(self, first: dict[str, Any], is_alone: bool) -> None:
        # The one object of a file is a page or a product, even if it has a text of its own.
        is_annotated = _ANNOTATED & {*first} or span_lists.find(first, None)
        is_wrapper = is_alone and not is_annotated and self._file.suffix != ".jsonl"
        inner = {k: v for k, v in first.items() if not isinstance(v, str)} if is_wrapper else first
        arrays = dict(self._arrays(inner, ()))
        named = [keys for keys, items in arrays.items() if any(map(self._is_record, items))]
        candidates = named or [
            keys for keys, items in arrays.items() if any(map(_has_prose, items))
        ]
        if len(candidates) > 1:
            names = " and ".join(excerpt(".".join(keys)) for keys in candidates[:2])
            raise InputError(
                f"{self._file.path} has texts under both {names}. Name the field of the reviews "
                "with --columns text=NAME, or save each array in a file of its own."
            )
        self.keys = candidates[0] if candidates else None
        self.is_keyed = not candidates and all(isinstance(v, dict) for v in first.values())

    def _arrays(self, value: object, keys: Keys) -> Iterator[tuple[Keys, list[Any]]]:
        """The first items of each array that is no part of a record."""
        if isinstance(value, list):
            yield keys, value[:_SAMPLE]
        elif isinstance(value, dict) and not self._is_record(value):
            for key, inner in value.items():
                if isinstance(inner, dict) or not span_lists.find({key: inner}, None):
                    yield from self._arrays(inner, (*keys, key))

    def _is_record(self, value: object) -> bool:
        if not isinstance(value, dict):
            return False
        texts = (value[name] for name in self._columns.find(value).get("text", []))
        is_annotated = bool({"aspects", "annotations", "quadruples"} & value.keys())
        return is_annotated or any(map(is_words, texts))

    def _records(self, scanner: "_Scanner") -> Iterator[Row]:
        while scanner.peek():
            if self.keys is not None:
                yield from _under(scanner, self.keys)
            elif self.is_keyed:
                for key in scanner.members("{}"):
                    line, fields, _ = scanner.record()
                    yield Row(line, _object([("key", key), *fields.items()]))
            else:
                yield scanner.record()


def _under(scanner: "_Scanner", keys: Keys) -> Iterator[Row]:
    """The records of the array that `keys` lead to. A bare string is a record with only a text."""
    for key in scanner.members("{}" if keys else "[]"):
        if not keys:
            if scanner.peek() == '"':
                yield Row(scanner.line, _object([("text", scanner.value())]))
            else:
                yield scanner.record()
        elif key == keys[0]:
            yield from _under(scanner, keys[1:])
        else:
            scanner.value(is_record=False)


def _has_prose(item: object) -> bool:
    return any(map(is_prose, item.values())) if isinstance(item, dict) else False


def _is_object(numbered: tuple[int, str]) -> bool:
    with suppress(ValueError, RecursionError):
        return numbered[1].startswith("{") and isinstance(json.loads(numbered[1]), dict)
    return False


def _object(pairs: list[tuple[str, Any]]) -> dict[str, object]:
    # Half an emoji, as cut-off tweets hold, could not be written out again.
    values = (_SURROGATE.sub("\ufffd", v) if isinstance(v, str) else v for _, v in pairs)
    return dict(zip(distinct(name for name, _ in pairs), values, strict=True))


class _Invalid(InputError):
    def __init__(self, file: TextFile, line: int, cause: str) -> None:
        super().__init__(str(file.error(line, cause)))
        self.cause = cause


class _Scanner:
    """Gives `json` one record at a time, so that each record has its line."""

    # Decimal keeps 1.10 as written. Data frames write NaN for an empty cell.
    _decoder = json.JSONDecoder(
        object_pairs_hook=_object, parse_float=Decimal, parse_constant=lambda _: None
    )

    def __init__(self, file: TextFile, text: str, line: int = 1) -> None:
        self._file, self._text, self._at, self.line = file, text, 0, line

    def peek(self) -> str:
        """The next character that is not a space."""
        if space := _SPACE.match(self._text, self._at):
            self._advance(space.end())
        return self._text[self._at : self._at + 1]

    def members(self, brackets: str) -> Iterator[str | None]:
        """Stop before each value of an object or array, with its key. The caller reads it."""
        self._expect(brackets[0])
        while self.peek() != brackets[1]:
            key = None
            if brackets == "{}":
                key = self.value()
                self._expect(":")
            yield key
            if self.peek() != brackets[1]:
                self._expect(",")
        self._expect(brackets[1])

    def record(self) -> Row:
        if self.peek() != "{":
            raise _Invalid(self._file, self.line, "this is not a JSON object.")
        return Row(self.line, span_lists.lift_data(self.value()))

    def value(self, is_record: bool = True) -> Any:
        self.peek()
        try:
            value, end = self._decoder.raw_decode(self._text, self._at)
        except RecursionError as error:
            raise self._too_deep() from error
        except (ValueError, ArithmeticError) as error:
            cause = getattr(error, "msg", "a number is too long")
            end = getattr(error, "pos", self._at)
            self._advance(self._at + len(self._text[self._at : end].rstrip()))
            raise _Invalid(self._file, self.line, f"this is not valid JSON ({cause}).") from error
        if is_record:
            self._check_limits(self._text[self._at : end])
        self._advance(end)
        return value

    def _expect(self, mark: str) -> None:
        if self.peek() != mark:
            raise _Invalid(self._file, self.line, f"this is not valid JSON (expected {mark!r}).")
        self._advance(self._at + 1)

    def _advance(self, end: int) -> None:
        self.line += self._text.count("\n", self._at, end)
        self._at = end

    def _check_limits(self, source: str) -> None:
        if len(source) > MAX_LINE_CHARACTERS:
            cause = f"the record is over the limit of {MAX_LINE_CHARACTERS:,} characters."
            raise self._file.error(self.line, cause)
        depth = 0
        if source.count("[") + source.count("{") > MAX_NESTING:
            for token in _STRING_OR_BRACKET.findall(source):
                depth += (token in ("[", "{")) - (token in ("]", "}"))
                if depth > MAX_NESTING:
                    raise self._too_deep()

    def _too_deep(self) -> InputError:
        return self._file.error(self.line, f"the nesting is over the limit of {MAX_NESTING}.")
