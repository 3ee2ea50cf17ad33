"""Where an aspect stands in its text: by a file's offsets, by an ordinal, or by its words."""

import re
import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import regex

from absc.data.read_log import AspectError, ReadLog
from trees.errors import excerpt
from trees.text.cleaning import Cleaned, chunk_spans, clean
from trees.text.words import is_after_affix, is_before_affix, is_inside_word, trimmed
from trees.tree import Span

UNITS = ("characters", "utf-16")
NEAREST = "with repeated words, placed where aspect and opinion are nearest"
_LINE_BREAK = re.compile(r"\r\n|\r|\n")
_ANY_CASE = regex.V1 | regex.IGNORECASE
_BREAKS = {"count a line break as one": "\n", "count a line break as two": "\r\n"}


class Annotation(NamedTuple):
    """Where a file says that an aspect is. `term` is its words, if the file gives them."""

    text: str
    term: str
    start: int | None = None
    end: int | None = None
    line: int = 0


class OffsetConvention(NamedTuple):
    """One way to count offsets. By default, they count the characters of the text as given."""

    inclusive: bool = False
    utf16: bool = False
    rewrite: str | None = None

    def __str__(self) -> str:
        traits = {"include their end": self.inclusive, "count an emoji as two": self.utf16}
        names = [name for name, holds in traits.items() if holds]
        return " and ".join([*names, self.rewrite] if self.rewrite else names) or "count characters"

    def span(self, annotation: Annotation) -> Span:
        """The characters of the text as given. With one offset, the term gives the length."""
        positions = _positions(annotation.text, self.utf16, self.rewrite)

        def index(offset: int) -> int:
            return positions[offset] if 0 <= offset < len(positions) else -1

        if annotation.end is None:
            start = index(annotation.start or 0)
            return start, start + len(annotation.term)
        end = index(annotation.end + self.inclusive)
        start = end - len(annotation.term) if annotation.start is None else index(annotation.start)
        return start, end


AS_WRITTEN = OffsetConvention()
CONVENTIONS = [  # The plainest come first.
    OffsetConvention(inclusive, utf16, rewrite)
    for inclusive in (False, True)
    for utf16 in (False, True)
    for rewrite in (None, *_BREAKS)
]


def infer_convention(
    annotations: Iterable[Annotation], candidates: Sequence[OffsetConvention], read_log: ReadLog
) -> tuple[OffsetConvention, int, int]:
    """The one convention that serves a whole file, and how many annotations fit it and do not.

    The first candidate stands unless another fits more annotations, and more of them exactly. It
    is an error if they fit equally well with an emoji counted as one character and as two.
    """
    fitting, exact, total = Counter[OffsetConvention](), Counter[OffsetConvention](), 0
    disputed: dict[OffsetConvention, Annotation] = {}
    for annotation in annotations:
        total += 1
        spans = {convention: convention.span(annotation) for convention in candidates}
        fit = {
            span: _is_exact(annotation.text, span)
            for span in set(spans.values())
            if fits(annotation, span)
        }
        for convention, span in spans.items():
            if span in fit:
                fitting[convention] += 1
                exact[convention] += fit[span]
                if len(fit) > 1 and spans.get(_other_unit(convention)) in fit.keys() - {span}:
                    disputed.setdefault(convention, annotation)

    plain = candidates[0]
    better = [c for c in candidates if fitting[c] > fitting[plain] and exact[c] > exact[plain]]
    best = max(better, key=lambda c: (fitting[c], exact[c]), default=plain)
    other_unit = _other_unit(best)
    if (
        best in disputed
        and fitting[other_unit] >= fitting[best]
        and exact[other_unit] >= exact[best]
    ):
        annotation = disputed[best]
        one, two = (
            excerpt(annotation.text[slice(*c.span(annotation))]) for c in sorted((best, other_unit))
        )
        raise read_log.error(
            annotation.line,
            f"the offsets hold {one}, or {two} if they count an emoji as two. Say which with "
            "--offsets or data.offsets: characters, or utf-16 for the second.",
        )
    return best, fitting[best], total - fitting[best]


def fits(annotation: Annotation, span: Span) -> bool:
    """Whether `span` holds the annotation's term or, if it has none, whole words."""
    (start, end), text = span, annotation.text
    if not 0 <= start < end <= len(text):
        return False
    if annotation.term:
        return same_words(text[start:end], annotation.term)
    return bool(text[start:end].strip()) and bool(_phrases(text, [span]))


