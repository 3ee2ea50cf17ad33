"""ASTE triplets: `text####[([0, 1], [4], 'POS')]`, by the aspect's and the opinion's words."""

import ast
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any

from absc.data.labels import as_written
from absc.data.read_log import AspectError, ReadLog
from absc.document import Document, Opinion
from trees.cleaning import chunk_spans
from trees.errors import excerpt
from trees.io.textfile import TextFile
from trees.tree import Span

START = re.compile(r".*####\s*\[\s*[(\[\]]")
_SEPARATOR = re.compile(r"(?:####)++(?!#)")
_LABELS = {"POS": "positive", "NEG": "negative", "NEU": "neutral"}
_EXPECTED = "expected a text, ####, and triplets such as [([0, 1], [4], 'POS')]."


def read(file: TextFile, read_log: ReadLog) -> Iterator[Document]:
    """A document for each line, with an opinion for each triplet."""
    for number, line in file.lines():
        if not line.strip():
            continue
        text, *fields = _SEPARATOR.split(line)  # Older copies have fields of tags in the middle.
        try:
            triplets = list(ast.literal_eval(fields[-1].strip()))
        except (ValueError, TypeError, IndexError, SyntaxError, RecursionError, MemoryError):
            triplets = [None]
        parse = partial(_opinion, chunk_spans(text), number)
        opinions, skipped = read_log.parse_each(number, triplets, parse)
        yield Document(
            text, read_log.mark_repeats(opinions), {"text": text}, number, skipped, tokenised=True
        )


def _opinion(words: list[Span], line: int, triplet: object) -> Opinion:
    match triplet:
        case [[_, *_] as aspect, [*opinion], str(label)]:
            (start, _), *_ = places = _runs(words, aspect)
            name = _LABELS.get(label.upper()) or as_written(label)
            return Opinion(start, places[-1][1], name, line, opinion_spans=_runs(words, opinion))
    raise AspectError("bad triplets", _EXPECTED)


def _runs(words: list[Span], numbers: Sequence[Any]) -> tuple[Span, ...]:
    """The characters of each unbroken run of word numbers."""
    if not all(type(number) is int and 0 <= number < len(words) for number in numbers):
        message = f"the words {excerpt(str(numbers))} are not among the text's {len(words)}."
        raise AspectError("bad offsets", message)
    runs = groupby(enumerate(sorted(set(numbers))), key=lambda pair: pair[1] - pair[0])
    spans = ([words[number] for _, number in run] for _, run in runs)
    return tuple((run[0][0], run[-1][1]) for run in spans)
