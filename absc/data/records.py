"""Rows that name aspects, as documents: what tables, workbooks, Parquet and JSON share."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from absc.data import layers
from absc.data.cells import as_integer, as_text, is_blank, is_filled
from absc.data.columns import Columns, none_holds
from absc.data.formats import inline, relations, span_lists
from absc.data.formats.grid import Rows
from absc.data.formats.raw_reviews import within_limit
from absc.data.formats.three_line import MARKER
from absc.data.labels import as_written
from absc.data.layers import Cells
from absc.data.offsets import Annotation, checked, find_aspect, widened
from absc.data.read_log import AspectError, ReadLog
from absc.data.schema import Schema, annotation_of, has_aspect, not_a_span
from absc.document import Document, Opinion
from trees.errors import InputError, excerpt
from trees.text.cleaning import clean
from trees.tree import Span

_FIELDS_BY_ERROR = {
    "no aspect": ["aspect"],
    "aspect not found": ["aspect"],
    "bad offsets": ["start", "end"],
    "opinion not found": ["opinion"],
}
_NONE_FOUND = ("no aspect", "no opinion")


@dataclass(frozen=True)
class Records:
    """A file's rows, each read by one schema.

    Attributes:
        trust_offsets: they count even where the term disagrees, as in SemEval's XML.
        with_layers: the columns of opinion words and categories are read, and so can fail.
    """

    rows: Rows
    schema: Schema
    columns: Columns
    read_log: ReadLog
    trust_offsets: bool = False
    with_layers: bool = False

    def no_aspects(self) -> InputError:
        """The error for whoever needs aspects from raw reviews."""
        missing = none_holds(
            "aspect", self.schema.names, self.read_log.columns_option("aspect=NAME")
        )
        cause = " ".join([missing, *(f"Ignored: {reason}." for reason in self.schema.ignored)])
        return self.read_log.error(self.schema.first_line, cause)

    def read(self) -> Iterator[Document]:
        unused_layers = self.schema.ignored_layers if self.with_layers else ()
        for reason in (*self.schema.ignored, *unused_layers):
            self.read_log.note(self.schema.first_line, f"column ignored: {reason}")
        column, has_opinion = next(iter(self.schema.fields.get("text", ())), None), False
        for line, fields, skipped, row in self.rows(self.read_log):
            cells, text = self.schema.cells(fields), ""
            try:
                text = within_limit(as_text(cells.get("text")), line, self.read_log)
                document = Document(text, (), fields, line, skipped, row=row, column=column)
                if not skipped:
                    document = self._with_aspects(document, cells)
            except AspectError as error:
                if not (has_opinion or skipped or self.read_log.skip_invalid):
                    self._require_any_usable(line, error)
                reason = skipped or self.read_log.reject(line, error.kind, str(error))
                document = Document(text, (), fields, line, reason, row=row, column=column)
            has_opinion = has_opinion or bool(document.opinions)
            yield document

    def _require_any_usable(self, line: int, error: AspectError) -> None:
        """If every row fails, skipping cannot help, and a column may hold something else."""
        if any(d.opinions for d in replace(self, read_log=self.read_log.uncounted()).read()):
            return
        cause, guessed = str(error), self.schema.fields.keys() - self.columns.given
        if suspects := [f for f in _FIELDS_BY_ERROR.get(error.kind, ()) if f in guessed]:
            names = " and ".join(excerpt(self.schema.fields[field][0]) for field in suspects)
            option = self.read_log.columns_option(",".join(f"{field}=null" for field in suspects))
            cause += f" To ignore {names}, use {option}."
        raise self.read_log.error(line, cause)

    def _with_aspects(self, document: Document, cells: Cells) -> Document:
        text, line = document.text, document.line
        if "text" not in cells:
            raise AspectError("a missing field", "no field holds the text.")
        if (tagged := inline.untag(text)).spans:
            given = [as_text(cells.get(field)) for field in ("aspect", "label")]
            return replace(document, text=tagged.text, opinions=tagged.opinions(line, *given))
        if self.schema.has_span_lists and not has_aspect(cells):
            if reason := span_lists.withdrawn(document.fields):
                return replace(document, skipped=self.read_log.drop(line, reason))
            if role := self.schema.unnamed_role:
                links = relations.links(document.fields, role)
                return self.read_log.parse(document, links, self._linked, as_one=True)
            entries = self.schema.entries(document.fields, cells)
            return self.read_log.parse(document, entries, self._listed)
        if not _names_aspect(cells) and (whole := self._without_aspect(document, cells)):
            return whole
        if not has_aspect(cells):
            raise AspectError("a missing field", "no field holds the aspect.")
        entry = cells
        if MARKER in text:
            document, entry = self._fill_marker(document, cells)
        opinion = self._in_row(document, self._aspect(document, entry), cells)
        return replace(document, opinions=(opinion,))

    def _without_aspect(self, document: Document, cells: Cells) -> Document | None:
        """A row whose aspect is empty, if it has an implicit one or says that the text has none."""
        has_label = is_filled(cells.get("label"))
        has_text = bool(clean(document.text))
        if _has_layer(cells):
            opinions = (self._in_row(document, None, cells),) if has_text else ()
            return replace(document, opinions=opinions) if opinions else None
        # `absc predict` says under `skipped` why a text has no opinion.
        why = document.fields.get("skipped")
        if has_label or (is_blank(why) and "opinion" not in self.schema.fields):
            return None
        if has_text and (is_blank(why) or why in _NONE_FOUND):
            self.read_log.note(document.line, "kept as a text with no opinion")
            return document
        reason = self.read_log.drop(document.line, "a skipped row" if has_text else "no text")
        return replace(document, skipped=reason)

    def _in_row(self, document: Document, aspect: Span | None, cells: Cells) -> Opinion:
        """The opinion of a table's row, whose aspect has been found."""
        line, label = document.line, as_written(as_text(cells.get("label")))
        if not self.with_layers:
            return self.read_log.opinion(line, aspect, label)
        row, convention = Annotation(document.text, "", line=line), self.schema.convention
        spans = layers.opinion_spans(row, aspect, cells, convention, self.read_log)
        category = as_written(as_text(cells.get("category")))
        return self.read_log.opinion(line, aspect, label, spans, category)

    def _linked(self, document: Document, link: relations.Link) -> Opinion:
        aspect, words = (
            self._aspect(document, region.cells) if region else None
            for region in (link.aspect, link.opinion)
        )
        return self.read_log.opinion(document.line, aspect, link.label, (words,) if words else ())

    def _fill_marker(self, document: Document, cells: Cells) -> tuple[Document, Cells]:
        """The marker stands for the aspect only if the aspect is not in the text."""
        text, line = document.text, document.line
        annotation = annotation_of(text, cells, line)
        try:
            start, end = find_aspect(
                annotation, as_integer(cells, "ordinal"), self.schema.convention
            )
        except AspectError as error:
            if error.kind != "aspect not found":
                raise
            filled = replace(document, text=text.replace(MARKER, annotation.term))
            return filled, {"aspect": annotation.term, "start": text.index(MARKER)}
        if text[start:end] != MARKER:
            self.read_log.note(
                line, f"kept with {MARKER} as ordinary text, as the aspect is there too"
            )
        return document, cells

    def _listed(self, document: Document, entry: Any) -> Opinion:
        """The opinion of one of a record's listed spans."""
        if not isinstance(entry, dict):
            raise not_a_span(entry)
        cells = {field: entry.get(field) for field in ("label", *self.schema.span_layers)}
        is_implicit = not _names_aspect(entry) and _has_layer(cells)
        return self._in_row(document, None if is_implicit else self._aspect(document, entry), cells)

    def _aspect(self, document: Document, entry: Cells) -> Span | None:
        annotation = annotation_of(document.text, entry, document.line)
        ordinal = as_integer(entry, "ordinal")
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


def _has_layer(cells: Cells) -> bool:
    """Whether the cells make an opinion even with no aspect."""
    has_category = is_filled(cells.get("label")) and is_filled(cells.get("category"))
    return layers.has_opinion(cells) or has_category


def _names_aspect(cells: Cells) -> bool:
    return not is_blank(as_text(cells.get("aspect"))) or any(
        is_filled(cells.get(field)) for field in ("start", "end")
    )
