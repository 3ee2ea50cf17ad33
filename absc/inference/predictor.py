"""Opinions for new text, from a training run or an exported model."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path

from absc.data.columns import ColumnMap
from absc.data.formats.frames import as_text
from absc.data.labels import CONFLICT
from absc.data.languages import GARBLED, language_name, other_languages
from absc.data.numbering import numbered
from absc.data.offsets import Annotation, find_aspect
from absc.data.read_log import ReadLog
from absc.data.reading import SentimentFile
from absc.data.wording import is_placeholder, readings
from absc.document import Document, Dropped, Opinion
from absc.inference.progress import Progress
from absc.inference.rows import Results
from absc.inference.runtime import Groups, Runtime
from absc.scheme import choose_scheme
from trees.errors import InputError, require_choice
from trees.io.storage import digest

log = logging.getLogger(__name__)

_CHUNK = 256
_CHUNK_CHARACTERS = 50_000
_ANY_LANGUAGE = "--any-language or any_language=True would label them"


class Predictor:
    """A trained or exported model. `absc.load` makes it, and explains the arguments.

    Attributes:
        labels: those that the run knows.
        scheme: the name of the annotation scheme that it follows, or None for its default.
        runtime: the loaded model.
    """

    def __init__(
        self, runtime: Runtime, any_language: bool = False, scheme: str | None = None
    ) -> None:
        self.runtime, self.labels, self.scheme = runtime, runtime.labels, scheme
        self._languages = None if any_language else self.runtime.languages
        if scheme is not None:
            require_choice("The scheme", scheme, [each.name for each in self.runtime.schemes])

    @property
    def finds_aspects(self) -> bool:
        """Whether the run can find aspects, and so has a working `extract`."""
        return self.runtime.finds_aspects

    @property
    def layers(self) -> frozenset[str]:
        """Which of `opinions` and `categories` it predicts, beside aspects and labels."""
        return choose_scheme(self.runtime.schemes, self.scheme).layers

    @property
    def is_calibrated(self) -> bool:
        """Whether each opinion that it finds has a `confidence`."""
        return choose_scheme(self.runtime.schemes, self.scheme).calibration is not None

    def predict(
        self,
        text: str,
        aspect: str,
        *,
        start: int | None = None,
        ordinal: int | None = None,
        explain: bool = False,
    ) -> Opinion:
        """Label one aspect of a text.

        Args:
            aspect: its words, as they stand in the text.
            start, ordinal: if they occur twice, their first character or which of them, from 0.
            explain: also mask each word in turn, and give its effect in the opinion's `evidence`.

        Returns:
            The opinion, with its `label` and `probabilities`.
        """
        self._require_language(text)
        offsets = find_aspect(Annotation(text, aspect, start), ordinal)
        ((opinion,),) = self._predict([Document(text, (Opinion(*offsets),))], False, explain)
        self.runtime.report_truncation()
        return opinion

    def extract(self, text: str, *, explain: bool = False) -> list[Opinion]:
        """Find the opinions of a text of any length, in order. `explain` is as for `predict`."""
        self._require_language(self._reading(text))
        return self._predict([Document(text)], True, explain)[0]

    def extract_many(self, texts: Iterable[str], *, explain: bool = False) -> list[list[Opinion]]:
        """`extract` for each text, which is quicker than a loop.

        Args:
            texts: a list, or a column of a pandas table. An empty cell gets no opinions, and so,
                with a warning, does a text in a language that the run does not know.
            explain: as for `predict`.

        Returns:
            A list of opinions for each text.
        """
        if isinstance(texts, str):
            raise InputError("extract_many takes a list of texts. For one text, use extract.")
        if isinstance(texts, Mapping) or getattr(texts, "ndim", 1) > 1:
            raise InputError("extract_many takes one column of texts, and not a whole table.")
        documents = [
            Document(as_text(text, index), number=index + 1) for index, text in enumerate(texts)
        ]
        groups, skipped = Groups(), list[int]()
        for chunk in _chunks(documents):
            chunk = self._in_known_languages(chunk, ReadLog(Path()))
            skipped += [document.number - 1 for document in chunk if document.skipped]
            groups += self._predict(chunk, True, explain)
        if skipped:
            log.warning(
                "%d %s (first at index %d).", len(skipped), self._why_skipped(""), skipped[0]
            )
        return groups

    def predict_file(
        self,
        path: str | Path,
        *,
        skip_invalid: bool = False,
        columns: ColumnMap | None = None,
        offsets: str | None = None,
        explain: bool = False,
    ) -> Iterator[Opinion]:
        """Stream the opinions of a file in any sentiment format. Its own labels are ignored.

        Args:
            path: if the file names no aspects, the run finds them.
            skip_invalid, columns, offsets: as the `data` settings of these names.
            explain: as for `predict`.
        """
        file = SentimentFile(path, skip_invalid, columns, offsets)
        for _, opinions in self.predict_rows(file, explain=explain):
            yield from opinions
        file.read_log.warn()

    def predict_rows(
        self, file: SentimentFile, progress: Progress | None = None, explain: bool = False
    ) -> Results:
        """`predict_documents` for a file, but text in another language is skipped and counted.

        Args:
            progress: keeps the finished work, and gives back what an earlier attempt finished.
        """
        if file.names_aspects:
            documents = file.annotated(keep_conflict=CONFLICT in self.labels)
        elif self.finds_aspects:
            documents = file.documents()
        else:
            raise InputError(f"{file.no_aspects} This run cannot find aspects; model=span can.")
        # A whole chunk is kept or none of it, so that a continued job has the same batches.
        for chunk in _chunks(numbered(documents)):
            file.read_log.require_unchanged()
            chunk = self._in_known_languages(chunk, file.read_log)
            predict = partial(self._predict, chunk, not file.names_aspects, explain)
            yield from zip(chunk, progress.step(predict) if progress else predict(), strict=True)
        self.runtime.report_truncation()

    def predict_documents(
        self, documents: Iterable[Document], extract: bool = False, explain: bool = False
    ) -> Results:
        """Each document with an opinion on each aspect. With `extract`, the model finds those."""
        for chunk in _chunks(documents):
            yield from zip(chunk, self._predict(chunk, extract, explain), strict=True)
        self.runtime.report_truncation()

    def identity(self) -> str:
        """A hash of all that the predictions depend on, apart from the text."""
        return digest([self.runtime.identity(), self._languages, self.scheme])

    def reasons_to_skip(self, texts: Sequence[str]) -> list[str | None]:
        """For each of a file's texts, None, or else that the run does not know its language."""
        if not self._languages:
            return [None] * len(texts)
        return [
            code and (code if code == GARBLED else f"another language ({language_name(code)})")
            for code in other_languages(texts, self._languages)
        ]

    @property
    def languages(self) -> list[str]:
        """The names of the languages that it reads. It is empty if it tries any."""
        return [language_name(code) for code in self._languages or ()]

    def _require_language(self, text: str) -> None:
        if reason := self.reasons_to_skip([text])[0]:
            advice = "To label it anyway, pass any_language=True to absc.load."
            known = ", ".join(self.languages)
            raise InputError(f"This text is in {reason}, and the model reads {known}. {advice}")

    def _reading(self, text: str) -> str:
        """The part of a raw review that is read. Of two languages, it is one that is known."""
        first, *others = readings(text)
        return others[0] if others and self.reasons_to_skip([first])[0] else first

    def _in_known_languages(self, chunk: list[Document], read_log: ReadLog) -> list[Document]:
        """A review's columns are judged together, as a title alone seldom shows its language."""
        parts: dict[int, dict[str, None]] = {}
        for document in (document for document in chunk if not document.skipped):
            parts.setdefault(document.number, {})[self._reading(document.text)] = None
        texts = ["\n".join(texts) for texts in parts.values()]
        reasons, counted = dict(zip(parts, self.reasons_to_skip(texts), strict=True)), set()
        for place, document in enumerate(chunk):
            if not document.skipped and (reason := reasons[document.number]):
                if document.number not in counted:
                    read_log.note(document.line, self._why_skipped(reason))
                counted.add(document.number)
                opinions = tuple(Dropped.of(o, reason) for o in document.opinions)
                chunk[place] = replace(document, opinions=opinions, skipped=reason)
        return chunk

    def _why_skipped(self, reason: str) -> str:
        if reason == GARBLED:
            return f"skipped: in {reason}"
        return f"skipped: not in {' or '.join(self.languages)}. {_ANY_LANGUAGE}"

    def _predict(self, chunk: Sequence[Document], extract: bool, explain: bool) -> Groups:
        if extract:
            chunk = [replace(document, text=self._reading(document.text)) for document in chunk]
        groups = self._extract(chunk) if extract else self._classify(chunk)
        if explain:
            return self.runtime.explain(chunk, groups, self.scheme, is_given=not extract)
        return groups

    def _classify(self, documents: Sequence[Document]) -> Groups:
        return self.runtime.classify(documents, self.scheme)

    def _extract(self, documents: Sequence[Document]) -> Groups:
        if not self.finds_aspects:
            raise InputError(
                "This run cannot find aspects, so it must be given them: in an aspect column, or "
                "with --aspect. A run of model=span can find them."
            )
        # Where there is no word, an opinion could only be noise.
        wanted = [not (document.skipped or is_placeholder(document.text)) for document in documents]
        texts = [document.text for document in compress(documents, wanted)]
        found = iter(self.runtime.extract(texts, self.scheme) if texts else ())
        return [
            [replace(opinion, line=document.line) for opinion in next(found)] if is_wanted else []
            for document, is_wanted in zip(documents, wanted, strict=True)
        ]


def _chunks(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Fewer documents at a time if they are long, so that memory is flat and progress shows."""
    chunk, size = list[Document](), 0
    for document in documents:
        is_full = len(chunk) >= _CHUNK or size >= _CHUNK_CHARACTERS
        # The columns of one review stay together.
        if is_full and (document.line != chunk[-1].line or document.column == chunk[-1].column):
            yield chunk
            chunk, size = [], 0
        chunk.append(document)
        size += len(document.text)
    if chunk:
        yield chunk
