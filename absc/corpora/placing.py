"""Where an aspect stands in its text: by offsets, by an ordinal, or by its words."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import NamedTuple

import regex

from absc.corpora.document import Aspect, Document
from absc.corpora.example import Example
from absc.corpora.words import Cleaned, clean, is_inside_word, trimmed
from trees.errors import InputError, excerpt
from trees.tree import Span

_AS_UTF16 = "counted an emoji as two"


class AspectError(InputError):
    """The aspect cannot be placed in its text. `kind` is the cause without the details."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


class Place(NamedTuple):
    """Characters of the text as given. `habit` is how its offsets were off, if that is news."""

    span: Span
    habit: str | None = None


def locate(text: str, aspect: str, start: int | None = None, ordinal: int | None = None) -> Example:
    """The example for one text and aspect that a user types."""
    span = place(text, aspect, start, None, ordinal).span
    return Document(text, (Aspect(*span),)).examples()[0]


def place(
    text: str,
    aspect: str,
    start: int | None = None,
    end: int | None = None,
    ordinal: int | None = None,
) -> Place:
    """Place `aspect` by character offsets, by its ordinal, or as the one whole-word match."""
    if not clean(text):
        raise AspectError("no text", "the text is empty.")
    if not clean(aspect) and (start is None or end is None):
        raise AspectError("no aspect", "the aspect is empty.")
    if start is not None or end is not None:
        span, habit = _by_offsets(text, aspect.strip(), start, end)
        return Place(checked(text, span), habit)
    cleaned = Cleaned(text)
    return Place(checked(text, cleaned.source(*_by_words(cleaned.text, clean(aspect), ordinal))))


def checked(text: str, span: Span) -> Span:
    """Offsets that are taken on trust, even inside a word, without the spaces at their ends."""
    start, end = span
    if not 0 <= start < end <= len(text):
        message = f"the offsets {start} to {end} do not fit a text of {len(text)} characters."
        raise AspectError("bad offsets", message)
    while end < len(text) and unicodedata.combining(text[end]):  # An accent stays on its letter.
        end += 1
    if not clean(text[start:end]):
        raise AspectError("no aspect", f"the offsets {start} to {end} hold no word.")
    return trimmed(text, (start, end))


def widened(text: str, span: Span) -> Span:
    """To whole words."""
    start, end = checked(text, span)
    while is_inside_word(text, start):
        start -= 1
    while is_inside_word(text, end):
        end += 1
    return start, end


def same_words(first: str, second: str) -> bool:
    return first == second or _letters(first) == _letters(second)


def _letters(text: str) -> str:
    return clean(text).replace(" ", "").replace("’", "'").casefold()


def _by_words(text: str, aspect: str, ordinal: int | None) -> Span:
    matches = [span for span in _occurrences(text, aspect, any_case=True) if _is_whole(text, span)]
    if ordinal is not None:
        return _by_ordinal(text, aspect, ordinal, matches)
    if not matches:
        message = f"the aspect {excerpt(aspect)} is not a whole word or phrase of {excerpt(text)}."
        raise AspectError("aspect not found", message)
    if len(matches) > 1:
        message = (
            f"the aspect {excerpt(aspect)} occurs {len(matches)} times. Say which, with a start "
            "offset or an ordinal (0 for the first)."
        )
        raise AspectError("ambiguous aspect", message)
    return matches[0]


def _by_ordinal(text: str, aspect: str, ordinal: int, whole: list[Span]) -> Span:
    """SetFit counts exact substrings, also inside other words. People count whole words."""
    by_setfit = _occurrences(text, aspect, any_case=False)[ordinal : ordinal + 1]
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


def _by_offsets(text: str, aspect: str, start: int | None, end: int | None) -> Place:
    readings = _readings(text, aspect, start, end)
    if aspect:
        found = next((r for r in readings if same_words(text[slice(*r.span)], aspect)), None)
    else:
        # With no term to confirm them, offsets that cut a word are most likely miscounted.
        found = _likeliest(text, [r for r in readings if _is_whole(text, r.span)])
    if found:
        return found
    first = (end or 0) - len(aspect) if start is None else start
    last = first + len(aspect) if end is None else end
    wanted = excerpt(aspect) if aspect else "whole words"
    message = (
        f"the offsets {first} to {last} hold {excerpt(text[first:last])}, not {wanted}. "
        "They count characters from 0, and the end is exclusive."
    )
    raise AspectError("bad offsets", message)


def _likeliest(text: str, readings: list[Place]) -> Place | None:
    plain = [reading for reading in readings if reading.habit in (None, _AS_UTF16)]
    tight = [reading for reading in plain if trimmed(text, reading.span) == reading.span]
    if rivals := [r for r in tight if r.habit != tight[0].habit and r.span != tight[0].span]:
        one, other = (excerpt(text[slice(*reading.span)]) for reading in (tight[0], rivals[0]))
        message = (
            f"the offsets hold {one}, or {other} if they count an emoji as two. Give the "
            "aspect's words beside them."
        )
        raise AspectError("ambiguous aspect", message)
    return next(iter(tight or plain or readings), None)


def _readings(text: str, aspect: str, start: int | None, end: int | None) -> Iterator[Place]:
    """What the offsets could mean, the plainest reading first."""
    for inclusive in (0, 1) if end is not None else (0,):
        for index, habit in _countings(text):
            first = None if start is None else index(start)
            last = None if end is None else index(end + inclusive)
            first = (last or 0) - len(aspect) if first is None else first
            last = first + len(aspect) if last is None else last
            if 0 <= first < last <= len(text):
                yield Place((first, last), "included their end" if inclusive else habit)


def _countings(text: str) -> Iterator[tuple[Callable[[int], int], str | None]]:
    """Ways from an offset to an index. Tools count differently, and saving rewrites text."""
    yield int, None
    if indent := len(text) - len(text.lstrip()):
        yield (lambda offset: offset + indent), None
    if "\n" in text:
        yield _counting(text, "\n"), None
    if not unicodedata.is_normalized("NFC", text):
        starts = [
            letter.start()
            for letter in regex.finditer(r"\X", text, pos=indent)
            for _ in unicodedata.normalize("NFC", letter[0])
        ]
        yield (lambda offset: starts[offset] if 0 <= offset < len(starts) else len(text)), None
    if max(text) > "\uffff":
        yield _counting(text, "[^\0-\uffff]"), _AS_UTF16
        if "\n" in text:
            yield _counting(text, "[^\0-\uffff]|\n"), _AS_UTF16


def _counting(text: str, doubled: str) -> Callable[[int], int]:
    """For offsets in which each character that matches `doubled` counts as two."""
    is_doubled = re.compile(doubled).match
    offsets = list(accumulate((2 if is_doubled(letter) else 1 for letter in text), initial=0))
    return lambda offset: bisect_left(offsets, offset) if offset >= 0 else offset


def _occurrences(text: str, aspect: str, any_case: bool) -> list[Span]:
    # Word processors curl the apostrophes in one cell and not in another.
    text, aspect = text.replace("’", "'"), aspect.replace("’", "'")
    flags = regex.V1 | regex.IGNORECASE if any_case else 0
    return [match.span() for match in regex.finditer(regex.escape(aspect), text, flags)]


def _is_whole(text: str, span: Span) -> bool:
    return not any(is_inside_word(text, edge) for edge in span)
