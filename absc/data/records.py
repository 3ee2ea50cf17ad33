"""Rows of named fields to documents: what tables, workbooks, Parquet and JSON share."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from absc.data.cells import as_integer, as_text
from absc.data.columns import Columns
from absc.data.formats import inline, span_lists
from absc.data.formats.grid import Rows
from absc.data.formats.three_line import MARKER
from absc.data.labels import as_written
from absc.data.offsets import Annotation, checked, find_aspect, widened
from absc.data.read_log import AspectError, ReadLog
from absc.data.schema import Schema, annotation_of, has_aspect
from absc.document import Document, Opinion
from trees.cleaning import clean
from trees.errors import InputError, excerpt
from trees.io.textfile import MAX_LINE_CHARACTERS
from trees.tree import Span

_FIELDS_BY_ERROR = {
    "no aspect": ["aspect"],
    "aspect not found": ["aspect"],
    "bad offsets": ["start", "end"],
}


@dataclass(frozen=True)
class Records:
    """A file's rows, each read by one schema.

    With `trust_offsets`, they count even where the term disagrees, as in SemEval's XML.
    """

    rows: Rows
    schema: Schema
    columns: Columns
    read_log: ReadLog
    trust_offsets: bool = False

    def no_aspects(self) -> InputError:
        """The error for whoever needs aspects from raw reviews."""
        ignored = (f"Ignored: {reason}." for reason in self.schema.ignored)
        cause = " ".join([self.columns.missing("aspect", self.schema.names), *ignored])
        return self.read_log.error(self.schema.first_line, cause)

    def read(self) -> Iterator[Document]:
        for reason in self.schema.ignored:
            self.read_log.note(self.schema.first_line, f"column ignored: {reason}")
        is_raw, has_opinion = not self.schema.names_aspects, False
        for line, fields, skipped in self.rows(self.read_log):
            cells, text = self.schema.cells(fields), ""
            try:
                text = as_text(cells.get("text"))
                if len(text) > MAX_LINE_CHARACTERS:
                    limit = f"{MAX_LINE_CHARACTERS:,} characters"
                    raise self.read_log.error(line, f"the text is over the limit of {limit}.")
                document = Document(text, (), fields, line, skipped)
                if not skipped and (not is_raw or inline.has_tags(text)):
                    document = self._with_aspects(document, cells)
                elif not skipped and not text[:1].isalnum() and not clean(text):
                    document = replace(document, skipped=self.read_log.drop(line, "no text"))
            except AspectError as error:
                cause = str(error) + ("" if has_opinion else self._column_hint(error.kind))
                reason = skipped or self.read_log.reject(line, error.kind, cause)
                document = Document(text, (), fields, line, reason)
            has_opinion = has_opinion or bool(document.opinions)
            yield document

    def _column_hint(self, kind: str) -> str:
        """If even the first row fails, a column with a usual name may hold something else."""
        guessed = self.schema.fields.keys() - self.columns.given
        if not (
            suspects := [field for field in _FIELDS_BY_ERROR.get(kind, ()) if field in guessed]
        ):
            return ""
        names = " and ".join(excerpt(self.schema.fields[field][0]) for field in suspects)
        option = ",".join(f"{field}=null" for field in suspects)
        setting = option.replace("=", ":")
        return f" To ignore {names}, use --columns {option} or 'data.columns={{{setting}}}'."

    def _with_aspects(self, document: Document, cells: Mapping[str, object]) -> Document:
        text, line = document.text, document.line
        if "text" not in cells:
            raise AspectError("a missing field", "no field holds the text.")
        if (tagged := inline.untag(text)).spans:
            given = [as_text(cells.get(field)) for field in ("aspect", "label")]
            return replace(document, text=tagged.text, opinions=tagged.opinions(line, *given))
        if self.schema.has_span_lists and not has_aspect(cells):
            if reason := span_lists.withdrawn(document.fields):
                return replace(document, skipped=self.read_log.drop(line, reason))
            entries = self.schema.entries(document.fields, cells)
            opinions, skipped = self.read_log.parse_each(
                line, entries, partial(self._opinion, text, line)
            )
            return replace(document, opinions=self.read_log.mark_repeats(opinions), skipped=skipped)
        if not has_aspect(cells):
            raise AspectError("a missing field", "no field holds the aspect.")
        if MARKER in text:
            text, cells = self._fill_marker(text, line, cells)
        return replace(document, text=text, opinions=(self._opinion(text, line, cells),))

    def _fill_marker(
        self, text: str, line: int, cells: Mapping[str, object]
    ) -> tuple[str, Mapping[str, object]]:
        """The marker stands for the aspect only if the aspect is not in the text."""
        annotation = annotation_of(text, cells, line)
        try:
            start, end = find_aspect(
                annotation, as_integer(cells, "ordinal"), self.schema.convention
            )
        except AspectError as error:
            if error.kind != "aspect not found":
                raise
            marked = {
                "aspect": annotation.term,
                "label": cells.get("label"),
                "start": text.index(MARKER),
            }
            return text.replace(MARKER, annotation.term), marked
        if text[start:end] != MARKER:
            self.read_log.note(
                line, f"kept with {MARKER} as ordinary text, as the aspect is there too"
            )
        return text, cells

    def _opinion(self, text: str, line: int, entry: Any) -> Opinion:
        span = self._span(annotation_of(text, entry, line), as_integer(entry, "ordinal"))
        label = as_written(as_text(entry.get("label")))
        return self.read_log.opinion(line, span, label)

    def _span(self, annotation: Annotation, ordinal: int | None) -> Span | None:
        text, term, convention = annotation.text, annotation.term, self.schema.convention
        if term == "NULL" and "NULL" not in text:
            return None
        try:
            return find_aspect(annotation, ordinal, convention)
        except AspectError:
            if term.casefold() == "null":
                return None
            if annotation.start is None or annotation.end is None or not text:
                raise
            if self.trust_offsets:
                span, reason = (
                    widened(text, convention.span(annotation)),
                    "hold other text than the term",
                )
            elif (
                self.schema.has_span_lists
                and self.schema.offsets_fit
                and not term
                and convention.span(annotation)[1] > 0
            ):
                # A labelling tool records what was selected, even a part of a word.
                span, reason = checked(text, convention.span(annotation)), "cut a word"
            else:
                raise
        self.read_log.note(annotation.line, f"kept by their offsets, which {reason}")
        return span
