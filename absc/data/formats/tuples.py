"""Triplets and quads, with one text on each line.

ASTE has `text####[([0, 1], [4], 'POS')]`, by the aspect's and the opinion's words. DMASTE looks the
same, but its `[2, 5]` means words 2 to 5, and `[-1]` is an implicit aspect.

OATS has `text####[[aspect, category, label, opinion]]`, with words in place of offsets, and `NULL`
for what is implicit. M-ABSA's tuples are the same without the opinion.

ACOS has a text, then `0,1 FOOD#QUALITY 2 3,4` for each quad, with tabs between them.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby, islice
from typing import Any

from absc.data.labels import as_written, spelled_out
from absc.data.offsets import NEAREST, nearest_pair, require_phrase, spaced_words, word_range
from absc.data.read_log import AspectError, ReadLog
from absc.document import Document, Opinion
from trees.errors import excerpt
from trees.io.textfile import TextFile
from trees.text.words import is_tokenised
from trees.tree import Span

_LISTED = re.compile(r".*####\s*\[\s*[(\[\]]")
_SEPARATOR = re.compile(r"(?:####)++(?!#)")
_THREE_NUMBERS = re.compile(r"\[\s*\d+\s*,\s*\d+\s*,\s*\d")
_FIRST_ITEM = re.compile(r"\[\s*[(\[]\s*(\S)")
_INNER_APOSTROPHE = re.compile(r"(?<![\[(\\])(?<!, )(?<!,)'(?!\s*[,\])])")
_QUAD = re.compile(
    r"(-?\d{1,9}),(-?\d{1,9}) ++(\S[^\t]{0,199}?) ++(\S++) ++(-?\d{1,9}),(-?\d{1,9})"
)
_OFFSETS_AT_END = re.compile(r" [012] -?\d{1,9},-?\d{1,9} *$")
_ACOS_LABELS = {"0": "negative", "1": "neutral", "2": "positive"}
_SAMPLE_LINES = 500


def layout_of(file: TextFile, head: str) -> str | None:
    """The name of the file's layout, if it is one of these. `head` is its start."""
    if not any(map(_LISTED.match, head.split("\n", 5)[:5])):
        cells = (line.partition("\t")[2].lstrip('" ') for line in head.splitlines())
        return "ACOS" if any(map(_QUAD.match, cells)) else None
    firsts = filter(None, (_FIRST_ITEM.match(_split(line)[1]) for _, line in file.lines()))
    if next((first[1] in "'\"" for first in firsts), False):
        return "OATS"
    # DMASTE has a product category or an implicit aspect, and lists no three words.
    has_sign = False
    for _, triplets, product in (_split(line) for _, line in file.lines()):
        if _THREE_NUMBERS.search(triplets):
            return "ASTE"
        has_sign = has_sign or bool(product) or "[-1]" in triplets
    return "DMASTE" if has_sign else "ASTE"


class TupleFile:
    """The reader of a file in that `layout`."""

    def __init__(self, file: TextFile, layout: str, read_log: ReadLog) -> None:
        self._file, self._layout, self._log = file, layout, read_log

    def read(self) -> Iterator[Document]:
        """A document for each line, with an opinion for each tuple."""
        layout, file = self._layout, self._file
        parse = {"ACOS": self._quad, "OATS": self._by_words}.get(layout, self._triplet)
        sample = (_split(line)[0] for _, line in islice(file.lines(), _SAMPLE_LINES))
        tokenised = layout != "OATS" or is_tokenised("\n".join(sample))
        for number, line in file.lines():
            if line.strip():
                text, entries, others = _cells(line) if layout == "ACOS" else _listed(line, layout)
                document = Document(text, (), {"text": text, **others}, number, tokenised=tokenised)
                yield self._log.parse(document, entries, parse, as_one=layout != "ASTE")

    def _quad(self, document: Document, cell: Any) -> Opinion:
        if not (quad := _QUAD.fullmatch(cell)):
            example = "such as `0,1 FOOD#QUALITY 2 3,4`, after a tab"
            raise AspectError("bad quad", f"{excerpt(cell)} is not a quad {example}.")
        aspect = word_range(document.text, int(quad[1]), int(quad[2]))
        opinion = word_range(document.text, int(quad[5]), int(quad[6]))
        label = _ACOS_LABELS.get(quad[4]) or spelled_out(quad[4])
        spans = (opinion,) if opinion else ()
        return self._log.opinion(document.line, aspect, label, spans, quad[3])

    def _triplet(self, document: Document, triplet: Any) -> Opinion:
        line, words, by_ends = document.line, spaced_words(document.text), self._layout == "DMASTE"
        match triplet:
            case [[_, *_] as aspect, [*opinion], str(label)]:
                places, opinions = _spans(words, aspect, by_ends), _spans(words, opinion, by_ends)
                if len(opinions) == len(opinion) == 2:
                    self._log.note(line, "with two opinion words apart, not read as a DMASTE range")
                span = (places[0][0], places[-1][1]) if places else None
                return self._log.opinion(line, span, spelled_out(label), opinions)
        raise _malformed("triplets", "triplets such as [([0, 1], [4], 'POS')]")

    def _by_words(self, document: Document, entry: Any) -> Opinion:
        return by_words(self._log, document, entry)


