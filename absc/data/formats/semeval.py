"""The XML of SemEval 2014, 2015 and 2016, and of MAMS."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from lxml import etree

from absc.data.labels import as_written
from absc.data.offsets import Mark, checked, find_aspect, same_words
from absc.data.read_log import AspectError, ReadLog
from absc.document import Document, Opinion
from trees.errors import InputError
from trees.io.textfile import MAX_LINE_CHARACTERS, TextFile

START = re.compile(r"<(\?xml|!DOCTYPE|!--|sentences?\b|reviews?\b)", re.IGNORECASE)
_OPINION_TAGS = ("aspectterm", "opinion")


def read(file: TextFile, read_log: ReadLog) -> Iterator[Document]:
    for sentence in _sentences(file):
        text = "".join(part for node in _below(sentence, "text") for part in node.itertext())
        line, opinions, skipped = sentence.sourceline, [], None
        for node in _below(sentence, *_OPINION_TAGS, "aspectcategory"):
            try:
                opinions.append(_opinion(read_log, text, node))
            except AspectError as error:
                skipped = read_log.reject(node.sourceline, error.kind, str(error))
        fields = {**sentence.attrib, "text": text}
        document = Document(text, read_log.mark_repeats(opinions), fields, line)
        yield document if document.aspects else replace(document, skipped=skipped)


def no_aspects(file: TextFile) -> InputError | None:
    """The error for whoever needs aspects, if the file has only sentences."""
    if any(_below(sentence, *_OPINION_TAGS) for sentence in _sentences(file)):
        return None
    return InputError(f"{file.path} has no usable example: read as XML, it names no aspect.")


def _opinion(read_log: ReadLog, text: str, node: etree._Element) -> Opinion:
    line, term, category = (
        node.sourceline,
        node.get("term", node.get("target")),
        node.get("category"),
    )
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
            offsets = find_aspect(Mark(text, term, *offsets))
            read_log.note(line, "moved to the term, as their offsets count otherwise")
        except AspectError:
            checked(text, offsets)
            read_log.note(line, "kept by their offsets, which hold other text than the term")
    return Opinion(*checked(text, offsets), label, line, category=category)


def _sentences(file: TextFile) -> Iterator[etree._Element]:
    """Each `<sentence>` in turn. It is emptied afterwards, so that the tree stays small."""
    # The text is decoded already. XML allows nothing before its declaration, not even a blank line.
    content = re.sub(r"\A(\s*)<\?xml[^>\n]*\?>", r"\1", file.read(), flags=re.IGNORECASE).encode()
    options = {"encoding": "utf-8", "resolve_entities": False, "no_network": True}
    ancestors: list[str] = []
    try:
        for event, node in etree.iterparse(io.BytesIO(content), ("start", "end"), **options):
            if event == "start":
                ancestors.append(_name(node))
            if cause := _refusal(node, ancestors):
                raise file.error(node.sourceline, cause)
            if event == "end" and ancestors.pop() == "sentence":
                yield node
                node.clear()
    except etree.XMLSyntaxError as error:
        cause = f"the XML is malformed ({error.msg})."
        if "Excessive depth" in error.msg:  # Its own advice is for programmers.
            cause = "the nesting is over the limit of 256."
        raise file.error(error.lineno, cause) from error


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
