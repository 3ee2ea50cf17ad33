"""Raw text to words, in the one way that training and prediction share."""

import unicodedata

import regex

from absc.corpora.example import Example
from trees.errors import InputError, excerpt
from trees.tree import Span

_INVISIBLE = regex.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}_\u200c\u200d]--{_UNSPACED}]"
_CLITIC = rf"(?:n['’]t|['’](?:s|re|ve|ll|d|m))(?!{_LETTER})"
_FLAGS = regex.V1 | regex.IGNORECASE | regex.VERBOSE
# Follows the Penn Treebank conventions of the named corpora: "could n't", "well-done", "3.50".
_WORD = regex.compile(
    rf"""
      -[LR][RSC]B- | \$T\$ | {_CLITIC}
    | (?![\p{{M}}\u200c\u200d]|.\ufe0f){_LETTER}
      (?: (?!{_CLITIC}) (?: {_LETTER} | [-'’](?={_LETTER}) | (?<=\d)[.,:](?=\d) ) )*+
    | \.{{2,}} | --+ | (?=\S)\X
    """,
    _FLAGS,
)
_INSIDE_WORD = regex.compile(rf"(?<={_LETTER})(?!{_CLITIC})(?={_LETTER})", _FLAGS)


class AspectError(InputError):
    """The aspect cannot be placed in its text. `kind` is the cause without the details."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


def clean(text: str) -> str:
    """The text as it looks: composed accents, no invisible marks, and single spaces."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def split_words(text: str) -> list[str]:
    return [word for chunk in clean(text).split() for word in _WORD.findall(chunk)]


def example_at(text: str, span: Span, label: str | None = None, line: int = 0) -> Example:
    """The aspect is `text[start:end]`. Its ends are word boundaries, even inside a word."""
    start, end = span
    if not 0 <= start < end <= len(text):
        message = f"the offsets {start} to {end} do not fit a text of {len(text)} characters."
        raise AspectError("bad offsets", message)
    while end < len(text) and unicodedata.combining(text[end]):  # An accent stays on its letter.
        end += 1
    before, aspect, after = map(split_words, (text[:start], text[start:end], text[end:]))
    if not aspect:
        raise AspectError("no aspect", f"the offsets {start} to {end} hold no word.")
    span = (len(before), len(before) + len(aspect))
    return Example((*before, *aspect, *after), span, label, line)


def locate(
    text: str,
    aspect: str,
    start: int | None = None,
    end: int | None = None,
    ordinal: int | None = None,
) -> Example:
    """Place `aspect` by character offsets, by its ordinal, or as the one whole-word match."""
    if not clean(text):
        raise AspectError("no text", "the text is empty.")
    if not clean(aspect) and (start is None or end is None):
        raise AspectError("no aspect", "the aspect is empty.")
    if start is not None or end is not None:
        return _by_offsets(text, aspect.strip(), start, end)

    text, aspect = clean(text), clean(aspect)
    matches = [span for span in _occurrences(text, aspect, any_case=True) if _is_whole(text, span)]
    if ordinal is not None:
        return example_at(text, _by_ordinal(text, aspect, ordinal, matches))
    if not matches:
        message = f"the aspect {excerpt(aspect)} is not a whole word or phrase of {excerpt(text)}."
        raise AspectError("aspect not found", message)
    if len(matches) > 1:
        message = (
            f"the aspect {excerpt(aspect)} occurs {len(matches)} times. Say which, with a start "
            "offset or an ordinal (0 for the first)."
        )
        raise AspectError("ambiguous aspect", message)
    return example_at(text, matches[0])


def same_words(first: str, second: str) -> bool:
    return clean(first).replace(" ", "").casefold() == clean(second).replace(" ", "").casefold()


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


def _by_offsets(text: str, aspect: str, start: int | None, end: int | None) -> Example:
    # Spaces, line ends or accents may have been rewritten since the offsets were counted.
    composed = [unicodedata.normalize("NFC", part) for part in (text.lstrip(), aspect)]
    spellings = [(form, aspect) for form in (text, text.lstrip(), text.replace("\n", "\r\n"))]
    for candidate, term in (*spellings, composed):
        first = (end or 0) - len(term) if start is None else start
        last = first + len(term) if end is None else end
        found = candidate[first:last]
        # With no term to confirm them, offsets that cut a word are most likely miscounted.
        if same_words(found, term) if term else _is_whole(candidate, (first, last)):
            return example_at(candidate, (first, last))
    wanted = excerpt(aspect) if aspect else "whole words"
    message = (
        f"the offsets {first} to {last} hold {excerpt(text[first:last])}, not {wanted}. "
        "They count characters from 0, and the end is exclusive."
    )
    raise AspectError("bad offsets", message)


def _occurrences(text: str, aspect: str, any_case: bool) -> list[Span]:
    # Word processors curl the apostrophes in one cell and not in another.
    text, aspect = text.replace("’", "'"), aspect.replace("’", "'")
    flags = regex.V1 | regex.IGNORECASE if any_case else 0
    return [match.span() for match in regex.finditer(regex.escape(aspect), text, flags)]


def _is_whole(text: str, span: Span) -> bool:
    return not any(_INSIDE_WORD.match(text, edge) for edge in span)
