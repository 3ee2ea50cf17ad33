"""ASTE triplets: `text####[([0, 1], [4], 'POS')]`, by the aspect's and the opinion's words.

DMASTE looks the same, but its `[2, 5]` means words 2 to 5, and `[-1]` is an implicit aspect.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

from absc.data.labels import spelled_out
from absc.data.read_log import AspectError, ReadLog
from absc.document import Document, Opinion
from trees.errors import excerpt
from trees.io.textfile import TextFile
from trees.text.cleaning import chunk_spans
from trees.tree import Span

START = re.compile(r".*####\s*\[\s*[(\[\]]")
_SEPARATOR = re.compile(r"(?:####)++(?!#)")
_THREE_NUMBERS = re.compile(r"\[\s*\d+\s*,\s*\d+\s*,\s*\d")
_EXPECTED = "expected a text, ####, and triplets such as [([0, 1], [4], 'POS')]."


def split_line(line: str) -> tuple[str, str, str]:
    """A line's text, its list of tuples as written, and the field after that list, if any."""
    text, *fields = _SEPARATOR.split(line)  # Older copies have fields of tags in the middle.
    *_, before, last = "", "", *(field.strip() for field in fields)
    if before.startswith("[") and not last.startswith("["):
        return text, before, last
    return text, last, ""


def parse_list(written: str) -> list[Any] | None:
    """The items of a list in Python's notation, or None if it is no such list."""
    try:
        return list(ast.literal_eval(" ".join(written.split())))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None


def is_dmaste(file: TextFile) -> bool:
    """Whether the file has a product category or an implicit aspect, and lists no three words."""
    has_sign = False
    for _, line in file.lines():
        _, triplets, product = split_line(line)
        if _THREE_NUMBERS.search(triplets):
            return False
        has_sign = has_sign or bool(product) or "[-1]" in triplets
    return has_sign


def read(file: TextFile, read_log: ReadLog, by_ends: bool) -> Iterator[Document]:
    """A document for each line, with an opinion for each triplet.

    Args:
        by_ends: a span is given by its first and its last word, as in DMASTE.
    """
    for number, line in file.lines():
        if not line.strip():
            continue
        text, written, product = split_line(line)
        fields = {"text": text, "product_category": product} if product else {"text": text}
        document = Document(text, (), fields, number, tokenised=True)
        triplets = parse_list(written)
        entries = [None] if triplets is None else triplets
        parse = partial(_opinion, read_log, chunk_spans(text), number, by_ends)
        if by_ends:
            yield read_log.parse_all(document, entries, parse)
        else:
            opinions, skipped = read_log.parse_each(number, entries, parse)
            yield replace(document, opinions=read_log.mark_repeats(opinions), skipped=skipped)


def _opinion(
    read_log: ReadLog, words: list[Span], line: int, by_ends: bool, triplet: object
) -> Opinion:
    match triplet:
        case [[_, *_] as aspect, [*opinion], str(label)]:
            places, opinions = _spans(words, aspect, by_ends), _spans(words, opinion, by_ends)
            if len(opinions) == len(opinion) == 2:
                read_log.note(line, "with two opinion words apart, not read as a DMASTE range")
            span = (places[0][0], places[-1][1]) if places else None
            return read_log.opinion(line, span, spelled_out(label), opinions)
    raise AspectError("bad triplets", _EXPECTED)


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
