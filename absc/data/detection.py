"""A file's format, from its content."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from absc.data.columns import Columns
from absc.data.formats import (
    acos,
    aste,
    atepc,
    delimited,
    inline,
    json_records,
    memd,
    oats,
    predictions,
    semeval,
    three_line,
    token_json,
)
from absc.data.formats.grid import FIELD_NAMES, TEXT_NAME, Rows
from absc.data.read_log import ReadLog
from absc.data.records import Records
from absc.data.schema import infer_schema
from absc.document import Document
from trees.errors import InputError
from trees.io.textfile import TextFile, first_bytes
from trees.text.words import is_tokenised

_HEAD_CHARACTERS = 2**16
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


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

    def reader(self) -> Reader:
        path = self.read_log.path
        # Imported late, as these libraries would slow the start of every command.
        if (magic := first_bytes(path)) in WORKBOOKS:
            from absc.data.formats import workbook

            table = workbook.Table(path, self.columns)
            return self._of_rows(table.format, str(table), table.rows)
        if magic == b"PAR1":
            from absc.data.formats import parquet

            return self._of_objects("Parquet", "Parquet", partial(parquet.rows, path))
        return self._of_text(TextFile(path))

    def _of_text(self, file: TextFile) -> Reader:
        read_log = self.read_log
        head = file.read(_HEAD_CHARACTERS).lstrip("\ufeff").lstrip()
        if not head:
            raise InputError(f"{file.path} has no usable example: it is empty.")
        if semeval.START.match(head):
            return Reader("XML", partial(semeval.read, file, read_log), semeval.no_aspects(file))
        if json_records.START.match(head) or file.suffix in (".json", ".jsonl"):
            objects = json_records.Table(file, self.columns)
            # The files that are keyed by id, ARTS and BERT-PT, are SemEval's XML in another form.
            return self._of_objects(objects.format, str(objects), objects.rows, objects.is_keyed)
        first_lines = head.split("\n", 5)[:5]
        if any(map(aste.START.match, first_lines)):
            if oats.fits(file):
                return Reader("OATS", partial(oats.read, file, read_log))
            is_dmaste = aste.is_dmaste(file)
            read = partial(aste.read, file, read_log, is_dmaste)
            return Reader("DMASTE" if is_dmaste else "ASTE", read)
        if acos.fits(head):
            return Reader("ACOS", partial(acos.read, file, read_log))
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
            return self._of_rows(table.format, str(table), table.rows)
        unknown = file.error(
            1,
            "the format is not recognised. Expected three-line examples with a $T$ marker, "
            "SemEval XML, JSON, triplets or quads, PyABSA's tags, or a table whose header names "
            "the columns text and aspect. Raw reviews, one a line, go in a .txt file.",
        )
        if file.suffix not in (".txt", ".text", ""):
            raise unknown
        return Reader("plain text", partial(_read_reviews, file), unknown)

    def _of_objects(
        self, name: str, layout: str, rows: Rows, trust_offsets: bool = False
    ) -> Reader:
        first = self._first_row(rows)
        if token_json.fits(first):
            return Reader(f"token {name}", partial(token_json.read, rows, self.read_log))
        if memd.fits(first):
            return Reader("MEMD", partial(memd.read, rows, self.read_log))
        return self._of_rows(name, layout, rows, trust_offsets, has_header=False)

    def _first_row(self, rows: Rows) -> dict[str, object]:
        uncounted = ReadLog(self.read_log.path, skip_invalid=True)
        return next((row.fields for row in rows(uncounted) if not row.skipped), {})

    def _of_rows(
        self,
        name: str,
        layout: str,
        rows: Rows,
        trust_offsets: bool = False,
        has_header: bool = True,
    ) -> Reader:
        if predictions.fits(self._first_row(rows)):
            rows = partial(predictions.restored, rows)
        schema = infer_schema(rows, self.columns, self.offsets, self.read_log, has_header)
        records = Records(rows, schema, self.columns, self.read_log, trust_offsets)
        no_aspects = None if schema.names_aspects else records.no_aspects()
        layout = "; ".join(filter(None, [layout, str(schema)]))
        read_layers = replace(records, with_layers=True).read
        return Reader(name, records.read, no_aspects, layout, read_layers)


def _read_reviews(file: TextFile) -> Iterator[Document]:
    """Plain text has one raw review a line."""
    for number, line in file.lines():
        if line.strip():
            yield Document(line, (), {"text": line}, number)
