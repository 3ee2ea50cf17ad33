"""JSON whose `from` and `to` count words.

Token JSON, as DualGCN, R-GAT and RoBERTaABSA store it, has words, their tree, and aspects. MEMD has
`raw_words`, and `quadruples` with an aspect and an opinion each.
"""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from absc.data.cells import as_text
from absc.data.formats.grid import Rows
from absc.data.labels import as_written, spelled_out, whole_number
from absc.data.offsets import same_words, word_range
from absc.data.read_log import AspectError, ReadLog
from absc.document import Document, Opinion
from trees.errors import excerpt
from trees.tree import ROOT, Span, Tree

Record = Mapping[str, Any]
# The keys that each layout reads, and what its records must have.
_LAYOUTS = {
    "token": (("token", "tokens", "head", "deprel", "aspects"), "the lists `token` and `aspects`"),
    "MEMD": (("raw_words", "quadruples"), "the text `raw_words` and the list `quadruples`"),
}


def layout_of(record: Record) -> str | None:
    """The name of a record's layout, if it is one of these."""
    if isinstance(_tokens(record), list) and isinstance(record.get("aspects"), list):
        return "token"
    is_memd = isinstance(record.get("quadruples"), list) and "raw_words" in record
    return "MEMD" if is_memd else None


def read(rows: Rows, layout: str, read_log: ReadLog) -> Iterator[Document]:
    """A document for each record, with its opinions and any tree."""
    keys, needed = _LAYOUTS[layout]
    for line, fields, skipped, _ in rows(read_log):
        record: Record = fields
        text = _text(record) if layout_of(record) == layout else None
        if not skipped and not isinstance(text, str):
            skipped = read_log.reject(line, "a missing field", f"expected {needed}.")
        text = "" if skipped else str(text)
        others = {name: _shared(value) for name, value in record.items() if name not in keys}
        document = Document(text, (), {"text": text, **others}, line, skipped, tokenised=True)
        if skipped:
            yield document
        elif layout == "MEMD":
            yield read_log.parse(document, record["quadruples"], partial(_quad, read_log), True)
        else:
            document = read_log.parse(document, record["aspects"], partial(_aspect, read_log))
            tree = _tree(read_log, line, record, len(text.split())) if record.get("head") else None
            yield replace(document, tree=tree)


def _tokens(record: Record) -> Any:
    return record.get("token", record.get("tokens"))


def _text(record: Record) -> object:
    if layout_of(record) == "MEMD":
        return record["raw_words"]
    # A token stays one word, or the heads would point to others.
    return " ".join("_".join(str(token).split()) or "_" for token in _tokens(record))


def _shared(value: object) -> object:
    """A corpus keeps one copy of each part-of-speech tag, not one for each word."""
    if not isinstance(value, list):
        return value
    return [sys.intern(item) if isinstance(item, str) else item for item in value]


def _aspect(read_log: ReadLog, document: Document, given: Any) -> Opinion:
    if not isinstance(given, dict):
        raise AspectError("bad offsets", f"{excerpt(str(given))} has no `from` and `to`.")
    label = None if given.get("polarity") is None else as_written(str(given["polarity"]))
    if given.get("term") in ("NULL", ["NULL"]) and "NULL" not in document.text:
        return read_log.opinion(document.line, None, label)
    span, term = _located(document.text, given)
    if span and term and not same_words(term, document.text[slice(*span)]):
        read_log.note(document.line, "kept by their offsets, which hold other text than the term")
    return read_log.opinion(document.line, span, label)


def _quad(read_log: ReadLog, document: Document, quad: Any) -> Opinion:
    match quad:
        case {"aspect": dict(), "opinion": dict()}:
            aspect, opinion = (_span(document.text, quad[k]) for k in ("aspect", "opinion"))
            label = spelled_out(as_text(quad.get("sentiment")))
            category = as_written(as_text(quad.get("category")))
            spans = (opinion,) if opinion else ()
            return read_log.opinion(document.line, aspect, label, spans, category)
    message = f"{excerpt(str(quad))} needs an `aspect` and an `opinion`, with `from` and `to`."
    raise AspectError("bad quad", message)


def _span(text: str, given: Record) -> Span | None:
    span, term = _located(text, given)
    held = text[slice(*span)] if span else "NULL"
    if term and not same_words(term, held):
        raise AspectError(
            "bad offsets",
            f"the offsets {given['from']} to {given['to']} hold {excerpt(held)}, not "
            f"{excerpt(term)}. They count words from 0, and the end is exclusive.",
        )
    return span


def _located(text: str, given: Record) -> tuple[Span | None, str]:
    """The characters and the term of an object with `from` and `to`."""
    span = word_range(text, *(whole_number(str(given.get(name))) for name in ("from", "to")))
    term = given.get("term") or ""
    return span, " ".join(map(str, term)) if isinstance(term, list) else str(term)


def _tree(read_log: ReadLog, line: int, fields: Record, size: int) -> Tree | None:
    """A broken tree costs only `trees=given` its sentence, so it is counted and left out."""
    try:
        heads = [int(head) - 1 for head in fields["head"]]
        labels = fields.get("deprel") or None
        tree = Tree.of_forest(heads, labels and [sys.intern(label) for label in labels])
    except (ValueError, TypeError, OverflowError):
        tree = None
    if tree is None or len(tree) != size:
        read_log.note(line, "kept without a tree, as the heads form none over the tokens")
        return None
    if heads.count(ROOT) > 1:  # The parser saw several sentences.
        read_log.note(line, "with several roots, joined under the first")
    return tree
