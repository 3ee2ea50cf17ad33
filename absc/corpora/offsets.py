"""How a file's offsets count. Tools count differently, and saving a file rewrites its text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from absc.corpora.tally import Tally
from absc.corpora.words import clean, is_inside_word, trimmed
from trees.errors import excerpt
from trees.tree import Span

UNITS = ("characters", "utf-16")
_LINE_BREAK = re.compile(r"\r\n|\r|\n")
# For each way to count: the text that the offsets were taken from.
_ORIGINALS = {
    None: str,
    "skip the spaces before the text": str,
    "count a line break as one": lambda text: _LINE_BREAK.sub("\n", text),
    "count a line break as two": lambda text: _LINE_BREAK.sub("\r\n", text),
    "count an accented letter as one": lambda text: unicodedata.normalize("NFC", text),
}


class Mark(NamedTuple):
    """Where a file says that an aspect is. `term` is its words, if the file gives them."""

    text: str
    term: str
    start: int | None = None
    end: int | None = None
    line: int = 0


class Counting(NamedTuple):
    """One way to count offsets. By default, they count the characters of the text as given."""

    inclusive: bool = False
    utf16: bool = False
    rewrite: str | None = None

    def __str__(self) -> str:
        habits = {"include their end": self.inclusive, "count an emoji as two": self.utf16}
        names = [name for name, holds in habits.items() if holds]
        return " and ".join([*names, self.rewrite] if self.rewrite else names) or "count characters"

    def span(self, mark: Mark) -> Span:
        """The characters of the text as given. With one offset, the term gives the length."""
        positions = _positions(mark.text, self.utf16, self.rewrite)

        def index(offset: int) -> int:
            return positions[offset] if 0 <= offset < len(positions) else -1

        if mark.end is None:
            start = index(mark.start or 0)
            return start, start + len(mark.term)
        end = index(mark.end + self.inclusive)
        return end - len(mark.term) if mark.start is None else index(mark.start), end


AS_WRITTEN = Counting()
COUNTINGS = [  # The plainest come first.
    Counting(inclusive, utf16, rewrite)
    for inclusive in (False, True)
    for utf16 in (False, True)
    for rewrite in _ORIGINALS
]


class Verdict(NamedTuple):
    """A file's counting, with the number of marks that fit it and that do not."""

    counting: Counting
    hits: int
    misses: int


def infer_counting(marks: Iterable[Mark], candidates: Sequence[Counting], tally: Tally) -> Verdict:
    """The one counting that serves a whole file.

    The first candidate stands unless another fits more marks, and more of them exactly. It is an
    error if the marks fit equally well with an emoji counted as one character and as two.
    """
    fitting, exact, total = Counter[Counting](), Counter[Counting](), 0
    disputed: dict[Counting, Mark] = {}
    for mark in marks:
        total += 1
        spans = {counting: counting.span(mark) for counting in candidates}
        fit = {span: _is_exact(mark.text, span) for span in set(spans.values()) if fits(mark, span)}
        for counting, span in spans.items():
            if span in fit:
                fitting[counting] += 1
                exact[counting] += fit[span]
                if len(fit) > 1 and spans.get(_twin(counting)) in fit.keys() - {span}:
                    disputed.setdefault(counting, mark)

    plain = candidates[0]
    better = [c for c in candidates if fitting[c] > fitting[plain] and exact[c] > exact[plain]]
    best = max(better, key=lambda c: (fitting[c], exact[c]), default=plain)
    twin = _twin(best)
    if best in disputed and fitting[twin] >= fitting[best] and exact[twin] >= exact[best]:
        mark = disputed[best]
        one, two = (excerpt(mark.text[slice(*c.span(mark))]) for c in sorted((best, twin)))
        raise tally.error(
            mark.line,
            f"the offsets hold {one}, or {two} if they count an emoji as two. Say which with "
            "--offsets or data.offsets: characters, or utf-16 for the second.",
        )
    return Verdict(best, fitting[best], total - fitting[best])


def fits(mark: Mark, span: Span) -> bool:
    """Whether `span` holds the mark's term or, if it has none, whole words."""
    (start, end), text = span, mark.text
    if not 0 <= start < end <= len(text):
        return False
    if mark.term:
        return same_words(text[start:end], mark.term)
    return bool(text[start:end].strip()) and is_whole(text, span)


def is_whole(text: str, span: Span) -> bool:
    return not any(is_inside_word(text, edge) for edge in span)


def same_words(first: str, second: str) -> bool:
    """Whether two texts differ only in case, spacing and the shape of their apostrophes."""
    return first == second or _letters(first) == _letters(second)


def _letters(text: str) -> str:
    return clean(text).replace(" ", "").replace("’", "'").casefold()


def _is_exact(text: str, span: Span) -> bool:
    return trimmed(text, span) == span and text[span[1] - 1] not in ".,;:!?"


def _twin(counting: Counting) -> Counting:
    return counting._replace(utf16=not counting.utf16)


@lru_cache(maxsize=len(COUNTINGS))
def _positions(text: str, utf16: bool, rewrite: str | None) -> Sequence[int]:
    """For each offset, its index in `text`."""

    def width(part: str) -> int:
        original = _ORIGINALS[rewrite](part)
        return len(original.encode("utf-16-le", "replace")) // 2 if utf16 else len(original)

    indent = len(text) - len(text.lstrip()) if rewrite and rewrite.startswith("skip") else 0
    if (text.isascii() and text.isprintable()) or width(text) == len(text):
        return range(indent, len(text) + 1)
    letters = regex.finditer(r"\X", text, pos=indent)
    inside = (min(m.start() + step, m.end() - 1) for m in letters for step in range(width(m[0])))
    return [*inside, len(text)]
