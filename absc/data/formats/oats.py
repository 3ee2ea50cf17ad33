"""OATS quads: `text####[[aspect, category, label, opinion]]`, with words in place of offsets.

M-ABSA's tuples are the same without the opinion. `NULL` is an implicit aspect or opinion.
"""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

from absc.data.formats.aste import parse_list, split_line
from absc.data.labels import as_written, spelled_out
from absc.data.offsets import NEAREST, nearest_pair, require_phrase
from absc.data.read_log import AspectError, ReadLog
from absc.document import Document, Opinion
from trees.errors import excerpt
from trees.io.textfile import TextFile
from trees.text.words import is_tokenised
from trees.tree import Span

_FIRST_ITEM = re.compile(r"\[\s*[(\[]\s*(\S)")
_INNER_APOSTROPHE = re.compile(r"(?<![\[(\\])(?<!, )(?<!,)'(?!\s*[,\])])")
_EXPECTED = "expected a text, ####, and quads such as [['soup', 'food', 'negative', 'cold']]."
_SAMPLE_LINES = 500


def fits(file: TextFile) -> bool:
    """Whether the file's first tuple starts with words, where ASTE's starts with numbers."""
    firsts = (_FIRST_ITEM.match(split_line(line)[1]) for _, line in file.lines())
    return next((first[1] in "'\"" for first in firsts if first), False)


def read(file: TextFile, read_log: ReadLog) -> Iterator[Document]:
    """A document for each line, with an opinion for each tuple."""
    sample = (split_line(line)[0] for _, line in islice(file.lines(), _SAMPLE_LINES))
    tokenised = is_tokenised("\n".join(sample))
    for number, line in file.lines():
        if line.strip():
            text, written, _ = split_line(line)
            document = Document(text, (), {"text": text}, number, tokenised=tokenised)
            yield read_log.parse_all(
                document, _tuples(written), partial(_opinion, read_log, document)
            )


def _tuples(written: str) -> list[Any]:
    """M-ABSA leaves some apostrophes unescaped, as in `'l'hôtel'`."""
    tuples = parse_list(written)
    if tuples is None:
        tuples = parse_list(_INNER_APOSTROPHE.sub(r"\\'", written))
    return [None] if tuples is None else tuples


def _opinion(read_log: ReadLog, document: Document, entry: object) -> Opinion:
    match entry:
        case [str(term), str(category), str(label)]:
            phrase = "NULL"
        case [str(term), str(category), str(label), str(phrase)]:
            pass
        case _:
            raise AspectError("bad quad", _EXPECTED)
    aspects = _occurrences(document.text, "aspect", term)
    opinions = _occurrences(document.text, "opinion", phrase)
    if len(aspects) > 1 or len(opinions) > 1:
        if not (pair := aspects and opinions and nearest_pair(aspects, opinions)):
            repeated = excerpt(term if len(aspects) > 1 else phrase)
            message = f"{repeated} occurs several times, and nothing shows which is meant."
            raise AspectError("ambiguous words", message)
        aspects, opinions = [pair[0]], [pair[1]]
        read_log.note(document.line, NEAREST)
    aspect = aspects[0] if aspects else None
    return read_log.opinion(
        document.line, aspect, spelled_out(label), tuple(opinions), as_written(category)
    )


def _occurrences(text: str, role: str, phrase: str) -> list[Span]:
    phrase = phrase.strip()
    if phrase == "NULL" or (phrase.casefold() == "null" and "null" not in text.casefold()):
        return []
    return require_phrase(text, phrase, role)
