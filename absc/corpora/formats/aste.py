"""ASTE triplets: `text####[([0, 1], [4], 'POS')]`, by the aspect's and the opinion's words."""

import ast
import re
from collections.abc import Iterator
from functools import partial
from itertools import groupby

from absc.corpora.document import Aspect, Document
from absc.corpora.labels import as_written
from absc.corpora.placing import AspectError, usable
from absc.corpora.repeats import merge_repeats
from absc.corpora.tally import Tally
from absc.corpora.words import chunk_spans
from trees.errors import excerpt
from trees.io.textfile import TextFile
from trees.tree import Span

START = re.compile(r".*####\s*\[\s*[(\[\]]")
_SEPARATOR = re.compile(r"(?:####)++(?!#)")
_LABELS = {"POS": "positive", "NEG": "negative", "NEU": "neutral"}
_EXPECTED = "expected a text, ####, and triplets such as [([0, 1], [4], 'POS')]."


def read(file: TextFile, tally: Tally) -> Iterator[Document]:
    for number, line in file.lines():
        if not line.strip():
            continue
        text, *fields = _SEPARATOR.split(line)  # Older copies have fields of tags in the middle.
        try:
            triplets = list(ast.literal_eval(fields[-1].strip()))
        except (ValueError, TypeError, IndexError, SyntaxError, RecursionError, MemoryError):
            triplets = [None]
        parse = partial(_aspect, chunk_spans(text), number)
        aspects, skipped = usable(tally, number, triplets, parse)
        merged = merge_repeats(tally, aspects)
        yield Document(text, merged, {"text": text}, number, skipped, tokenised=True)


def _aspect(words: list[Span], line: int, triplet: object) -> Aspect:
    match triplet:
        case [[_, *_] as aspect, [*opinion], str(label)]:
            (start, _), *_ = places = _runs(words, aspect)
            name = _LABELS.get(label.upper()) or as_written(label)
            return Aspect(start, places[-1][1], name, line, opinions=_runs(words, opinion))
    raise AspectError("bad triplets", _EXPECTED)


def _runs(words: list[Span], numbers: list[int]) -> tuple[Span, ...]:
    """The characters of each unbroken run of word numbers."""
    if not all(type(number) is int and 0 <= number < len(words) for number in numbers):
        message = f"the words {excerpt(str(numbers))} are not among the text's {len(words)}."
        raise AspectError("bad offsets", message)
    runs = groupby(enumerate(sorted(set(numbers))), key=lambda pair: pair[1] - pair[0])
    spans = ([words[number] for _, number in run] for _, run in runs)
    return tuple((run[0][0], run[-1][1]) for run in spans)
