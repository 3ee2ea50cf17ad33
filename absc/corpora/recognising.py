"""A file's format, from its content."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from absc.corpora.columns import Columns
from absc.corpora.document import Document
from absc.corpora.formats import (
    aste,
    atepc,
    delimited,
    inline,
    json_records,
    plain,
    semeval,
    three_line,
    token_json,
)
from absc.corpora.formats.records import Records, Rows
from absc.corpora.tally import Tally
from absc.corpora.words import is_tokenised
from trees.errors import InputError
from trees.io.textfile import TextFile, first_bytes

_HEAD_CHARACTERS = 2**16


class Reader(NamedTuple):
    """`no_aspects` is the error for whoever needs aspects, if the file has only raw reviews."""

    format: str
    read: Callable[[], Iterator[Document]]
    no_aspects: InputError | None = None
    has_columns: bool = False


def recognise(path: Path, columns: Columns, tally: Tally) -> Reader:
    # Imported late, as these two libraries would double the command's start-up time.
    magic = first_bytes(path)
    if magic == b"PK\x03\x04":
        from absc.corpora.formats import workbook

        return _of_rows("Excel", partial(workbook.rows, path, columns), columns, tally)
    if magic == b"PAR1":
        from absc.corpora.formats import parquet

        return _of_objects("Parquet", partial(parquet.rows, path), columns, tally)
    if magic == b"\xd0\xcf\x11\xe0":
        raise InputError(f"{path} is an old or encrypted Excel workbook. Save it as .xlsx or CSV.")
    return _of_text(TextFile(path), columns, tally)


def _of_text(file: TextFile, columns: Columns, tally: Tally) -> Reader:
    with file.open() as stream:
        head = stream.read(_HEAD_CHARACTERS).lstrip("\ufeff").lstrip()
    if not head:
        raise InputError(f"{file.path} has no usable example: it is empty.")
    if semeval.START.match(head):
        return Reader("XML", partial(semeval.read, file, tally), semeval.no_aspects(file))
    if json_records.START.match(head):
        enclosing = json_records.brackets(head)
        rows = partial(json_records.rows, file, enclosing)
        name = "JSON" if enclosing else "JSON Lines"
        # The files that are keyed by id, ARTS and BERT-PT, are SemEval's XML in another form.
        return _of_objects(name, rows, columns, tally, trust_offsets=enclosing == "{}")
    if aste.START.match(head):
        return Reader("ASTE", partial(aste.read, file, tally))
    if atepc.START.match(head) or file.suffix == ".atepc":
        return Reader("ATEPC", partial(atepc.read, file, tally))

    table = delimited.find_table(file, columns)
    # In other files, `text` or `review` alone can be an aspect, or stand between two commas.
    first_line = head.partition("\n")[0]
    is_first = table and ", " not in first_line and table.header.line == _first_line_number(file)
    if table and (len(table.header.fields) > 1 or is_first or file.suffix in delimited.SUFFIXES):
        return _of_rows(table.format, table.rows, columns, tally)
    if three_line.MARKER not in head and inline.has_tags(head):
        tokenised = is_tokenised(inline.without_markup(head))
        return Reader("inline tags", partial(inline.read, file, tally, tokenised))
    if three_line.MARKER in head or file.suffix in three_line.SUFFIXES:
        return Reader("three-line", partial(three_line.read, file, tally, is_tokenised(head)))
    if file.suffix in (".json", ".jsonl"):
        raise file.error(_first_line_number(file), "expected a JSON object, or an array of them.")
    if columns.given or file.suffix in delimited.SUFFIXES:
        raise delimited.no_table(file, columns, tally)
    unknown = file.error(
        1,
        f"the format is not recognised. Expected three-line examples with a {three_line.MARKER} "
        "marker, SemEval XML, JSON, ASTE triplets, PyABSA's tags, or a table whose header names "
        "the columns text and aspect. Raw reviews, one a line, go in a .txt file.",
    )
    if file.suffix not in (".txt", ".text", ""):
        raise unknown
    return Reader("plain text", partial(plain.read, file), unknown)


def _first_line_number(file: TextFile) -> int:
    return next((number for number, line in file.lines() if line.strip()), 1)


def _of_objects(
    name: str, rows: Rows, columns: Columns, tally: Tally, trust_offsets: bool = False
) -> Reader:
    first = next(rows(tally), None)
    if first and token_json.fits(first.fields):
        return Reader(f"token {name}", partial(token_json.read, rows, tally))
    return _of_rows(name, rows, columns, tally, trust_offsets)


def _of_rows(
    name: str, rows: Rows, columns: Columns, tally: Tally, trust_offsets: bool = False
) -> Reader:
    records = Records(rows, columns, tally, trust_offsets)
    no_aspects = None if records.names_aspects else records.no_aspects()
    return Reader(name, records.read, no_aspects, has_columns=True)
