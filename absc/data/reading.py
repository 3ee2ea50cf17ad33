"""Any sentiment file, as documents."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from absc.data.columns import ColumnMap, Columns
from absc.data.detection import Detector
from absc.data.formats.frames import Records
from absc.data.formats.predictions import OpinionTable
from absc.data.labels import CONFLICT, REQUEST, LabelMap, is_conflict, name_labels, normalise
from absc.data.offsets import UNITS
from absc.data.read_log import ReadLog
from absc.document import Document, Dropped, Example, Opinion
from trees.errors import InputError, require_choice
from trees.io.storage import digest, file_sha256
from trees.tree import Span

log = logging.getLogger(__name__)
_UNWANTED = "a label that the mapping drops"


class SentimentFile:
    """A file that can be streamed any number of times, with its labels as written.

    Args:
        source: the file, or records that stand in for one.
        skip_invalid: skip and count unusable examples, in place of an error.
        columns: the user's column for a field, as in `{"text": "Comment"}`.
        offsets: `characters` or `utf-16`, if the user has said what offsets count.
        as_settings: those came from a job's settings, and not from options.

    Attributes:
        read_log: what the latest pass dropped or changed.
        no_aspects: for a file of raw reviews, the error that says that it names no aspect.
    """

    def __init__(
        self,
        source: str | Path | Records,
        skip_invalid: bool = False,
        columns: ColumnMap | None = None,
        offsets: str | None = None,
        as_settings: bool = False,
    ) -> None:
        if offsets is not None:
            require_choice("offsets", offsets, UNITS)
        self.path, self._records = _split(source)
        self.read_log = ReadLog(self.path, skip_invalid, as_settings)
        with self.read_log.reading():
            reader = Detector(Columns(columns), offsets, self.read_log, self._records).reader()
        self.format, self._read, self.no_aspects, layout, read_layers = reader
        self._read_layers = read_layers or self._read
        self.has_columns, self.names_aspects = layout is not None, self.no_aspects is None
        if layout:
            log.info("Reading %s as %s.", self.path.name, layout)

    def identity(self) -> list[str]:
        """Its format, and a hash of its content."""
        content = file_sha256(self.path) if self._records is None else digest(repr(self._records))
        return [self.format, content]

    def documents(self, keep_conflict: bool = False, layers: bool = False) -> Iterator[Document]:
        """Every row in file order, also those that are skipped or have no aspect.

        Args:
            layers: also read a table's opinion words and categories. They are left out by
                default, so that a mistake in them stops no job that has no use for them.
        """
        self.read_log.counts.clear()
        with self.read_log.reading():
            for document in self._read_layers() if layers else self._read():
                # Token JSON has an entry for each example, as have the files that it is made from.
                if not self.format.startswith("token"):
                    document = self.read_log.merge_repeats(document)
                is_final = keep_conflict or not document.opinions
                yield document if is_final else document.map_opinions(self._drop_conflict)

    def annotated(self, keep_conflict: bool = False, layers: bool = False) -> Iterator[Document]:
        """The same as `documents`, but it is an error if none of them gives an example."""
        if self.no_aspects:
            advice = "In raw reviews, `absc predict` finds the aspects with a run of model=span."
            raise InputError(f"{self.no_aspects} {advice}")
        is_usable, cause = False, "it has no rows"
        for document in self.documents(keep_conflict, layers):
            cause = "it names no aspect"
            is_usable = is_usable or bool(document.given)
            yield document
        if not is_usable:
            why = "; ".join(self.read_log.lines()) or f"read as {self.format}, {cause}"
            raise InputError(f"{self.path} has no usable example: {why}.")

    def __iter__(self) -> Iterator[Example]:
        for document in self.annotated():
            yield from document.examples()

    def drop_label(self, opinion: Opinion, reason: str, event: str) -> Opinion:
        """The opinion without its label. That is counted only if it costs an example."""
        if opinion.start is not None and not isinstance(opinion, Dropped):
            self.read_log.drop(opinion.line, event)
        return replace(Dropped.of(opinion, reason), label=None)

    def _drop_conflict(self, opinion: Opinion) -> Opinion:
        if is_conflict(opinion.label or ""):
            return self.drop_label(opinion, CONFLICT, "conflict label")
        return opinion


def read_opinions(source: str | Path | Records, skip_invalid: bool = False) -> OpinionTable:
    """Open a table of opinions: one that `absc predict` wrote, or one that a user labelled."""
    path, records = _split(source)
    read_log = ReadLog(path, skip_invalid)
    with read_log.reading():
        return OpinionTable(Detector(Columns(), None, read_log, records).table(), read_log)


def read_documents(
    files: Sequence[SentimentFile], mapping: LabelMap | None, layers: bool = True
) -> list[list[Document]]:
    """Each file's documents with label names, which are settled for all the files together.

    Args:
        mapping: the user's name for each label as written. None as a name drops the label.
        layers: as for `SentimentFile.documents`.
    """
    keep_conflict = CONFLICT in map(normalise, mapping or ())
    contents = [list(file.annotated(keep_conflict, layers)) for file in files]
    rows, source = list(chain(*contents)), ", ".join(str(file.path) for file in files)
    of_examples = {o.label for row in rows for o in row.given if o.label}
    of_all = {o.label for row in rows for o in row.opinions if o.label}
    names = name_labels(of_examples, mapping, source)
    # A stray label on an opinion that gives no example must not cost a classifier the file.
    with suppress(InputError):
        names = name_labels(of_all, mapping, source) | names
    spellings: dict[str, str] = {}
    for file, documents in zip(files, contents, strict=True):
        documents[:] = (d.map_opinions(partial(_named, names, file)) for d in documents)
        if file.has_columns:
            documents[:] = (d.map_opinions(partial(_spelled_alike, spellings)) for d in documents)
        if layers:
            documents[:] = (d.map_opinions(_without_request) for d in documents)
        _note_disagreements(file.read_log, documents)
    return contents


def read_labelled(
    files: Sequence[SentimentFile], mapping: LabelMap | None, layers: bool = True
) -> list[list[Document]]:
    """The same as `read_documents`, for training or scoring, where every aspect needs a label."""
    contents = read_documents(files, mapping, layers)
    shares_names = len({file.path.name for file in files}) < len({file.path for file in files})
    for file, documents in zip(files, contents, strict=True):
        if not any(o.label for d in documents for o in d.given):
            raise InputError(
                f"{file.path} has no labels (a label, polarity or sentiment field), so it can be "
                "used for prediction but not for training or scoring."
            )
        documents[:] = (d.map_opinions(partial(_require_label, file.read_log)) for d in documents)
        file.read_log.warn(with_folder=shares_names)
    return contents


def _split(source: str | Path | Records) -> tuple[Path, Records | None]:
    """The path that messages name, and the records if there is no such file."""
    if isinstance(source, list):
        return Path("the table"), source
    return Path(source).expanduser(), None


def _named(names: dict[str, str | None], file: SentimentFile, opinion: Opinion) -> Opinion:
    if not opinion.label or (name := names.get(opinion.label, opinion.label)) == opinion.label:
        return opinion
    if name is None:
        return file.drop_label(opinion, _UNWANTED, _UNWANTED)
    return replace(opinion, label=name)


def _without_request(opinion: Opinion) -> Opinion:
    """A request is found by its words. It is no sentiment of its aspect, so it gives no example."""
    is_request = opinion.label == REQUEST and opinion.opinion_spans
    return Dropped.of(opinion, REQUEST) if is_request else opinion


def _spelled_alike(spellings: dict[str, str], opinion: Opinion) -> Opinion:
    """People type a category in any case. Its first spelling stands for all."""
    if not (category := opinion.category):
        return opinion
    return replace(opinion, category=spellings.setdefault(category.casefold(), category))


def _require_label(read_log: ReadLog, opinion: Opinion) -> Opinion:
    if opinion.start is None and opinion.opinion_spans and not opinion.label:
        read_log.drop(opinion.line, "an implicit aspect with no usable label")
    if opinion.label or opinion.start is None or isinstance(opinion, Dropped):
        return opinion
    reason = read_log.reject(opinion.line, "no label", "the example has no label.")
    return Dropped.of(opinion, reason)


def _note_disagreements(read_log: ReadLog, documents: Iterable[Document]) -> None:
    """Separate rows are separate examples, so both are kept."""
    labels: dict[tuple[str, Span], str] = {}
    for document in documents:
        for opinion in document.given:
            key = document.text, opinion.offsets
            if opinion.label and labels.setdefault(key, opinion.label) != opinion.label:
                read_log.note(opinion.line, "kept, although one span has two labels")
