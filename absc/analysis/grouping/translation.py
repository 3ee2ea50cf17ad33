"""A word-for-word dictionary into English, by which topics and themes join across languages."""

import gzip
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

import regex

SHIPPED = Path(__file__).with_name("dictionary.v1.tsv.gz")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")
_HAN = regex.compile(r"\p{Han}")
_ARABIC_ARTICLE = regex.compile("^[وبل]?(?:ال|ل)")
_SHORTEST_PART, _LONGEST_PART = 4, 24


class Dictionary:
    """The English word for each common word of twelve languages, all in lower case.

    `scripts/build_dictionary.py` makes it.
    """

    def __init__(self, english: Mapping[str, str]) -> None:
        self._english = english

    def __contains__(self, word: str) -> bool:
        return word in self._english

    def save(self, path: Path) -> None:
        lines = "\n".join(f"{word}\t{english}" for word, english in sorted(self._english.items()))
        path.write_bytes(gzip.compress(lines.encode(), mtime=0))

    def translate(self, word: str) -> list[str]:
        """The English for a word or for its parts, as of a compound. It may be nothing."""
        for form in (word, _ARABIC_ARTICLE.sub("", word)):
            if form in self._english:
                return [self._english[form]]
        return [self._english[part] for part in self._parts(word)]

    def _parts(self, word: str) -> Iterator[str]:
        """The longest known parts, from the left. A few letters may be left over, as an ending."""
        is_unspaced, at = bool(_UNSPACED.search(word)), 0
        # One syllable of Korean or of kana is seldom a word, but one Chinese character often is.
        shortest = (1 if _HAN.search(word) else 2) if is_unspaced else _SHORTEST_PART
        while at <= len(word) - shortest:
            ends = range(min(len(word), at + _LONGEST_PART), at + shortest - 1, -1)
            end = next((end for end in ends if word[at:end] in self._english), None)
            if end:
                yield word[at:end]
            elif not at and not is_unspaced:  # Its letters would spell other words by chance.
                return
            at = end or at + 1


@cache
def load_dictionary() -> Dictionary:
    """Read the dictionary that ships with absc."""
    cells = gzip.decompress(SHIPPED.read_bytes()).decode().replace("\n", "\t").split("\t")
    return Dictionary(dict(zip(cells[::2], cells[1::2], strict=True)))
