"""ACOS quads: a text, then `0,1 FOOD#QUALITY 2 3,4` for each quad, with tabs between them."""

import re
from collections.abc import Iterator
from functools import partial

from absc.data.labels import spelled_out
from absc.data.offsets import word_range
from absc.data.read_log import AspectError, ReadLog
from absc.document import Document, Opinion
from trees.errors import excerpt
from trees.io.textfile import TextFile
from trees.text.cleaning import chunk_spans
from trees.tree import Span

_QUAD = re.compile(
    r"(-?\d{1,9}),(-?\d{1,9}) ++(\S[^\t]{0,199}?) ++(\S++) ++(-?\d{1,9}),(-?\d{1,9})"
)
_OFFSETS_AT_END = re.compile(r" [012] -?\d{1,9},-?\d{1,9} *$")
_LABELS = {"0": "negative", "1": "neutral", "2": "positive"}


def fits(head: str) -> bool:
    """Whether a quad follows the text on one of a file's first lines."""
    return any(_QUAD.match(line.partition("\t")[2].lstrip('" ')) for line in head.splitlines())


def read(file: TextFile, read_log: ReadLog) -> Iterator[Document]:
    """A document for each line, with an opinion for each quad."""
    for number, line in file.lines():
        if line.strip():
            text, *cells = line.split("\t")
            if '\t"' in line:  # A spreadsheet saved it. Otherwise quotes are words of the text.
                text, *cells = map(_unquoted, [text, *cells])
            if _OFFSETS_AT_END.search(text):  # Quads that lost their tab must not become words.
                cells = [line]
            document = Document(text, (), {"text": text}, number, tokenised=True)
            parse = partial(_opinion, read_log, chunk_spans(text), number)
            yield read_log.parse_all(document, filter(None, map(str.strip, cells)), parse)


def _unquoted(cell: str) -> str:
    is_quoted = len(cell) > 1 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"') if is_quoted else cell


def _opinion(read_log: ReadLog, words: list[Span], line: int, cell: str) -> Opinion:
    if not (quad := _QUAD.fullmatch(cell)):
        message = f"{excerpt(cell)} is not a quad such as `0,1 FOOD#QUALITY 2 3,4`, after a tab."
        raise AspectError("bad quad", message)
    aspect = word_range(words, int(quad[1]), int(quad[2]))
    opinion = word_range(words, int(quad[5]), int(quad[6]))
    label = _LABELS.get(quad[4]) or spelled_out(quad[4])
    return read_log.opinion(line, aspect, label, (opinion,) if opinion else (), quad[3])
