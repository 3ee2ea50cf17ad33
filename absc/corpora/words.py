"""Raw text to words and sentences, in the one way that training and prediction share."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

import regex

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
_CHUNK = re.compile(r"\S+")
_ABBREVIATION = r"(?i:mrs?|ms|dr|prof|st|mt|jr|sr|vs|approx|ave|blvd|oz|lbs?)|\p{Lu}|\p{L}\.\p{L}"
_STOP = r"[\p{Sentence_Terminal}…]"
_SENTENCE_END = regex.compile(
    rf"""
      [\n\r\v\f\x85\u2028\u2029]
    | [。！？｡] [{_STOP}\p{{Pe}}\p{{Pf}}\p{{M}}]*+
    | (?<!{_STOP}) (?! (?<=(?<![\w'’])(?:{_ABBREVIATION})) \.\s | (?:\.{{2,}}+|…)\s++\p{{Ll}} )
      {_STOP}++ [\p{{Pe}}\p{{Pf}}"']*+ (?=\s)
    | (?<=\p{{Ll}}{{2}}) [.!?]++ (?=\p{{Lu}}\p{{Ll}})  # The space was forgotten.
    """,
    regex.V1 | regex.VERBOSE,
)
_SPACED_PUNCTUATION = regex.compile(r"\s(?:[,.!?;:，。！？、]+|n't|'s)(?!\S)")
_GLUED_PUNCTUATION = regex.compile(
    rf"(?:\p{{L}}|\$T\$)(?:[,.!?;:]++|n['’]t|['’]s)(?!\S)|\S[，。！？、]|{_UNSPACED}{{7}}"
    rf"|{_UNSPACED}\$T\$|\$T\${_UNSPACED}"
)


def clean(text: str) -> str:
    """The text as it looks: composed accents, no invisible marks, and single spaces."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


class Cleaned:
    """`clean(text)`, and the way back from its characters to those of the text as given."""

    def __init__(self, text: str) -> None:
        self.text = clean(text)
        self._sources = None if text.startswith(self.text) else _sources(text)

    def source(self, start: int, end: int) -> Span:
        if self._sources is None:
            return start, end
        return self._sources[start][0], self._sources[end - 1][1]


def _sources(text: str) -> list[Span]:
    """For each character of `clean(text)`, the characters of `text` that it came from."""
    kept: Sequence[int] = range(len(text))
    if _INVISIBLE.search(text):
        kept = [index for index in kept if not _INVISIBLE.match(text, index)]
    sources: list[Span] = []
    for start, end in chunk_spans(visible := _INVISIBLE.sub("", text)):
        if sources:
            sources.append((sources[-1][1], kept[start]))  # The space between two chunks.
        if unicodedata.is_normalized("NFC", visible[start:end]):
            sources += [(index, index + 1) for index in kept[start:end]]
            continue
        for letter in regex.finditer(r"\X", visible[start:end]):
            whole = kept[start + letter.start()], kept[start + letter.end() - 1] + 1
            sources += [whole] * len(unicodedata.normalize("NFC", letter[0]))
    return sources


def split_words(text: str) -> list[str]:
    return [word for chunk in clean(text).split() for word in _WORD.findall(chunk)]


def word_spans(text: str) -> list[Span]:
    """The characters, in the text as given, of each word of `split_words(text)`."""
    cleaned = Cleaned(text)
    return [
        cleaned.source(chunk.start() + word.start(), chunk.start() + word.end())
        for chunk in _CHUNK.finditer(cleaned.text)
        for word in _WORD.finditer(chunk[0])
    ]


def chunk_spans(text: str) -> list[Span]:
    """The characters of each word of `text.split()`."""
    return [chunk.span() for chunk in _CHUNK.finditer(text)]


def sentence_spans(text: str) -> list[Span]:
    """The characters of each sentence of a raw review. Every word is in one of them."""
    edges = [0, *(stop.end() for stop in _SENTENCE_END.finditer(text)), len(text)]
    return [trimmed(text, span) for span in pairwise(edges) if clean(text[slice(*span)])]


def trimmed(text: str, span: Span) -> Span:
    """Without the whitespace at its ends."""
    part = text[slice(*span)]
    start = span[1] - len(part.lstrip())
    return start, start + len(part.strip())


def is_inside_word(text: str, position: int) -> bool:
    return bool(_INSIDE_WORD.match(text, position))


def is_tokenised(sample: str) -> bool:
    """Does most punctuation stand apart already? Such text keeps its words, as `Mr.` and `:-)`."""
    return len(_SPACED_PUNCTUATION.findall(sample)) >= len(_GLUED_PUNCTUATION.findall(sample))
