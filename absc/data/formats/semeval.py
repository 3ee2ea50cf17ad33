"""The XML of SemEval 2014, 2015 and 2016, and of MAMS."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from xml.parsers import expat

from absc.data.labels import as_written
from absc.data.offsets import (
    CONVENTIONS,
    Annotation,
    OffsetConvention,
    checked,
    find_aspect,
    infer_convention,
    same_words,
)
from absc.data.read_log import AspectError, ReadLog
from absc.document import Document, Opinion
from trees.errors import InputError
from trees.io.textfile import MAX_LINE_CHARACTERS, MAX_NESTING, TextFile

START = re.compile(r"<(\?xml|!DOCTYPE|!--|sentences?\b|reviews?\b)", re.IGNORECASE)
_CATEGORY = "aspectcategory"  # SemEval 2014 marks categories apart from aspects.
_CHUNK = 2**16
_Element = tuple[int, str, dict[str, str]]  # Its line, tag and attributes.


@dataclass
class _Sentence:
    line: int = 0
    attributes: dict[str, str] = field(default_factory=dict)
    text: str = ""
    elements: list[_Element] = field(default_factory=list)


def read(file: TextFile, read_log: ReadLog) -> Iterator[Document]:
    """A document for each `<sentence>`."""
    # This takes a pass of its own, so it waits for a term that its offsets miss.
    convention = cache(lambda: infer_convention(_annotations(file), CONVENTIONS, read_log)[0])
    for sentence in _Parser(file).sentences():
        opinions, skipped = [], None
        for element in sentence.elements:
            try:
                opinions.append(_opinion(read_log, convention, sentence.text, element))
            except AspectError as error:
                skipped = read_log.reject(element[0], error.kind, str(error))
        fields = {**sentence.attributes, "text": sentence.text}
        document = Document(sentence.text, tuple(opinions), fields, sentence.line)
        yield document if document.aspects else replace(document, skipped=skipped)


def no_aspects(file: TextFile) -> InputError | None:
    """The error for whoever needs aspects, if the file has only sentences."""
    tags = (tag for sentence in _Parser(file).sentences() for _, tag, _ in sentence.elements)
    if any(tag != _CATEGORY for tag in tags):
        return None
    return InputError(f"{file.path} has no usable example: read as XML, it names no aspect.")


def _annotations(file: TextFile) -> Iterator[Annotation]:
    for sentence in _Parser(file).sentences():
        for line, _, given in sentence.elements:
            with suppress(KeyError, ValueError):  # Reading reports what is malformed.
                term = given.get("term") or given["target"]
                yield Annotation(sentence.text, term, int(given["from"]), int(given["to"]), line)


def _opinion(
    read_log: ReadLog, convention: Callable[[], OffsetConvention], text: str, element: _Element
) -> Opinion:
    line, tag, given = element
    term, category = given.get("term", given.get("target")), given.get("category")
    label = as_written(given.get("polarity", "").casefold())
    if tag == _CATEGORY:
        return Opinion(None, None, label, line, category=category)
    if given.get("target") == "NULL" or (term is None and "from" not in given):
        return read_log.opinion(line, None, label, (), category)
    try:
        offsets = int(given["from"]), int(given["to"])
    except (KeyError, ValueError):
        message = "the aspect needs whole numbers in `from` and `to`."
        raise AspectError("bad offsets", message) from None
    if term and not same_words(term, text[slice(*offsets)]):
        try:
            offsets = find_aspect(Annotation(text, term, *offsets), convention=convention())
            read_log.note(line, "moved to the term, as their offsets count otherwise")
        except AspectError:
            checked(text, offsets)
            read_log.note(line, "kept by their offsets, which hold other text than the term")
    return Opinion(*checked(text, offsets), label, line, category=category)


class _Parser:
    """Streams sentences out of expat. lxml is slower here, and its line numbers stop at 65,535."""

    def __init__(self, file: TextFile) -> None:
        self._file = file
        self._open: list[str] = []
        self._current = _Sentence()
        self._finished: list[_Sentence] = []
        self._skipped_lines = 0
        self._expat = expat.ParserCreate("utf-8")  # The text is decoded already.
        self._expat.buffer_text = True
        self._expat.StartElementHandler = self._start
        self._expat.EndElementHandler = self._end
        self._expat.CharacterDataHandler = self._characters
        self._expat.EntityDeclHandler = self._entity
        self._expat.SkippedEntityHandler = self._entity

    def sentences(self) -> Iterator[_Sentence]:
        with self._file.open() as stream:
            chunk = stream.read(_CHUNK)
            # XML allows nothing before its declaration, not even a blank line.
            self._skipped_lines = chunk.count("\n") - chunk.lstrip().count("\n")
            chunk, fed = chunk.lstrip(), 0
            while True:
                data = chunk.encode()
                fed += len(data)
                try:
                    self._expat.Parse(data, not chunk)
                except expat.ExpatError as error:
                    cause = f"the XML is malformed ({expat.ErrorString(error.code)})."
                    raise self._file.error(self._line, cause) from error
                yield from self._finished
                self._finished.clear()
                if not chunk:
                    return
                self._limit("one tag", fed - self._expat.CurrentByteIndex - 4 * _CHUNK)
                chunk = stream.read(_CHUNK)

    @property
    def _line(self) -> int:
        return self._expat.CurrentLineNumber + self._skipped_lines

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._open.append(name.lower())
        if len(self._open) > MAX_NESTING:
            raise self._file.error(self._line, f"the nesting is over the limit of {MAX_NESTING}.")
        if self._open[-1] == "sentence":
            self._current = _Sentence(self._line, attributes)
        elif self._open[-1] in ("aspectterm", "opinion", _CATEGORY):
            if "sentence" not in self._open:
                raise self._file.error(self._line, f"<{name}> is outside a <sentence>.")
            self._current.elements.append((self._line, self._open[-1], attributes))

    def _end(self, _name: str) -> None:
        if self._open.pop() == "sentence":
            self._finished.append(self._current)
            self._current = _Sentence()

    def _characters(self, text: str) -> None:
        if "text" in self._open:
            self._current.text += text
            self._limit("the text", len(self._current.text))

    def _entity(self, name: str, *_details: object) -> None:
        cause = f"the file uses its own XML entity ({name}), and entity expansion is refused."
        raise self._file.error(self._line, cause)

    def _limit(self, what: str, size: int) -> None:
        if size > MAX_LINE_CHARACTERS:
            cause = f"{what} is over the limit of {MAX_LINE_CHARACTERS:,} characters."
            raise self._file.error(self._line, cause)