def by_words(read_log: ReadLog, document: Document, entry: Any) -> Opinion:
    """The opinion of `[aspect, category, label, opinion]`, whose words are found in the text."""
    match entry:
        case [str(term), str(category), str(label)]:
            phrase = "NULL"
        case [str(term), str(category), str(label), str(phrase)]:
            pass
        case _:
            raise _malformed("quad", "quads such as [['soup', 'food', 'negative', 'cold']]")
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


def _malformed(kind: str, example: str) -> AspectError:
    return AspectError(f"bad {kind}", f"expected a text, ####, and {example}.")


def _split(line: str) -> tuple[str, str, str]:
    """A line's text, its list of tuples as written, and the field after that list, if any."""
    text, *fields = _SEPARATOR.split(line)  # Older copies have fields of tags in the middle.
    *_, before, last = "", "", *(field.strip() for field in fields)
    if before.startswith("[") and not last.startswith("["):
        return text, before, last
    return text, last, ""


def _listed(line: str, layout: str) -> tuple[str, list[Any], dict[str, str]]:
    """A line's text, the items of its list in Python's notation, and its other fields."""
    text, written, product = _split(line)
    others = {"product_category": product} if product and layout != "OATS" else {}
    # M-ABSA leaves some apostrophes unescaped, as in `'l'hôtel'`.
    mended = [_INNER_APOSTROPHE.sub(r"\\'", written)] if layout == "OATS" else []
    for notation in (written, *mended):
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return text, list(ast.literal_eval(" ".join(notation.split()))), others
    return text, [None], others


def _cells(line: str) -> tuple[str, list[Any], dict[str, str]]:
    """The same for a line whose quads stand between tabs."""
    text, *cells = line.split("\t")
    if '\t"' in line:  # A spreadsheet saved it. Otherwise quotes are words of the text.
        text, *cells = map(_unquoted, [text, *cells])
    if _OFFSETS_AT_END.search(text):  # Quads that lost their tab must not become words.
        cells = [line]
    return text, list(filter(None, map(str.strip, cells))), {}


def _unquoted(cell: str) -> str:
    is_quoted = len(cell) > 1 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"') if is_quoted else cell


def _spans(words: list[Span], numbers: Sequence[Any], by_ends: bool) -> tuple[Span, ...]:
    """The characters of each unbroken run of words. An implicit aspect or opinion has none."""
    if list(numbers) in ([], [-1]):
        return ()
    if not all(type(number) is int and 0 <= number < len(words) for number in numbers):
        message = f"the words {excerpt(str(numbers))} are not among the text's {len(words)}."
        raise AspectError("bad offsets", message)
    if by_ends:
        if numbers[0] > numbers[-1]:
            raise AspectError("bad offsets", f"the span {numbers} ends before it starts.")
        return ((words[numbers[0]][0], words[numbers[-1]][1]),)
    runs = groupby(enumerate(sorted(set(numbers))), key=lambda pair: pair[1] - pair[0])
    spans = ([words[number] for _, number in run] for _, run in runs)
    return tuple((run[0][0], run[-1][1]) for run in spans)


def _occurrences(text: str, role: str, phrase: str) -> list[Span]:
    phrase = phrase.strip()
    if phrase == "NULL" or (phrase.casefold() == "null" and "null" not in text.casefold()):
        return []
    return require_phrase(text, phrase, role)
