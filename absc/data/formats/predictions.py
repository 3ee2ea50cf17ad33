"""A table of opinions, as `absc predict` writes it or as a user has corrected or labelled it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pydantic_core import from_json

from absc.data.cells import is_blank
from absc.data.columns import ALL_NAMES, Columns, distinct, name_key
from absc.data.formats import grid
from absc.data.formats.raw_reviews import NO_TEXT
from absc.data.labels import whole_number
from absc.data.numbering import ReviewNumbers
from absc.data.read_log import ReadLog
from absc.document import Document, Opinion
from absc.output.escaping import from_spreadsheet
from absc.output.tables import Rows
from absc.output.workbook import rejoined
from trees.errors import InputError
from trees.text.cleaning import clean
from trees.tree import Span

NO_ASPECT = "no aspect"  # In `skipped`, for a text that was read and gave no opinion.
NUMBER, TOTAL = "review_number", "reviews_in_file"
_ALWAYS = {"line", "text", "aspect", "label", "skipped"}
_GROUPS = ("topic", "theme")
_OF_OPINION = (
    *_GROUPS,
    "aspect",
    "label",
    "opinion",
    "opinion_spans",
    "category",
    "start",
    "end",
    "confidence",
)
OF_REVIEW = ("text", "line", "row", "column", "context", "skipped", NUMBER, TOTAL)
_ADDED_BY_HAND = 10**9  # Rows with no number, among numbered ones, count on from here.


def fits(names: Iterable[str]) -> bool:
    """Whether these are the columns of a table that `absc predict` wrote."""
    return set(map(name_key, names)) >= _ALWAYS


def restored(table: grid.Table, read_log: ReadLog) -> Iterator[grid.Row]:
    """The rows of such a table, with the text that their offsets count.

    A long text is written only in the first of its rows, which sorting may have moved.
    """
    latest: dict[tuple[str, ...], object] = {}
    every: dict[tuple[str, ...], object] | None = None
    for row in _as_written(table, read_log):
        fields = row.fields
        if not is_blank(text := fields.get("text")):
            latest = {_place(fields): text}
        elif not is_blank(fields.get("line")) and not is_blank(fields.get("label")):
            if (place := _place(fields)) not in latest and every is None:
                every = _texts(_as_written(table, read_log.uncounted()))
            fields["text"] = latest.get(place) or (every or {}).get(place)
        yield row


def _as_written(table: grid.Table, read_log: ReadLog) -> Iterator[grid.Row]:
    """A CSV escapes what could run as a formula, and a workbook splits what fits no cell."""
    for row in table.rows(read_log):
        if table.format in ("CSV", "TSV"):
            for name, cell in row.fields.items():
                if cell and isinstance(cell, str) and (cell[0] == "'" or "\\" in cell):
                    row.fields[name] = from_spreadsheet(cell)
        elif table.format == "Excel" and len(row.fields) > (width := len(table.header.names)):
            cells = rejoined(list(row.fields.values()), width)
            row = row._replace(fields=dict(zip(row.fields, cells, strict=False)))
        yield row


def _place(fields: Mapping[str, object]) -> tuple[str, ...]:
    return str(fields.get("line")), str(fields.get(NUMBER)), str(fields.get("column"))


def _texts(rows: Iterable[grid.Row]) -> dict[tuple[str, ...], object]:
    return {_place(r.fields): r.fields["text"] for r in rows if not is_blank(r.fields.get("text"))}


class OpinionTable:
    """The reader of a table of opinions. Each row gives a document, whose `fields` are the row.

    Attributes:
        columns: those of its first row.
        names: the column of each field that it has, whatever the letter case of the header.
        predicted: the columns that `absc predict` fills for each opinion, if it wrote the table.
        total: the reviews of the file that was predicted, once a pass is over, if the table says.
    """

    def __init__(self, table: grid.Table, read_log: ReadLog) -> None:
        self._table, self.read_log, self.total = table, read_log, 0
        rows = (row for row in table.rows(read_log.uncounted()) if not row.skipped)
        if (first := next(rows, None)) is None:
            raise InputError(f"{read_log.path} has no rows.")
        self.columns = list(first.fields)[: len(table.header.names) or None]
        self._seen = dict.fromkeys(self.columns)  # JSON's records may differ.
        self._is_ours, self._has_warned = fits(self.columns), False
        self.names = _field_names(self.columns, self._is_ours)
        own = (self.names.get(field) for field in _OF_OPINION if self._is_ours)
        self.predicted = list(filter(None, own))
        # With given aspects, the user's own columns may be all that tells two rows apart.
        given = (name for name in self.columns if _fields_of([name.removeprefix("input_")]))
        self._telling = [name for name in given if name != self.names.get("text")]
        for field in ("text", "aspect", "label"):
            if field not in self.names:
                raise InputError(
                    f"{read_log.path} has no column named {field}, so it holds no predictions. For "
                    f"raw reviews, run `absc predict {read_log.path.name} --report report.html`."
                )

    def documents(self) -> Iterator[Document]:
        """A document for each row. Its `line` is in this table, and its `row` in the reviews'."""
        self.read_log.counts.clear()
        numbers, guesses = _WrittenNumbers(), ReviewNumbers()
        rows = restored(self._table, self.read_log) if self._is_ours else None
        with self.read_log.reading():
            for line, row, skipped, place in rows or self._table.rows(self.read_log):
                if skipped:
                    numbers.part += skipped == grid.REPEATED_HEADER
                    continue
                if not row.keys() <= self._seen.keys():
                    self._seen |= dict.fromkeys(row)
                cells = {f: c for f, name in self.names.items() if not is_blank(c := row.get(name))}
                text, opinion = str(cells.get("text", "")), self._opinion(cells, row)
                if self._is_ours:
                    place = _integer(cells.get("row") or cells.get("line")) or 0
                if written := _integer(cells.get(NUMBER)):
                    number = numbers.of(written, cells)
                else:
                    number = guesses.of(text, *self._guess(row, cells, place))
                    number += _ADDED_BY_HAND * (NUMBER in self.names)
                yield Document(
                    text,
                    (opinion,) if opinion else (),
                    row,
                    line,
                    None if opinion else _reason_to_skip(cells),
                    number=number,
                    row=place,
                    column=str(cells["column"]) if "column" in cells else None,
                )
        self.total = sum(numbers.totals.values())
        if not self._has_warned:
            self.read_log.warn()
        self._has_warned = True

    def table(self, suffix: str, grouped: Iterable[Document] | None) -> tuple[list[str], Rows]:
        """The columns and rows again, for any format. `grouped` are `documents` with topics."""
        columns, renamed = list(self._seen), {}
        for field in (field for field in _GROUPS if field not in self.names):
            if field in columns:  # It is the user's own.
                renamed[new := distinct([*columns, f"input_{field}"])[-1]] = field
                columns[columns.index(field)] = new
            columns.insert(columns.index(self.names["label"]), field)
        rows = (
            {**d.fields, **{new: d.fields.get(old) for new, old in renamed.items()}}
            | {
                self.names.get(f, f): getattr(d.opinions[0], f) if d.opinions else None
                for f in _GROUPS
            }
            for d in grouped or self.documents()
        )
        return columns, rows

    def _guess(
        self, row: Mapping[str, object], cells: Mapping[str, object], line: int
    ) -> tuple[tuple[str, ...], int | None, int]:
        """The arguments of `ReviewNumbers.of`. Without offsets, an aspect may stand twice."""
        words, places = str(cells.get("aspect") or cells.get("opinion") or "").casefold(), 1
        if words and "start" not in cells:
            places = max(str(cells.get("text")).casefold().count(words), 1)
        opinion = tuple(map(str, map(row.get, self._telling)))
        return opinion, line if self._is_ours and "context" in self.names else None, places

    def _opinion(self, cells: Mapping[str, Any], row: Mapping[str, object]) -> Opinion | None:
        """Offsets count only if they hold the row's words, as a user may have edited either."""
        if "label" not in cells:
            return None
        text, label = str(cells.get("text", "")), str(cells["label"])
        aspect, words = str(cells.get("aspect", "")), str(cells.get("opinion", ""))
        aspect = "" if aspect == "NULL" else aspect
        start, end = _integer(cells.get("start")), _integer(cells.get("end"))
        places = [] if start is None or end is None else [(start, end)]
        if not _hold(text, places, aspect):
            places = _search(text, aspect)
        if not _hold(text, spans := _spans(cells.get("opinion_spans")), words):
            spans = [span for part in words.split("; ") for span in _search(text, part)]
        by_label = row.get("probabilities")
        cell = by_label.get(label) if isinstance(by_label, dict) else row.get(f"p({label})")
        start, end = places[0] if places else (None, None)
        return Opinion(
            start,
            end,
            label,
            opinion_spans=tuple(spans),
            aspect=aspect,
            opinion=words,
            probabilities={label: _probability(cell)},
            confidence=_probability(cells.get("confidence")) if self._is_ours else None,
            topic=" ".join(str(cells.get("topic", "")).split()) or None,
            theme=" ".join(str(cells.get("theme", "")).split()) or None,
        )


