"""A table of opinions, as `absc predict` writes it or as a user has labelled it."""

import codecs
import json
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TextIO

from absc.data.cells import is_blank
from absc.data.columns import Columns, name_key
from absc.data.detection import WORKBOOKS
from absc.data.formats import delimited, json_records
from absc.data.formats.grid import Row
from absc.data.labels import whole_number
from absc.data.read_log import ReadLog
from absc.inference.rows import NO_ASPECT
from absc.output.escaping import from_spreadsheet
from trees.errors import InputError, excerpt
from trees.io.textfile import TextFile, first_bytes
from trees.text.cleaning import clean
from trees.tree import Span

NEGATIVE, POSITIVE, NEUTRAL = SENTIMENTS = ("negative", "positive", "neutral")
_OF_OPINION = ("aspect", "label", "opinion", "opinion_spans", "category", "topic", "start", "end")
_JSON_START = '{"aspect": '
_COLUMNS = Columns()
_NEGATIVE = re.compile(r"\bnegative\b|^(?:neg|bad)$")
_POSITIVE = re.compile(r"\bpositive\b|^(?:pos|good)$")


class Marks(NamedTuple):
    """Where an opinion's aspect and words stand in its review."""

    aspect: Span | None
    opinion: list[Span]


class Fields:
    """Reads a row's fields, whatever the letter case of its table's header.

    Args:
        columns: the table's. Where two could hold a field, the first is absc's own.

    Attributes:
        predicted: the columns that `absc predict` fills for each opinion, if it wrote the table.
    """

    def __init__(self, columns: Iterable[str]) -> None:
        columns = list(columns)
        self._names = {name_key(name): name for name in reversed(columns)}
        self._names |= {name_key(field): names[0] for field, names in _find(columns).items()}
        self.predicted: list[str] = []
        if self.has("line") and self.has("skipped"):
            before_users = columns[: columns.index(self.name("skipped"))]
            of_opinion = (self.name(field) for field in _OF_OPINION if self.has(field))
            self.predicted = [name for name in of_opinion if name in before_users]
            if self.has("opinion") and self.name("opinion") not in self.predicted:
                del self._names["opinion"]  # The run has no opinion words, so this is the user's.
        self._telling = [n for n in columns if _find([n.removeprefix("input_")]).keys() - {"text"}]

    def has(self, field: str) -> bool:
        return name_key(field) in self._names

    def name(self, field: str) -> str:
        """The column that holds a field."""
        return self._names[name_key(field)]

    def get(self, row: Mapping[str, object], field: str) -> object:
        return row.get(name) if (name := self._names.get(name_key(field))) else None

    def text(self, row: Mapping[str, object], field: str) -> str:
        cell = self.get(row, field)
        return "" if is_blank(cell) else str(cell)

    def aspect(self, row: Mapping[str, object]) -> str:
        aspect = self.text(row, "aspect")
        return "" if aspect == "NULL" else aspect

    def reason_to_skip(self, row: Mapping[str, object]) -> str:
        """Why the row counts for nothing, if so. A text that holds no opinion does count."""
        if self.text(row, "label"):
            return ""
        if reason := self.text(row, "skipped"):
            return "" if reason == NO_ASPECT else reason
        if self.aspect(row) or self.text(row, "opinion"):
            return "no label"
        return "" if self.text(row, "text") else "no text"

    def opinion_key(self, row: Mapping[str, object]) -> tuple[str, ...]:
        """The cells that tell a row from the other rows of its review."""
        return tuple(str(row.get(name)) for name in self._telling)

    def confidence(self, row: Mapping[str, object]) -> float:
        """The probability of the row's label, or 1 if the table has none."""
        label, probabilities = self.text(row, "label"), row.get("probabilities")
        cell = probabilities.get(label) if isinstance(probabilities, dict) else None
        with suppress(ValueError):
            return float(str(row.get(f"p({label})", cell)).replace(",", "."))
        return 1

    def marks(self, row: Mapping[str, object], text: str) -> Marks:
        """Offsets count only if they hold the row's words, as a user may have edited either."""
        start, end = (whole_number(self.text(row, field)) for field in ("start", "end"))
        listed, spans = self.get(row, "opinion_spans"), []
        with suppress(ValueError, TypeError, RecursionError):
            pairs = json.loads(listed) if isinstance(listed, str) else listed
            spans = [(int(first), int(last)) for first, last in pairs]  # type: ignore[union-attr]
        words = self.text(row, "opinion")
        if not _hold(text, spans, words):
            spans = [span for part in words.split("; ") for span in _search(text, part)]
        aspect = [] if start is None or end is None else [(start, end)]
        if not _hold(text, aspect, self.aspect(row)):
            aspect = _search(text, self.aspect(row))
        return Marks(aspect[0] if aspect else None, spans)


