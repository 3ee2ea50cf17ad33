"""A file's format, from its content."""

import codecs
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from absc.data.columns import Columns
from absc.data.formats import (
    atepc,
    delimited,
    dimabsa,
    frames,
    inline,
    json_records,
    predictions,
    semeval,
    three_line,
    tuples,
    word_json,
)
from absc.data.formats.grid import FIELD_NAMES, TEXT_NAME, Row, Rows, Table
from absc.data.formats.raw_reviews import RawReviews
from absc.data.read_log import ReadLog
from absc.data.records import Records
from absc.data.schema import infer_schema
from absc.document import Document
from trees.errors import InputError
from trees.io.textfile import TextFile, first_bytes
from trees.text.words import is_tokenised

_HEAD_CHARACTERS = 2**16
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# absc's own tables repeat a review for each opinion, so they may be larger than any input.
_OWN_STARTS = (codecs.BOM_UTF8 + b"review_number", codecs.BOM_UTF8 + b"line", b'{"aspect": ')
_OWN_LIMIT = 4 * 2**30


class Reader(NamedTuple):
    """How one file is read.

    Attributes:
        no_aspects: the error for whoever needs aspects, if the file has only raw reviews.
        layout: what was decided about a file with columns, in words.
        read_layers: `read` with the columns of opinion words and categories, if it has columns.
    """

    format: str
    read: Callable[[], Iterator[Document]]
    no_aspects: InputError | None = None
    layout: str | None = None
    read_layers: Callable[[], Iterator[Document]] | None = None


@dataclass(frozen=True)
class Detector:
    """Finds the reader for the file of `read_log`, given what the user has said about it."""

    columns: Columns
    offsets: str | None
    read_log: ReadLog
    records: frames.Records | None = None  # In place of the file.

    def reader(self) -> Reader:
        if table := self._table_without_text():
            return self.of_table(table)
        return self._of_text(TextFile(self.read_log.path))

    def table(self) -> Table:
        """The rows of a file that can only be a table, such as one that absc wrote."""
        if table := self._table_without_text(_OWN_LIMIT):
            return table
        is_own = first_bytes(path := self.read_log.path).startswith(_OWN_STARTS)
        file = TextFile(path, "utf-8-sig" if is_own else None)
        return self._json_table(file, _head(file)) or delimited.find_table(file, self.columns)

    def _table_without_text(self, limit: int | None = None) -> Table | None:
        if self.records is not None:
            return frames.Table(self.records, self.columns, self.read_log)
        # Imported late, as these libraries would slow the start of every command.
        if (magic := first_bytes(self.read_log.path)).startswith(_WORKBOOKS):
            from absc.data.formats import workbook

            return workbook.Table(self.read_log.path, self.columns, limit)
        if magic.startswith(b"PAR1"):
            from absc.data.formats import parquet

            return parquet.Table(self.columns, self.read_log, limit)
        return None

    def _json_table(self, file: TextFile, head: str) -> json_records.Table | None:
        is_json = json_records.START.match(head) or file.suffix in (".json", ".jsonl")
        return json_records.Table(file, self.columns, self.read_log) if is_json else None

    def _of_text(self, file: TextFile) -> Reader:
        read_log, head = self.read_log, _head(file)
        if semeval.START.match(head):
            return Reader("XML", partial(semeval.read, file, read_log), semeval.no_aspects(file))
        if objects := self._json_table(file, head):
            # The files that are keyed by id, ARTS and BERT-PT, are SemEval's XML in another form.
            return self.of_table(objects, trust_offsets=objects.is_keyed)
        if layout := tuples.layout_of(file, head):
            return Reader(layout, tuples.TupleFile(file, layout, read_log).read)
        if atepc.START.match(head) or file.suffix == ".atepc":
            return Reader("ATEPC", partial(atepc.read, file, read_log))

        table = delimited.find_table(file, self.columns)
        # In other files, `text` or `review` alone can be an aspect, or stand between two commas.
        first_line = next(number for number, line in file.lines() if line.strip())
        is_first = ", " not in head.partition("\n")[0] and table.header.line == first_line
        is_named = table.header.evidence >= (TEXT_NAME if is_first else FIELD_NAMES)
        if not is_named and not (file.suffix in delimited.SUFFIXES and table.header.fields):
            if three_line.MARKER not in head and inline.has_tags(head):
                tokenised = is_tokenised(inline.without_markup(head))
                return Reader("inline tags", partial(inline.read, file, read_log, tokenised))
            if three_line.MARKER in head or file.suffix in three_line.SUFFIXES:
                read = partial(three_line.read, file, read_log, is_tokenised(head))
                return Reader("three-line", read)
        is_table = self.columns.given or table.format == "TSV" or file.suffix in delimited.SUFFIXES
        if is_named or is_table:
            return self.of_table(table)
        unknown = file.error(
            1,
            "the format is not recognised. Expected three-line examples with a $T$ marker, "
            "SemEval XML, JSON, triplets or quads, PyABSA's tags, or a table whose header names "
            "the columns text and aspect. Raw reviews, one a line, go in a .txt file.",
        )
        if file.suffix not in (".txt", ".text", ""):
            raise unknown
        lines = RawReviews(partial(_lines, file), ["text"], (), read_log)
        return Reader("plain text", lines.read, unknown)

    def of_table(self, table: Table, trust_offsets: bool = False) -> Reader:
        """The reader of a table's rows."""
        read_log, rows = self.read_log, table.rows
        first = next((row.fields for row in rows(read_log.uncounted()) if not row.skipped), {})
        if not table.has_header and (kind := word_json.layout_of(first)):
            name = f"token {table.format}" if kind == "token" else kind
            return Reader(name, partial(word_json.read, rows, kind, read_log))
        if not table.has_header and dimabsa.fits(first):
            return Reader("DimABSA", partial(dimabsa.read, rows, read_log))
        usable: Rows = partial(predictions.restored, table) if predictions.fits(first) else rows
        schema = infer_schema(table, usable, self.columns, self.offsets, read_log)
        records = Records(usable, schema, self.columns, read_log, trust_offsets)
        layout = "; ".join(filter(None, [str(table), str(schema)]))
        if schema.names_aspects:
            with_layers = replace(records, with_layers=True)
            return Reader(table.format, records.read, None, layout, with_layers.read)
        reviews = RawReviews(usable, schema.fields["text"], schema.stamps, read_log)
        return Reader(table.format, reviews.read, records.no_aspects(), layout)


def _head(file: TextFile) -> str:
    if not (head := file.read(_HEAD_CHARACTERS).lstrip("\ufeff").lstrip()):
        raise InputError(f"{file.path} has no usable example: it is empty.")
    return head


def _lines(file: TextFile, _: ReadLog) -> Iterator[Row]:
    """Plain text has one raw review a line."""
    return (Row(number, {"text": line}) for number, line in file.lines() if line.strip())
