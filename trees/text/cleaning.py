"""Removal of HTML and invisible marks, with offsets back into the text as given."""

import html
import re
import unicodedata
from collections.abc import Iterator
from html.entities import html5

import regex

from trees.tree import Span

PARAGRAPH_BREAK = "\u2029"  # What a block tag stands for.

# Only HTML's names make a tag, so `<3`, `<grin>` and `a <b and c> d` stay text.
_BLOCK_TAGS = """
    article aside blockquote body br caption center dd details div dl dt figcaption figure footer
    h[1-6] head header hr html li main nav ol p pre section summary table tbody td tfoot th thead
    title tr ul
"""
_INLINE_TAGS = """
    a abbr b big cite code del em font i iframe img input ins kbd label link mark meta o:p q s small
    source span strike strong sub sup time tt u video wbr
"""
_ATTRIBUTE = r"""\s*+[\w:-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]++)"""
_INVISIBLE = "[\u00ad\u200b\u200e\u200f\u2060\ufeff]"
# No part reads past the next `<`, so text full of unclosed tags takes linear time too.
_MARKUP = re.compile(
    rf"""
      (?P<entity> &(?:\#[0-9]{{1,7}} | \#x[0-9a-f]{{1,6}} | [a-z][a-z0-9]{{1,31}}); )
    | </? (?: (?P<block>{"|".join(_BLOCK_TAGS.split())}) | {"|".join(_INLINE_TAGS.split())} )
      (?: (?=\s) {_ATTRIBUTE} (?: {_ATTRIBUTE} | \s++[\w-]++ )*+ )? \s*+/?>
    | <(?P<code>script|style)\b [^<]*+ </(?P=code)>
    | <!--[^<>]*+> | <!doctype[^<>]*+>
    | {_INVISIBLE}
    """,
    re.VERBOSE | re.IGNORECASE,
)
_MAY_HOLD_MARKUP = re.compile(f"[<&{_INVISIBLE[1:]}")
_CHUNK = re.compile(r"\S+")
_GRAPHEME = regex.compile(r"\X")


def clean(text: str) -> str:
    """Normalise raw text to what a reader sees.

    Args:
        text: Raw text.

    Returns:
        The text with no HTML or invisible marks, with composed accents, and with single spaces.
    """
    if not text.isascii() or "<" in text or "&" in text:
        text = unicodedata.normalize("NFC", render(text))
    return " ".join(text.split())


def render(text: str) -> str:
    """Decode a text's HTML entities, and remove its tags and invisible marks.

    Args:
        text: Raw text.

    Returns:
        The text with its white space kept, and with `PARAGRAPH_BREAK` for each block tag.
    """
    return _MARKUP.sub(_render_markup, text) if _MAY_HOLD_MARKUP.search(text) else text


class Cleaned:
    """The result of `clean`, as `text`, with a map from its offsets to those of the raw text.

    Args:
        text: Raw text.

    Attributes:
        keeps_offsets: Whether the map changes nothing, as for most text.
    """

    def __init__(self, text: str) -> None:
        self.text = clean(text)
        rendered = render(text)
        self._raw = None if rendered == text else list(_rendered_sources(text))
        self._sources = None if rendered.startswith(self.text) else _cleaned_sources(rendered)
        self.keeps_offsets = self._sources is None and rendered == text

    def source(self, start: int, end: int) -> Span:
        """The offsets in the text as given of the characters from `start` to `end`."""
        if self.keeps_offsets:
            return start, end
        return _source(self._raw, *_source(self._sources, start, end))


def chunk_spans(text: str) -> list[Span]:
    """The character offsets of each item of `text.split()`."""
    return [chunk.span() for chunk in _CHUNK.finditer(text)]


def _render_markup(markup: re.Match[str]) -> str:
    if entity := markup["entity"]:
        # `unescape` alone would also decode the start of an unknown name, as in `&notable;`.
        is_known = entity[1] == "#" or entity[1:] in html5
        return re.sub(_INVISIBLE, "", html.unescape(entity)) if is_known else entity
    return PARAGRAPH_BREAK if markup["block"] else ""


def _source(sources: list[Span] | None, start: int, end: int) -> Span:
    return (start, end) if sources is None else (sources[start][0], sources[end - 1][1])


def _rendered_sources(text: str) -> Iterator[Span]:
    """For each character of `render(text)`, the characters of `text` that it came from."""
    done = 0
    for markup in _MARKUP.finditer(text):
        if (rendered := _render_markup(markup)) != markup[0]:
            yield from ((index, index + 1) for index in range(done, markup.start()))
            yield from [markup.span()] * len(rendered)
            done = markup.end()
    yield from ((index, index + 1) for index in range(done, len(text)))


def _cleaned_sources(rendered: str) -> list[Span]:
    """For each character of the clean text, the rendered characters that it came from."""
    sources: list[Span] = []
    for start, end in chunk_spans(rendered):
        if sources:
            sources.append((sources[-1][1], start))  # The space between two chunks.
        if unicodedata.is_normalized("NFC", rendered[start:end]):
            sources += [(index, index + 1) for index in range(start, end)]
            continue
        for letter in _GRAPHEME.finditer(rendered[start:end]):
            whole = start + letter.start(), start + letter.end()
            sources += [whole] * len(unicodedata.normalize("NFC", letter[0]))
    return sources
