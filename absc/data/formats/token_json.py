"""Token JSON, as DualGCN, R-GAT and RoBERTaABSA store it: words, their tree, and aspects."""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from absc.data.formats.grid import Rows
from absc.data.labels import as_written
from absc.data.offsets import same_words, word_object
from absc.data.read_log import AspectError, ReadLog
from absc.document import Document, Opinion
from trees.errors import excerpt
from trees.text.cleaning import chunk_spans
from trees.tree import ROOT, Span, Tree

_READ = ("token", "tokens", "head", "deprel", "aspects")


def fits(fields: Mapping[str, object]) -> bool:
    """Whether a record is token JSON."""
    return isinstance(_tokens(fields), list) and isinstance(fields.get("aspects"), list)


def read(rows: Rows, read_log: ReadLog) -> Iterator[Document]:
    """A document for each record, with its tree."""
    for line, fields, skipped, _ in rows(read_log):
        others = {name: _shared(value) for name, value in fields.items() if name not in _READ}
        document = Document("", (), others, line, tokenised=True)
        if skipped:
            yield replace(document, skipped=skipped)
            continue
        try:
            if not fits(fields):
                raise AspectError("a missing field", "expected the lists `token` and `aspects`.")
            # A token stays one word, or the heads would point to others.
            text = " ".join("_".join(str(token).split()) or "_" for token in _tokens(fields))
            document = replace(document, text=text, fields={"text": text, **others})
            yield _annotated(read_log, document, fields)
        except AspectError as error:
            yield replace(document, skipped=read_log.reject(line, error.kind, str(error)))


def _tokens(fields: Mapping[str, Any]) -> Any:
    return fields.get("token", fields.get("tokens"))


def _shared(value: object) -> object:
    """A corpus keeps one copy of each part-of-speech tag, not one for each word."""
    if not isinstance(value, list):
        return value
    return [sys.intern(item) if isinstance(item, str) else item for item in value]


def _annotated(read_log: ReadLog, document: Document, fields: Mapping[str, Any]) -> Document:
    words = chunk_spans(document.text)
    parse = partial(_opinion, read_log, document, words)
    opinions, skipped = read_log.parse_each(document.line, fields["aspects"], parse)
    tree = _tree(read_log, document.line, fields, len(words)) if fields.get("head") else None
    # Each entry is one example, as in the three-line files that these are made from.
    return replace(document, opinions=opinions, skipped=skipped, tree=tree)


def _opinion(read_log: ReadLog, document: Document, words: list[Span], given: Any) -> Opinion:
    if not isinstance(given, dict):
        raise AspectError("bad offsets", f"{excerpt(str(given))} has no `from` and `to`.")
    label = None if given.get("polarity") is None else as_written(str(given["polarity"]))
    if given.get("term") in ("NULL", ["NULL"]) and "NULL" not in document.text:
        return read_log.opinion(document.line, None, label)
    span, term = word_object(words, given)
    if span and term and not same_words(term, document.text[slice(*span)]):
        read_log.note(document.line, "kept by their offsets, which hold other text than the term")
    return read_log.opinion(document.line, span, label)


def _tree(read_log: ReadLog, line: int, fields: Mapping[str, Any], size: int) -> Tree | None:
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
