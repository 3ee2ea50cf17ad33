"""MEMD's JSON: `raw_words`, and `quadruples` whose aspect and opinion count words."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from absc.data.cells import as_text
from absc.data.formats.grid import Rows
from absc.data.labels import as_written, spelled_out
from absc.data.offsets import same_words, word_object
from absc.data.read_log import AspectError, ReadLog
from absc.document import Document, Opinion
from trees.errors import excerpt
from trees.text.cleaning import chunk_spans
from trees.tree import Span

_READ = ("raw_words", "quadruples")


def fits(fields: Mapping[str, object]) -> bool:
    """Whether a record is in MEMD's layout."""
    return isinstance(fields.get("quadruples"), list) and "raw_words" in fields


def read(rows: Rows, read_log: ReadLog) -> Iterator[Document]:
    """A document for each record, with an opinion for each quad."""
    for line, record, skipped, _ in rows(read_log):
        fields: Mapping[str, Any] = record
        if not skipped and not (fits(fields) and isinstance(fields["raw_words"], str)):
            cause = "expected the text `raw_words` and the list `quadruples`."
            skipped = read_log.reject(line, "a missing field", cause)
        text = "" if skipped else fields["raw_words"]
        others = {name: value for name, value in fields.items() if name not in _READ}
        document = Document(text, (), {"text": text, **others}, line, tokenised=True)
        if skipped:
            yield replace(document, skipped=skipped)
        else:
            parse = partial(_opinion, read_log, document, chunk_spans(text))
            yield read_log.parse_all(document, fields["quadruples"], parse)


def _opinion(read_log: ReadLog, document: Document, words: list[Span], quad: Any) -> Opinion:
    match quad:
        case {"aspect": dict(), "opinion": dict()}:
            aspect, opinion = (_span(document.text, words, quad[k]) for k in ("aspect", "opinion"))
            label = spelled_out(as_text(quad.get("sentiment")))
            category = as_written(as_text(quad.get("category")))
            spans = (opinion,) if opinion else ()
            return read_log.opinion(document.line, aspect, label, spans, category)
    message = f"{excerpt(str(quad))} needs an `aspect` and an `opinion`, with `from` and `to`."
    raise AspectError("bad quad", message)


def _span(text: str, words: list[Span], given: Mapping[str, Any]) -> Span | None:
    span, term = word_object(words, given)
    held = text[slice(*span)] if span else "NULL"
    if term and not same_words(term, held):
        raise AspectError(
            "bad offsets",
            f"the offsets {given['from']} to {given['to']} hold {excerpt(held)}, not "
            f"{excerpt(term)}. They count words from 0, and the end is exclusive.",
        )
    return span
