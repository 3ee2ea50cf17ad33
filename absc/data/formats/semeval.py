"""The XML of SemEval 2014, 2015 and 2016, and of MAMS."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

from lxml import etree

from absc.data.labels import as_written
from absc.data.offsets import Annotation, checked, find_aspect, same_words
from absc.data.read_log import AspectError, ReadLog
from absc.document import Document, Opinion
from trees.errors import InputError
from trees.io.textfile import MAX_LINE_CHARACTERS, TextFile

START = re.compile(r"<(\?xml|!DOCTYPE|!--|sentences?\b|reviews?\b)", re.IGNORECASE)
_OPINION_TAGS = ("aspectterm", "opinion")


def read(file: TextFile, read_log: ReadLog) -> Iterator[Document]:
    """A document for each `<sentence>`."""
    for sentence, lines in _sentences(file):
        text = "".join(part for node in _below(sentence, "text") for part in node.itertext())
        opinions, skipped = [], None
        for node in _below(sentence, *_OPINION_TAGS, "aspectcategory"):
            try:
                opinions.append(_opinion(read_log, text, node, lines[node]))
            except AspectError as error:
                skipped = read_log.reject(lines[node], error.kind, str(error))
        fields = {**sentence.attrib, "text": text}
        document = Document(text, read_log.mark_repeats(opinions), fields, lines[sentence])
        yield document if document.aspects else replace(document, skipped=skipped)


def no_aspects(file: TextFile) -> InputError | None:
    """The error for whoever needs aspects, if the file has only sentences."""
    if any(_below(sentence, *_OPINION_TAGS) for sentence, _ in _sentences(file)):
        return None
    return InputError(f"{file.path} has no usable example: read as XML, it names no aspect.")


def _opinion(read_log: ReadLog, text: str, node: etree._Element, line: int) -> Opinion:
    term, category = node.get("term", node.get("target")), node.get("category")
    label = as_written(node.get("polarity", "").casefold())
    if _name(node) == "aspectcategory":  # SemEval 2014 marks categories apart from aspects.
        return Opinion(None, None, label, line, category=category)
    if node.get("target") == "NULL" or (term is None and node.get("from") is None):
        return read_log.implicit(line, label, category)
    try:
        offsets = int(node.attrib["from"]), int(node.attrib["to"])
    except (KeyError, ValueError):
        message = "the aspect needs whole numbers in `from` and `to`."
        raise AspectError("bad offsets", message) from None
    if term and not same_words(term, text[slice(*offsets)]):
        try:
            offsets = find_aspect(Annotation(text, term, *offsets))
            read_log.note(line, "moved to the term, as their offsets count otherwise")
        except AspectError:
            checked(text, offsets)
            read_log.note(line, "kept by their offsets, which hold other text than the term")
    return Opinion(*checked(text, offsets), label, line, category=category)


def _sentences(file: TextFile) -> Iterator[tuple[etree._Element, dict[etree._Element, int]]]:
    """Each `<sentence>` with the lines of its elements. It is then emptied, to save memory."""
    path: list[str] = []
    lines = {}
    for line, event, node in _events(file):
        if event == "start":
            path.append(_name(node))
            lines[node] = line
        if cause := _refusal(node, path):
            raise file.error(line, cause)
        if event == "end" and path.pop() == "sentence":
            yield node, lines
            node.clear()
            lines = {ancestor: lines[ancestor] for ancestor in node.iterancestors()}


def _events(file: TextFile) -> Iterator[tuple[int, str, etree._Element]]:
    """The parser is fed a line at a time, as its own line numbers are inexact past 65,535."""
    parser = etree.XMLPullParser(("start", "end"), encoding="utf-8", resolve_entities=False)
    line, has_begun = 1, False
    try:
        with file.open() as stream:
            for part in iter(partial(stream.readline, 2**16), ""):
                # XML allows nothing before its declaration, not even a blank line.
                parser.feed((part if has_begun else part.lstrip()).encode())
                yield from ((line, event, node) for event, node in parser.read_events())
                line, has_begun = line + part.endswith("\n"), has_begun or not part.isspace()
        parser.close()
    except etree.XMLSyntaxError as error:
        cause = f"the XML is malformed ({error.msg.partition(', line')[0]})."
        if "Excessive depth" in error.msg:  # Its own advice is for programmers.
            cause = "the nesting is over the limit of 256."
        raise file.error(line, cause) from error


def _refusal(node: etree._Element, path: list[str]) -> str | None:
    """Why an element cannot be read, if it cannot. `path` has the names from the root to it."""
    declared = node.getroottree().docinfo.internalDTD if len(path) == 1 else None
    for entity in chain(declared.entities() if declared else (), node.iterchildren(etree.Entity)):
        return f"the file uses its own XML entity ({entity.name}), and entity expansion is refused."
    if max(map(len, [node.text or "", *node.values()])) > MAX_LINE_CHARACTERS:
        return f"a text or attribute is over the limit of {MAX_LINE_CHARACTERS:,} characters."
    if path[-1] in _OPINION_TAGS and "sentence" not in path:
        return f"<{node.tag}> is outside a <sentence>."
    return None


def _below(sentence: etree._Element, *names: str) -> list[etree._Element]:
    return [node for node in sentence.iter(etree.Element) if _name(node) in names]


def _name(node: etree._Element) -> str:
    return node.tag.rpartition("}")[2].lower()