class _WrittenNumbers:
    """`review_number`, counted on where it starts again because tables were joined.

    Attributes:
        part: how many tables came before, going by repeats of the header.
        totals: the reviews of each file that was predicted.
    """

    def __init__(self) -> None:
        self.part, self.totals = 0, dict[object, int]()
        self._offsets: dict[object, int] = {}
        self._texts: dict[object, tuple[int, ...]] = {}
        self._latest: tuple[object, int] = None, 0

    def of(self, number: int, cells: Mapping[str, object]) -> int:
        """Rows with one number are one review, unless they stand apart and differ in their text."""
        total = _integer(cells.get(TOTAL)) or 0
        if (review := (self.part, total, number)) != self._latest[0]:
            key, text = hash((review, cells.get("column"))), hash(str(cells.get("text")))
            if text not in (texts := self._texts.get(key, ())):
                texts = self._texts[key] = (*texts, text)
            if (file := (self.part, total, texts.index(text))) not in self.totals:
                self._offsets[file] = sum(self.totals.values())
            self.totals[file] = max(self.totals.get(file, 0), total, number)
            self._latest = review, self._offsets[file] + number
        return self._latest[1]


def _field_names(columns: list[str], is_ours: bool) -> dict[str, str]:
    """In absc's table, a column after `skipped` is the user's, whatever its name."""
    by_key = {name_key(name): name for name in reversed(columns)}
    names = {f: by_key[name_key(f)] for f in (*_OF_OPINION, *OF_REVIEW) if name_key(f) in by_key}
    if not is_ours:
        return names | {field: found[0] for field, found in _fields_of(columns).items()}
    own = columns[: columns.index(names["skipped"]) + 1]
    return {f: name for f, name in names.items() if name in own or f in (*_ALWAYS, NUMBER, TOTAL)}


