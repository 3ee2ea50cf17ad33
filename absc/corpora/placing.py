"""Where an aspect stands in its text: by offsets, by an ordinal, or by its words."""

import unicodedata
from collections.abc import Callable, Iterable
from typing import TypeVar

import regex

from absc.corpora.document import Aspect, Document
from absc.corpora.example import Example
from absc.corpora.offsets import AS_WRITTEN, COUNTINGS, Counting, Mark, fits, is_whole
from absc.corpora.tally import Tally
from absc.corpora.words import Cleaned, clean, is_inside_word, trimmed
from trees.errors import InputError, excerpt
from trees.tree import Span

Entry = TypeVar("Entry")


class AspectError(InputError):
    """The aspect cannot be placed in its text. `kind` is the cause without the details."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


def locate(text: str, aspect: str, start: int | None = None, ordinal: int | None = None) -> Example:
    """The example for one text and aspect that a user types."""
    span = place(Mark(text, aspect, start), ordinal)
    return Document(text, (Aspect(*span),)).examples()[0]


def place(mark: Mark, ordinal: int | None = None, counting: Counting = AS_WRITTEN) -> Span:
    """The aspect's characters: by its offsets, by its ordinal, or as the one whole-word match."""
    text, term = mark.text, clean(mark.term)
    if not clean(text):
        raise AspectError("no text", "the text is empty.")
    if not term and (mark.start is None or mark.end is None):
        raise AspectError("no aspect", "the aspect is empty.")
    if mark.start is not None or mark.end is not None:
        return checked(text, _by_offsets(mark._replace(term=mark.term.strip()), counting))
    cleaned = Cleaned(text)
    return checked(text, cleaned.source(*_by_words(cleaned.text, term, ordinal)))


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


def usable(
    tally: Tally, line: int, entries: Iterable[Entry], parse: Callable[[Entry], Aspect | None]
) -> tuple[list[Aspect], str | None]:
    """A text's aspects. Each bad entry is rejected by itself, so that the counts are true.

    Returns:
        The aspects, and why the text is skipped if bad entries left it with none.
    """
    aspects, reason = [], None
    for entry in entries:
        try:
            if aspect := parse(entry):
                aspects.append(aspect)
        except AspectError as error:
            reason = tally.reject(line, error.kind, str(error))
    return aspects, None if aspects else reason


def widened(text: str, span: Span) -> Span:
    """To whole words."""
    start, end = checked(text, span)
    while is_inside_word(text, start):
        start -= 1
    while is_inside_word(text, end):
        end += 1
    return start, end


def _by_words(text: str, aspect: str, ordinal: int | None) -> Span:
    matches = [span for span in _occurrences(text, aspect, any_case=True) if is_whole(text, span)]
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


def _by_offsets(mark: Mark, counting: Counting) -> Span:
    # A term proves where its aspect is, so its row may come from a tool that counts otherwise.
    for candidate in [counting, *COUNTINGS] if mark.term else [counting]:
        if fits(mark, span := candidate.span(mark)):
            return span
    start = (mark.end or 0) - len(mark.term) if mark.start is None else mark.start
    end = start + len(mark.term) if mark.end is None else mark.end
    held = (
        mark.text[start:end] if counting == AS_WRITTEN else mark.text[slice(*counting.span(mark))]
    )
    wanted = excerpt(mark.term) if mark.term else "whole words"
    rule = f"The file's other offsets {counting}."
    if counting == AS_WRITTEN:
        rule = "They count characters from 0, and the end is exclusive."
    message = f"the offsets {start} to {end} hold {excerpt(held)}, not {wanted}. {rule}"
    raise AspectError("bad offsets", message)


def _occurrences(text: str, aspect: str, any_case: bool) -> list[Span]:
    # Word processors curl the apostrophes in one cell and not in another.
    text, aspect = text.replace("’", "'"), aspect.replace("’", "'")
    flags = regex.V1 | regex.IGNORECASE if any_case else 0
    return [match.span() for match in regex.finditer(regex.escape(aspect), text, flags)]
