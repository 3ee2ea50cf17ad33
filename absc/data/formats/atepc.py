"""PyABSA's `.atepc`: `word tag label` a line, and the sentence again for each of its aspects."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from absc.data.labels import as_written
from absc.data.read_log import ReadLog
from absc.document import Document, Opinion
from trees.errors import excerpt
from trees.io.textfile import MAX_LINE_CHARACTERS, TextFile

START = re.compile(r"(?:\S+[ \t]+(?:O|[BI]-ASP)[ \t]+\S+[ \t]*(?:\n\s*|$)){2}")
_LINE = re.compile(r"(\S.*?)\s(O|[BI]-ASP)\s+(\S+)")


def read(file: TextFile, read_log: ReadLog) -> Iterator[Document]:
    """A document for each block of lines."""
    for is_blank, lines in groupby(file.lines(), key=lambda numbered: not numbered[1].strip()):
        if not is_blank:
            yield _sentence(read_log, lines)


def _sentence(read_log: ReadLog, lines: Iterator[tuple[int, str]]) -> Document:
    words: list[str] = []
    aspects: list[Opinion] = []
    start, first_line, skipped = 0, 0, None
    for number, line in lines:
        first_line = first_line or number
        if not (parts := _LINE.fullmatch(line.strip())):
            cause = f"expected a word, O, B-ASP or I-ASP, and a label; found {excerpt(line)}."
            skipped = skipped or read_log.reject(number, "a malformed line", cause)
            continue
        word, tag, label = parts[1].strip(), parts[2], as_written(parts[3])
        end = start + len(word)
        if end > MAX_LINE_CHARACTERS:
            limit = f"{MAX_LINE_CHARACTERS:,} characters"
            raise read_log.error(number, f"the sentence is over the limit of {limit}.")
        if tag == "I-ASP" and aspects and aspects[-1].end == start - 1:
            aspects[-1] = replace(aspects[-1], end=end)
        elif tag != "O":
            aspects.append(Opinion(start, end, label, first_line))
        words.append(word)
        start = end + 1
    if any(aspect.label for aspect in aspects):  # The others get their turn in another copy.
        aspects = [aspect for aspect in aspects if aspect.label]
    text, usable = " ".join(words), () if skipped else tuple(aspects)
    return Document(text, usable, {"text": text}, first_line, skipped, tokenised=True)
