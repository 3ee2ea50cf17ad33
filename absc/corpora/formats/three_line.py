"""Three lines an example: the sentence with `$T$`, the aspect, the label."""

import re
from collections.abc import Iterator

from absc.corpora.document import Aspect, Document
from absc.corpora.labels import as_written
from absc.corpora.offsets import Mark
from absc.corpora.placing import AspectError, checked, place
from absc.corpora.tally import Tally
from trees.errors import excerpt
from trees.io.textfile import TextFile
from trees.tree import Span

MARKER = "$T$"
SUFFIXES = (".seg", ".raw", ".dat")
_GLUED_EDGE = re.compile(r"(?<=\S)(?=\$T\$)|(?<=\$T\$)(?=\S)")


def read(file: TextFile, tally: Tally, tokenised: bool) -> Iterator[Document]:
    lines = file.lines()
    for number, sentence in lines:
        if not sentence.strip():
            continue
        term, label = (next(lines, (0, ""))[1].strip() for _ in range(2))
        for offset, (role, found) in enumerate([("aspect", term), ("label", label)], start=1):
            if MARKER in found:
                cause = f"expected the {role}, found the sentence {excerpt(found)}."
                raise tally.error(number + offset, f"{cause} An example has three lines.")
        text, aspects, skipped = sentence, [], None
        try:
            if term == "NULL" and "NULL" not in sentence:
                text = sentence.replace(MARKER, "")
                tally.drop(number, "NULL target")
            else:
                text, span = _filled(tally, number, sentence, term, tokenised)
                aspects = [Aspect(*span, as_written(label), number)]
        except AspectError as error:
            skipped = tally.reject(number + (not term), error.kind, str(error))
        fields = {"text": text, "aspect": term, "label": label}
        yield Document(text, tuple(aspects), fields, number, skipped, tokenised)


def _filled(tally: Tally, line: int, sentence: str, term: str, tokenised: bool) -> tuple[str, Span]:
    if not term:
        raise AspectError("no aspect", "expected the aspect, but the line is empty.")
    before, marker, after = sentence.partition(MARKER)
    if not marker:
        try:
            span = place(Mark(sentence, term))
        except AspectError as error:
            raise AspectError(error.kind, f"there is no {MARKER} marker, and {error}") from error
        tally.note(line, f"found by their words, as there is no {MARKER} marker")
        return sentence, span
    if MARKER in after:
        tally.note(line, f"with several {MARKER} markers, of which the first is the aspect")
        after = _GLUED_EDGE.sub(" ", after) if tokenised else after
    text = before + term + after.replace(MARKER, term)
    span = len(before), len(before) + len(term)
    return text, span if tokenised else checked(text, span)