def _phrases(text: str, spans: Sequence[Span]) -> list[Span]:
    """The spans that hold whole words, or failing those, words without their attached particles."""
    whole = [span for span in spans if not any(is_inside_word(text, edge) for edge in span)]
    return whole or [
        (start, end)
        for start, end in spans
        if (not is_inside_word(text, start) or is_after_affix(text, start))
        and (not is_inside_word(text, end) or is_before_affix(text, end))
    ]


def same_words(first: str, second: str) -> bool:
    """Whether two texts differ only in case, spacing and the shape of their apostrophes."""
    return first == second or _letters(first) == _letters(second)


def _letters(text: str) -> str:
    return clean(text).replace(" ", "").replace("’", "'").casefold()


def _is_exact(text: str, span: Span) -> bool:
    return trimmed(text, span) == span and text[span[1] - 1] not in ".,;:!?"


def _other_unit(convention: OffsetConvention) -> OffsetConvention:
    return convention._replace(utf16=not convention.utf16)


@lru_cache(maxsize=len(CONVENTIONS))
def _positions(text: str, utf16: bool, rewrite: str | None) -> Sequence[int]:
    """For each offset, its index in `text`."""

    def width(part: str) -> int:
        original = _LINE_BREAK.sub(_BREAKS[rewrite], part) if rewrite else part
        return len(original.encode("utf-16-le", "replace")) // 2 if utf16 else len(original)

    if (text.isascii() and text.isprintable()) or width(text) == len(text):
        return range(len(text) + 1)
    letters = regex.finditer(r"\X", text)
    inside = (min(m.start() + step, m.end() - 1) for m in letters for step in range(width(m[0])))
    return [*inside, len(text)]


def find_aspect(
    annotation: Annotation, ordinal: int | None = None, convention: OffsetConvention = AS_WRITTEN
) -> Span:
    """The aspect's offsets: those of the annotation, or else of the one whole-word match.

    Args:
        ordinal: which of several matches, from 0.
        convention: how the annotation's offsets count.
    """
    text, term = annotation.text, clean(annotation.term)
    if not _cleaned(text).text:
        raise AspectError("no text", "the text is empty.")
    if not term and (annotation.start is None or annotation.end is None):
        raise AspectError("no aspect", "the aspect is empty.")
    if annotation.start is not None or annotation.end is not None:
        stripped = annotation._replace(term=annotation.term.strip())
        return checked(text, _by_offsets(stripped, convention))
    if ordinal is not None:
        cleaned = _cleaned(text)
        return checked(text, cleaned.source(*_by_ordinal(cleaned.text, term, ordinal)))
    first, *others = require_phrase(text, term, "aspect")
    if others:
        message = (
            f"the aspect {excerpt(term)} occurs {1 + len(others)} times. Say which, with a start "
            "offset or an ordinal (0 for the first)."
        )
        raise AspectError("ambiguous aspect", message)
    return checked(text, first)


def checked(text: str, span: Span) -> Span:
    """The span without the spaces at its ends. It may cut a word, but must hold part of one."""
    start, end = span
    if not 0 <= start < end <= len(text):
        message = f"the offsets {start} to {end} do not fit a text of {len(text)} characters."
        raise AspectError("bad offsets", message)
    while end < len(text) and unicodedata.combining(text[end]):  # An accent stays on its letter.
        end += 1
    if not clean(text[start:end]):
        raise AspectError("no aspect", f"the offsets {start} to {end} hold no word.")
    return trimmed(text, (start, end))


def word_range(text: str, first: object, end: object) -> Span | None:
    """The characters from word `first` up to word `end`. None for -1 and -1, which is implicit."""
    if first == end == -1:
        return None
    words = spaced_words(text)
    if type(first) is not int or type(end) is not int or not 0 <= first < end <= len(words):
        raise AspectError(
            "bad offsets",
            f"the offsets {excerpt(f'{first},{end}')} fit none of the text's {len(words)} words. "
            "They count words from 0, and the end is exclusive.",
        )
    return words[first][0], words[end - 1][1]