def _find(names: list[str]) -> dict[str, list[str]]:
    return _COLUMNS.find(names) | _COLUMNS.find_layers(names)


def sentiment(label: str) -> str:
    """Which of `SENTIMENTS` a label is. One that neither praises nor complains is neutral."""
    name = unicodedata.normalize("NFKC", label).strip().casefold().replace("_", " ")
    return NEGATIVE if _NEGATIVE.search(name) else POSITIVE if _POSITIVE.search(name) else NEUTRAL


def require_sentiments(labels: Collection[str]) -> list[str]:
    """Refuse labels such as 1 and 2, of which none is a sentiment.

    Returns:
        The labels that count as neutral only because they are unknown.
    """
    unknown = [name for name in labels if sentiment(name) == NEUTRAL and "neu" not in name.lower()]
    if unknown and len(unknown) == len(labels):
        raise InputError(
            f"The labels are {excerpt(', '.join(sorted(labels)))}, so complaints cannot be told "
            "from praise. A summary needs labels named negative and positive."
        )
    return unknown


def read_predictions(read_log: ReadLog) -> tuple[list[str], Iterator[Row]]:
    """The columns and the rows of the file of `read_log`, in any format that absc writes."""
    path, rows = read_log.path, _rows(read_log)
    rows = (row for row in rows if not row.skipped)
    if (first := next(rows, None)) is None:
        raise InputError(f"{path} has no rows.")
    fields = Fields(first.fields)
    for field in ("text", "aspect", "label"):
        if not fields.has(field):
            raise InputError(
                f"{path} has no column named {field}, so it holds no predictions. For raw "
                f"reviews, run `absc predict {path.name} --report report.html`."
            )
    return list(first.fields), chain([first], rows)


class _Utf8File(TextFile):
    """A file that declares its encoding, so that it is streamed however large it is."""

    def __init__(self, path: Path) -> None:
        self.path, self.suffix, self.encoding = path, path.suffix.lower(), "utf-8-sig"

    def open(self, keep_ends: bool = False) -> TextIO:
        return self.path.open(encoding=self.encoding, newline="" if keep_ends else None)


def _rows(read_log: ReadLog) -> Iterator[Row]:
    path = read_log.path
    if _starts_as_written(path):
        try:
            yield from _text_rows(_Utf8File(path), read_log)
        except UnicodeDecodeError as error:
            raise InputError(f"{path} starts as UTF-8, but has a byte that is not.") from error
    elif (magic := first_bytes(path)) in WORKBOOKS:
        from absc.data.formats import workbook

        yield from workbook.Table(path, Columns(), read_once=True).rows(read_log)
    elif magic == b"PAR1":
        from absc.data.formats import parquet

        yield from parquet.rows(path, read_log)
    else:
        yield from _text_rows(TextFile(path), read_log)


def _starts_as_written(path: Path) -> bool:
    """Whether a file starts as absc's text tables do, which repeat a review for each opinion."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(16).startswith((codecs.BOM_UTF8 + b"line", _JSON_START.encode()))


def _text_rows(file: TextFile, read_log: ReadLog) -> Iterator[Row]:
    if not (head := file.read(2**16).lstrip("\ufeff").lstrip()):
        raise InputError(f"{file.path} is empty.")
    if head.startswith(_JSON_START):
        yield from _json_lines(file, read_log)
    elif json_records.START.match(head) or file.suffix in (".json", ".jsonl"):
        yield from json_records.Table(file, Columns()).rows(read_log)
    else:
        for row in delimited.find_table(file, Columns()).rows(read_log):
            yield row._replace(fields={k: from_spreadsheet(v) for k, v in row.fields.items()})


def _json_lines(file: TextFile, read_log: ReadLog) -> Iterator[Row]:
    with file.open() as lines:
        for number, line in enumerate(lines, start=1):
            try:
                if line.strip():
                    yield Row(number, {**json.loads(line, parse_float=Decimal)})
            except (ValueError, TypeError, RecursionError):
                read_log.reject(number, "invalid JSON", "this line is not one JSON object.")


def _hold(text: str, spans: list[Span], words: str) -> bool:
    """Whether these parts of the text are the words, however those were split."""
    if not all(0 <= start < end <= len(text) for start, end in spans):
        return False
    held = ";".join(clean(text[start:end]) for start, end in spans)
    return held.replace(" ", "").casefold() == clean(words).replace(" ", "").casefold()


def _search(text: str, words: str) -> list[Span]:
    """The first place of these whole words, if the text has them."""
    pattern = r"\s*".join(map(re.escape, words.split()))
    found = pattern and re.search(rf"(?<!\w){pattern}(?!\w)", text, re.IGNORECASE)
    return [found.span()] if found else []
