"""Three lines an example: the sentence with `$T$`, the aspect, the label."""

import re
from collections.abc import Iterator

from absc.data.labels import as_written
from absc.data.offsets import Annotation, checked, find_aspect
from absc.data.read_log import AspectError, ReadLog
from absc.document import Document, Opinion
from trees.errors import excerpt
from trees.io.textfile import TextFile
from trees.tree import Span

MARKER = "$T$"
SUFFIXES = (".seg", ".raw", ".dat")
_GLUED_EDGE = re.compile(r"(?<=\S)(?=\$T\$)|(?<=\$T\$)(?=\S)")


def read(file: TextFile, read_log: ReadLog, tokenised: bool) -> Iterator[Document]:
    """A document for each three lines."""
    lines = file.lines()
    for number, sentence in lines:
        if not sentence.strip():
            continue
        term, label = (next(lines, (0, ""))[1].strip() for _ in range(2))
        for offset, (role, line) in enumerate([("aspect", term), ("label", label)], start=1):
            if MARKER in line:
                cause = f"expected the {role}, found the sentence {excerpt(line)}."
                raise read_log.error(number + offset, f"{cause} An example has three lines.")
        text, aspects, skipped = sentence, [], None
        try:
            if term == "NULL" and "NULL" not in sentence:
                text = sentence.replace(MARKER, "")
                aspects = [read_log.opinion(number, None, as_written(label))]
            else:
                text, span = _filled(read_log, number, sentence, term, tokenised)
                aspects = [Opinion(*span, as_written(label), number)]
        except AspectError as error:
            skipped = read_log.reject(number + (not term), error.kind, str(error))
        fields = {"text": text, "aspect": term, "label": label}
        yield Document(text, tuple(aspects), fields, number, skipped, tokenised)


def _filled(
    read_log: ReadLog, line: int, sentence: str, term: str, tokenised: bool
) -> tuple[str, Span]:
    if not term:
        raise AspectError("no aspect", "expected the aspect, but the line is empty.")
    before, marker, after = sentence.partition(MARKER)
    if not marker:
        try:
            span = find_aspect(Annotation(sentence, term))
        except AspectError as error:
            raise AspectError(error.kind, f"there is no {MARKER} marker, and {error}") from error
        read_log.note(line, f"found by their words, as there is no {MARKER} marker")
        return sentence, span
    if MARKER in after:
        read_log.note(line, f"with several {MARKER} markers, of which the first is the aspect")
        after = _GLUED_EDGE.sub(" ", after) if tokenised else after
    text = before + term + after.replace(MARKER, term)
    span = len(before), len(before) + len(term)
    return text, span if tokenised else checked(text, span)
