"""Any sentiment file, as documents or as examples."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from absc.corpora.columns import ColumnMap, Columns
from absc.corpora.document import Aspect, Document
from absc.corpora.example import Example
from absc.corpora.labels import CONFLICT, LabelMap, is_conflict, name_labels, normalise
from absc.corpora.offsets import UNITS
from absc.corpora.recognising import Detector
from absc.corpora.repeats import note_disagreements
from absc.corpora.tally import Tally
from trees.errors import InputError, require_choice

log = logging.getLogger(__name__)


class SentimentFile:
    """Streams a file, any number of times, with its labels as written. Iterating gives examples.

    `tally` counts what the latest pass dropped or changed. A file of raw reviews has only
    documents, and `no_aspects` is the error that says so.
    """

    def __init__(
        self,
        path: str | Path,
        skip_invalid: bool = False,
        columns: ColumnMap | None = None,
        offsets: str | None = None,
    ) -> None:
        if offsets is not None:
            require_choice("data.offsets or --offsets", offsets, UNITS)
        self.path = Path(path).expanduser()
        self.tally = Tally(self.path, skip_invalid)
        reader = Detector(Columns(columns), offsets, self.tally).reader()
        self.format, self._read, self.no_aspects, layout = reader
        self.has_columns, self.names_aspects = layout is not None, self.no_aspects is None
        if layout:
            log.info("Reading %s as %s.", self.path.name, layout)

    def documents(self, keep_conflict: bool = False) -> Iterator[Document]:
        """Every row in file order, also those that are skipped or have no aspect."""
        self.tally.counts.clear()
        for document in self._read():
            is_final = keep_conflict or not document.aspects
            yield document if is_final else document.with_aspects(self._drop_conflict)

    def annotated(self, keep_conflict: bool = False) -> Iterator[Document]:
        """The same, but it is an error if none of them gives an example."""
        if self.no_aspects:
            advice = "In raw reviews, `absc predict` finds the aspects with a run of model=span."
            raise InputError(f"{self.no_aspects} {advice}")
        is_usable, cause = False, "it has no rows"
        for document in self.documents(keep_conflict):
            cause = "it names no aspect"
            is_usable = is_usable or any(not aspect.dropped for aspect in document.aspects)
            yield document
        if not is_usable:
            why = "; ".join(self.tally.lines()) or f"read as {self.format}, {cause}"
            raise InputError(f"{self.path} has no usable example: {why}.")

    def __iter__(self) -> Iterator[Example]:
        for document in self.annotated():
            yield from document.examples()

    def _drop_conflict(self, aspect: Aspect) -> Aspect:
        if aspect.dropped or not is_conflict(aspect.label or ""):
            return aspect
        self.tally.drop(aspect.line, "conflict label")
        return replace(aspect, dropped=CONFLICT)


def read_documents(
    files: Sequence[SentimentFile], mapping: LabelMap | None
) -> list[list[Document]]:
    """Each file's documents with label names, which are settled for all the files together."""
    keep_conflict = CONFLICT in map(normalise, mapping or ())
    contents = [list(file.annotated(keep_conflict)) for file in files]
    aspects = (aspect for content in contents for row in content for aspect in row.aspects)
    names = name_labels(
        {aspect.label for aspect in aspects if aspect.label and not aspect.dropped},
        mapping,
        source=", ".join(str(file.path) for file in files),
    )
    for file, documents in zip(files, contents, strict=True):
        rename = partial(_named, names, file.tally)
        for index, document in enumerate(documents):
            documents[index] = document.with_aspects(rename)
        note_disagreements(file.tally, documents)
    return contents


def _named(names: dict[str, str | None], tally: Tally, aspect: Aspect) -> Aspect:
    if aspect.dropped or not aspect.label:
        return aspect
    if (name := names[aspect.label]) is None:
        return replace(aspect, dropped=tally.drop(aspect.line, "a label that the mapping drops"))
    return aspect if name == aspect.label else replace(aspect, label=name)
