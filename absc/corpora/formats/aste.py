"""ASTE triplets: `text####[([0, 1], [4], 'POS')]`, by the aspect's and the opinion's words."""

import ast
import re
from collections.abc import Iterator
from itertools import groupby

from absc.corpora.document import Aspect, Document
from absc.corpora.labels import as_written
from absc.corpora.placing import AspectError
from absc.corpora.repeats import merge_repeats
from absc.corpora.tally import Tally
from absc.corpora.words import chunk_spans
from trees.errors import excerpt
from trees.io.textfile import TextFile
from trees.tree import Span

START = re.compile(r".*####\s*\[\s*[(\[\]]")
_LABELS = {"POS": "positive", "NEG": "negative", "NEU": "neutral"}
_EXPECTED = "expected a text, ####, and triplets such as [([0, 1], [4], 'POS')]."


def read(file: TextFile, tally: Tally) -> Iterator[Document]:
    for number, line in file.lines():
        if not line.strip():
            continue
        text, _, triplets = line.rpartition("####")
        try:
            aspects, skipped = merge_repeats(tally, list(_aspects(text, triplets, number))), None
        except AspectError as error:
            text, aspects, skipped = text or line, (), tally.reject(number, error.kind, str(error))
        yield Document(text, aspects, {"text": text}, number, skipped, tokenised=True)


def _aspects(text: str, written: str, line: int) -> Iterator[Aspect]:
    try:
        triplets = list(ast.literal_eval(written.strip()))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        raise AspectError("bad triplets", _EXPECTED) from None
    words = chunk_spans(text)
    for triplet in triplets:
        match triplet:
            case [[_, *_] as aspect, [*opinion], str(label)]:
                (start, _), *_ = places = _runs(words, aspect)
                name = _LABELS.get(label.upper()) or as_written(label)
                yield Aspect(start, places[-1][1], name, line, opinions=_runs(words, opinion))
            case _:
                raise AspectError("bad triplets", _EXPECTED)


def _runs(words: list[Span], numbers: list[int]) -> tuple[Span, ...]:
    """The characters of each unbroken run of word numbers."""
    if not all(type(number) is int and 0 <= number < len(words) for number in numbers):
        message = f"the words {excerpt(str(numbers))} are not among the text's {len(words)}."
        raise AspectError("bad offsets", message)
    runs = groupby(enumerate(sorted(set(numbers))), key=lambda pair: pair[1] - pair[0])
    spans = ([words[number] for _, number in run] for _, run in runs)
    return tuple((run[0][0], run[-1][1]) for run in spans)