def require_phrase(text: str, phrase: str, role: str) -> list[Span]:
    """Wherever the text has the phrase as whole words, whatever their case and spacing.

    Args:
        role: what to call the phrase in the error, if the text does not have it.
    """
    cleaned = _cleaned(text)
    if not (wanted := clean(phrase)) or not (spans := _matches(cleaned.text, wanted)):
        message = f"the {role} {excerpt(phrase)} is not a whole word or phrase of {excerpt(text)}."
        raise AspectError(f"{role} not found", message)
    return [cleaned.source(*span) for span in spans]


def nearest_pair(firsts: Sequence[Span], seconds: Sequence[Span]) -> tuple[Span, Span] | None:
    """The span of each sorted list that is nearest the other's, or None if two pairs tie."""
    gaps = {}
    for first in firsts:
        at = bisect_left(seconds, first)
        for second in seconds[max(at - 1, 0) : at + 1]:
            gaps[first, second] = max(first[0] - second[1], second[0] - first[1], 0)
    least = min(gaps.values())
    best, *ties = (pair for pair, gap in gaps.items() if gap == least)
    return None if ties else best


def widened(text: str, span: Span) -> Span:
    """The span, widened to whole words."""
    start, end = checked(text, span)
    while is_inside_word(text, start):
        start -= 1
    while is_inside_word(text, end):
        end += 1
    return start, end


# To clean or split a long text again for each of its aspects would be quadratic.
spaced_words = lru_cache(maxsize=1)(chunk_spans)
_cleaned = lru_cache(maxsize=4)(Cleaned)


def _matches(text: str, phrase: str) -> list[Span]:
    """Where a clean text has the phrase in any case, or failing that, with any spacing."""
    if spans := _phrases(text, _occurrences(text, phrase, any_case=True)):
        return spans
    letters = map(regex.escape, phrase.replace("’", "'").replace(" ", ""))
    loose = regex.finditer(" ?".join(letters), text.replace("’", "'"), _ANY_CASE)
    return _phrases(text, [match.span() for match in loose])


def _by_ordinal(text: str, aspect: str, ordinal: int) -> Span:
    """SetFit counts exact substrings, also inside other words. People count whole words."""
    by_setfit = _occurrences(text, aspect, any_case=False)[ordinal : ordinal + 1]
    whole = _matches(text, aspect)
    by_words = whole[ordinal : ordinal + 1]
    readings = {span for span in by_setfit + by_words if span in whole} or set(by_setfit)
    if ordinal < 0 or not readings:
        message = f"{excerpt(aspect)} has no occurrence {ordinal}; ordinals count from 0."
        raise AspectError("aspect not found", message)
    if len(readings) > 1:
        message = (
            f"ordinal {ordinal} of {excerpt(aspect)} is one place if exact substrings are "
            "counted, and another if whole words in any case are. Give a start offset."
        )
        raise AspectError("ambiguous aspect", message)
    return readings.pop()


def _by_offsets(annotation: Annotation, convention: OffsetConvention) -> Span:
    if fits(annotation, span := convention.span(annotation)):
        return span
    text, term, start, end, _ = annotation
    start = (end or 0) - len(term) if start is None else start
    end = start + len(term) if end is None else end
    held = text[start:end] if convention == AS_WRITTEN else text[slice(*span)]
    wanted = excerpt(term) if term else "whole words"
    rule = f"The file's other offsets {convention}."
    if convention == AS_WRITTEN:
        rule = "They count characters from 0, and the end is exclusive."
    message = f"the offsets {start} to {end} hold {excerpt(held)}, not {wanted}. {rule}"
    raise AspectError("bad offsets", message)


def _occurrences(text: str, aspect: str, any_case: bool) -> list[Span]:
    # Word processors curl the apostrophes in one cell and not in another.
    text, aspect = text.replace("’", "'"), aspect.replace("’", "'")
    if text.isascii() and aspect.isascii():  # Compiling a pattern costs more than the search.
        text, aspect = (text.lower(), aspect.lower()) if any_case else (text, aspect)
        ends = accumulate(len(before) + len(aspect) for before in text.split(aspect)[:-1])
        return [(end - len(aspect), end) for end in ends]
    flags = _ANY_CASE if any_case else 0
    return [match.span() for match in regex.finditer(regex.escape(aspect), text, flags)]
