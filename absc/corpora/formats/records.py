"""Rows of named fields to documents: what tables, workbooks, Parquet and JSON share."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from absc.corpora.columns import Columns, name_key
from absc.corpora.document import Aspect, Document
from absc.corpora.formats import inline, span_lists
from absc.corpora.formats.three_line import MARKER
from absc.corpora.labels import NO_VALUE, as_written, whole_number
from absc.corpora.placing import AspectError, checked, place, widened
from absc.corpora.repeats import merge_repeats
from absc.corpora.tally import Tally
from absc.corpora.words import clean
from trees.errors import InputError, excerpt
from trees.io.textfile import MAX_LINE_CHARACTERS
from trees.tree import Span

_SAMPLE_ROWS = 100
_SUSPECTS = {
    "no aspect": ["aspect"],
    "aspect not found": ["aspect"],
    "bad offsets": ["start", "end"],
}


class Row(NamedTuple):
    line: int
    fields: dict[str, object]
    skipped: str | None = None


Rows = Callable[[Tally], Iterator[Row]]


class Records:
    """The first rows settle what kind of file it is, and whether `from` and `to` are offsets.

    With `trust_offsets`, they count even where the term disagrees, as in SemEval's XML.
    """

    def __init__(
        self, rows: Rows, columns: Columns, tally: Tally, trust_offsets: bool = False
    ) -> None:
        self._rows, self._columns, self._trust_offsets = rows, columns, trust_offsets
        self._tally = Tally(tally.path, skip_invalid=True)  # The sample is not counted.
        self._unrelated: set[str] = set()
        sample = [row for row in islice(rows(self._tally), _SAMPLE_ROWS) if not row.skipped]
        self._first_line = sample[0].line if sample else 1
        self._names = list(dict.fromkeys(name for row in sample for name in row.fields))
        found = columns.find(self._names)
        for field in ["text", *(field for field, name in columns.given.items() if name)]:
            if sample and field not in found:
                raise tally.error(self._first_line, columns.complaint(field, self._names))
        self._find_unrelated(sample, found)
        self._has_lists = any(self._spans(row) for row in sample)
        self.names_aspects = not sample or self._has_lists or any(map(self._names_aspect, sample))
        self._tally = tally

    def no_aspects(self) -> InputError:
        cause = self._columns.complaint("aspect", self._names)
        if self._unrelated:
            names = excerpt(", ".join(sorted(self._unrelated)))
            cause += f" {names} are not the offsets of whole words, counted from 0."
        return self._tally.error(self._first_line, cause)

    def read(self) -> Iterator[Document]:
        for name in sorted(self._unrelated):
            self._tally.note(self._first_line, f"column ignored: {excerpt(name)} holds no offsets")
        has_placed = False
        for line, fields, skipped in self._rows(self._tally):
            document = Document("", (), fields, line, skipped)
            try:
                cells = self._cells(line, fields)
                document = replace(document, text=_as_text(cells.get("text")))
                document = document if skipped else self._with_aspects(document, cells)
            except AspectError as error:
                cause = str(error) + ("" if has_placed else self._doubt(error.kind, fields))
                reason = skipped or self._tally.reject(line, error.kind, cause)
                document = replace(document, skipped=reason)
            has_placed = has_placed or bool(document.aspects)
            yield document

    def _doubt(self, kind: str, fields: Mapping[str, object]) -> str:
        """If even the first row fails, a column with a usual name may hold something else."""
        found = self._columns.find(name for name in fields if name not in self._unrelated)
        suspects = [f for f in _SUSPECTS.get(kind, ()) if f in found.keys() - self._columns.given]
        if not suspects:
            return ""
        names = " and ".join(excerpt(found[field][0]) for field in suspects)
        option = ",".join(f"{field}=null" for field in suspects)
        setting = option.replace("=", ":")
        return f" To ignore {names}, use --columns {option} or 'data.columns={{{setting}}}'."

    def _cells(self, line: int, fields: Mapping[str, object]) -> dict[str, object]:
        """Each field's one value, with a note of each rival column that is passed over."""
        cells = {}
        related = (name for name in fields if name not in self._unrelated)
        for field, (first, *others) in self._columns.find(related).items():
            for other in others:
                chosen, ignored = excerpt(first.strip()), excerpt(other.strip())
                if name_key(first) == name_key(other):
                    raise self._tally.error(line, f"two columns are named {chosen}.")
                if fields[other]:
                    event = f"column ignored: {ignored}, as {chosen} holds the {field}"
                    self._tally.note_once(line, event)
            cells[field] = value = fields[first]
            if isinstance(value, str) and len(value) > MAX_LINE_CHARACTERS:
                limit = f"{MAX_LINE_CHARACTERS:,} characters"
                raise self._tally.error(line, f"the {field} is over the limit of {limit}.")
        return cells

    def _names_aspect(self, row: Row) -> bool:
        cells = self._cells(row.line, row.fields)
        has_offsets = _is_set(cells, "start") and _is_set(cells, "end")
        return "aspect" in cells or has_offsets or inline.has_tags(str(cells.get("text")))

    def _spans(self, row: Row) -> list[object]:
        return span_lists.find(row.fields, self._cells(row.line, row.fields).get("label"))

    def _find_unrelated(self, sample: list[Row], found: Mapping[str, list[str]]) -> None:
        """`Start` can hold a time, and `from` a customer's name or number."""
        guessed = {f: found.get(f, []) for f in ("start", "end") if f not in self._columns.given}
        for name in (name for names in guessed.values() for name in names):
            values = [clean(str(row.fields[name])) for row in sample if _is_set(row.fields, name)]
            if values and all(whole_number(value) is None for value in values):
                self._unrelated.add(name)
        hits = misses = 0
        for row in sample:
            cells = self._cells(row.line, row.fields)
            is_null = cells.get("aspect") == "NULL"
            if not is_null and (_is_set(cells, "start") or _is_set(cells, "end")):
                try:
                    text = inline.untag(_as_text(cells.get("text"))).text
                    place(text, _as_text(cells.get("aspect")), *_positions(cells))
                    hits += 1
                except AspectError:
                    misses += 1
        if misses > (max(hits, 2) if hits else 1):  # Fewer are likely mistakes, to be reported.
            self._unrelated.update(*guessed.values())

    def _with_aspects(self, document: Document, cells: Mapping[str, object]) -> Document:
        text, line = document.text, document.line
        tagged = inline.untag(text)
        if not self.names_aspects and not tagged.spans:
            skipped = None if clean(text) else self._tally.drop(line, "no text")
            return replace(document, skipped=skipped)
        if "text" not in cells:
            raise AspectError("a missing field", "no field holds the text.")
        if tagged.spans:
            given = [_as_text(cells.get(field)) for field in ("aspect", "label")]
            return replace(document, text=tagged.text, aspects=tagged.aspects(line, *given))
        if self._has_lists and not _has_aspect(cells):
            spans = span_lists.find(document.fields, cells.get("label"))
            aspects = [self._aspect(line, text, span) for span in span_lists.cells(spans)]
            merged = merge_repeats(self._tally, (aspect for aspect in aspects if aspect))
            return replace(document, aspects=merged)
        if not _has_aspect(cells):
            raise AspectError("a missing field", "no field holds the aspect.")
        if MARKER in text:
            text, cells = self._fill_marker(line, text, cells)
        aspect = self._aspect(line, text, cells)
        return replace(document, text=text, aspects=(aspect,) if aspect else ())

    def _fill_marker(
        self, line: int, text: str, cells: Mapping[str, object]
    ) -> tuple[str, Mapping[str, object]]:
        """The marker stands for the aspect only if the aspect is not in the text."""
        term = _as_text(cells.get("aspect"))
        try:
            start, end = place(text, term, *_positions(cells)).span
        except AspectError as error:
            if error.kind != "aspect not found":
                raise
            marked = {"aspect": term, "label": cells.get("label"), "start": text.index(MARKER)}
            return text.replace(MARKER, term.strip()), marked
        if text[start:end] != MARKER:
            self._tally.note(
                line, f"kept with {MARKER} as ordinary text, as the aspect is there too"
            )
        return text, cells

    def _aspect(self, line: int, text: str, cells: Mapping[str, object]) -> Aspect | None:
        term = _as_text(cells.get("aspect"))
        if span := self._span(line, text, term, *_positions(cells)):
            return Aspect(*span, as_written(_as_text(cells.get("label"))), line)
        self._tally.drop(line, "NULL target")
        return None

    def _span(
        self, line: int, text: str, term: str, start: int | None, end: int | None, nth: int | None
    ) -> Span | None:
        if term.strip() == "NULL" and "NULL" not in text:
            return None
        try:
            span, habit = place(text, term, start, end, nth)
        except AspectError:
            if term.strip().casefold() == "null":
                return None
            if start is None or end is None or not text:
                raise
            if self._trust_offsets:
                span, habit = widened(text, (start, end)), "hold other text than the term"
            elif self._has_lists and not term and max(text) <= "\uffff":
                # A labelling tool records what was selected, and only an emoji makes it miscount.
                span, habit = checked(text, (start, end)), "cut a word"
            else:
                raise
        if habit:
            self._tally.note(line, f"kept by their offsets, which {habit}")
        return span


def _has_aspect(cells: Mapping[str, object]) -> bool:
    """Both offsets can stand in for the aspect's words."""
    return "aspect" in cells or {"start", "end"} <= cells.keys()


def _is_set(cells: Mapping[str, object], name: str) -> bool:
    return not NO_VALUE.fullmatch(clean(str(cells.get(name, "")))) and cells[name] is not None


def _as_text(value: object) -> str:
    if isinstance(value, list | dict):
        message = f"{excerpt(str(value))} must be one value. Give each aspect a row of its own."
        raise AspectError("a list in place of one value", message)
    return "" if value is None or value != value else str(value)  # NaN is an empty cell.


def _positions(cells: Mapping[str, object]) -> tuple[int | None, int | None, int | None]:
    return _integer(cells, "start"), _integer(cells, "end"), _integer(cells, "ordinal")


def _integer(cells: Mapping[str, object], name: str) -> int | None:
    value = clean(_as_text(cells.get(name)))
    if NO_VALUE.fullmatch(value):
        return None
    if (number := whole_number(value)) is None:
        raise AspectError("bad offsets", f"`{name}` must be a whole number, not {excerpt(value)}.")
    return number