def _fields_of(names: list[str]) -> dict[str, list[str]]:
    return Columns().find(names, ALL_NAMES)


def _reason_to_skip(cells: Mapping[str, object]) -> str | None:
    """Why a row with no label counts for nothing, if so. A text that holds no opinion counts."""
    if "skipped" in cells:
        return None if cells["skipped"] == NO_ASPECT else str(cells["skipped"])
    if cells.get("aspect", "NULL") != "NULL" or "opinion" in cells:
        return "no label"
    return None if "text" in cells else NO_TEXT


def _integer(cell: object) -> int | None:
    if isinstance(cell, str) and cell.isascii() and cell.isdigit() and len(cell) < 10:
        return int(cell)
    return None if cell is None else whole_number(str(cell))


def _probability(cell: object) -> float:
    """A label that a person gave has none, and counts as certain."""
    try:
        return 1 if cell is None else float(str(cell).replace(",", "."))
    except ValueError:
        return 1


def _spans(cell: Any) -> list[Span]:
    try:
        pairs = from_json(cell) if isinstance(cell, str) else cell
        return [(int(start), int(end)) for start, end in pairs]
    except (ValueError, TypeError, OverflowError):
        return []


def _hold(text: str, spans: list[Span], words: str) -> bool:
    """Whether these parts of the text are the words, however those were split."""
    for start, end in spans:
        if not 0 <= start < end <= len(text):
            return False
    held = "; ".join([text[start:end] for start, end in spans])
    return held == words or _letters(held) == _letters(words)


def _letters(text: str) -> str:
    return clean(text).replace(" ", "").casefold()


def _search(text: str, words: str) -> list[Span]:
    """The first place of these whole words, if the text has them."""
    pattern = r"\s*".join(map(re.escape, words.split()))
    found = pattern and re.search(rf"(?<!\w){pattern}(?!\w)", text, re.IGNORECASE)
    return [found.span()] if found else []
