"""Lemmas and static word vectors, which tell how close two phrases are in meaning."""

import re
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from itertools import chain, filterfalse
from pathlib import Path

import numpy as np
import regex

from absc.analysis.grouping.lexicon import STANDS_FOR, TELLING
from absc.analysis.grouping.translation import load_dictionary
from trees.errors import InputError
from trees.text.cleaning import clean
from trees.text.english import FUNCTION_WORDS

FORMAT = 2
SHIPPED = Path(__file__).with_name("word_vectors.npz")
Lemmas = tuple[str, ...]
_WORD = regex.compile(r"[\p{L}\p{M}\d]{2,}|[\p{Han}\p{Hangul}$€£₹]")
_CLITIC = re.compile(
    r"\b(?:ca|wo|do|does|did|is|are|was|were|has|have|had|could|would|should)n['’ ]?t\b"
    r"|\bcannot\b|['’](?:s|m|d|re|ve|ll)\b"
)
_BRITISH = re.compile(r"(?<=\w{3})(?:is(?=e[rsd]?s?$|ing$|ation)|our(?=s?$|ed$|ite))")
_PARTICLES = ("in", "out", "up")
_MONEY = dict.fromkeys("$€£₹", "fee")
_HEAD_WEIGHT = 1.5  # An English phrase's last word is mostly its head, as in "room service".
_TELLING_WEIGHT = 1.7  # "Waited for two coffees" is about the wait.
_SHORTEST_PART = 4


class WordVectors:
    """Two vectors for each common English word. `scripts/build_word_vectors.py` makes them.

    Args:
        words: in lower case, and in the singular.
        meanings: (words, width), the encoder's vectors. A length is a word's weight in a phrase.
        narrowing: (width, topic width + 1), the map to vectors that tell what kind of thing a word
            names. Its last column gives the log of the word's weight there.
        plurals: the singular of each word that ends in "s" and is not among `words`.
    """

    def __init__(
        self,
        words: Sequence[str],
        meanings: np.ndarray,
        narrowing: np.ndarray,
        plurals: dict[str, str] | None = None,
    ) -> None:
        self.words, self.meanings, self._narrowing = words, meanings, narrowing
        self._rows, self._plurals = {word: row for row, word in enumerate(words)}, plurals or {}
        self._known = {*words, *self._plurals, *FUNCTION_WORDS}
        self._joinable = self._known | STANDS_FOR.keys()
        remembered = lru_cache(maxsize=2**15)
        self.lemmas, self._lemma = remembered(self._lemmas), remembered(self._singular)
        self._factors = remembered(self._meaning_factors)

    @cached_property
    def kinds(self) -> np.ndarray:
        """(words, topic width), in which "waiter" is near "staff", and far from "restaurant"."""
        mapped = unit(self.meanings) @ self._narrowing
        return unit(mapped[:, :-1]) * np.exp(mapped[:, -1:])

    def save(self, path: Path) -> None:
        """Write the vectors as int8, with a scale for each."""
        scales = np.abs(self.meanings).max(axis=1, keepdims=True) / 127
        plurals = (word for pair in self._plurals.items() for word in pair)
        np.savez(
            path,
            format=FORMAT,
            words=np.frombuffer("\n".join(self.words).encode(), np.uint8),
            plurals=np.frombuffer("\n".join(plurals).encode(), np.uint8),
            values=np.round(self.meanings / scales).astype(np.int8),
            scales=scales.astype(np.float32),
            narrowing=self._narrowing.astype(np.float32),
        )

    def knows(self, word: str) -> bool:
        """Whether a word in lower case is common English."""
        return word in self._known

    def is_foreign(self, phrase: str) -> bool:
        """Whether a phrase is read through the dictionary."""
        return self._is_foreign(_WORD.findall(phrase.casefold()))

    def weights(self, lemmas: Lemmas) -> dict[int, float]:
        """The rows of `kinds` that add up to a phrase, each with its factor."""
        rows = [row for word in lemmas for row in self._parts(word)]
        return {row: _HEAD_WEIGHT if row == rows[-1] else 1.0 for row in rows}

    def embed(self, phrases: Sequence[Lemmas]) -> np.ndarray:
        """Unit vectors of what each phrase names, (phrases, topic width). Unknown ones are zero."""
        return _sums(self.kinds, list(map(self.weights, phrases)))

    def embed_meaning(
        self, phrases: Sequence[Lemmas], weights: np.ndarray | None = None
    ) -> np.ndarray:
        """The same of all that each phrase says, (phrases, width), with `weights` (words,)."""
        return _sums(self.meanings, list(map(self.factors, phrases)), weights)

    def factors(self, lemmas: Lemmas) -> dict[int, float]:
        """The rows of `meanings` that add up to a phrase, each with its factor."""
        return dict(chain.from_iterable(map(self._factors, lemmas)))

    def _meaning_factors(self, word: str) -> list[tuple[int, float]]:
        return [(row, _TELLING_WEIGHT if word in TELLING else 1.0) for row in self._parts(word)]

    def _lemmas(self, phrase: str) -> Lemmas:
        """The English lemmas of a phrase's content words, which are the same for "The waiters"."""
        words: list[str] = []
        for word in _WORD.findall(_CLITIC.sub(" ", clean(phrase).casefold())):
            if words and words[-1] + word in self._joinable and _may_join(words[-1], word):
                word = words.pop() + word
            words.append(_MONEY.get(word, word))
        if self._is_foreign(words):
            words = [english for word in words for english in self._translated(word)]
        return tuple([self._lemma(word) for word in words if word not in FUNCTION_WORDS])

    def _is_foreign(self, words: list[str]) -> bool:
        """A slip of typing may spell a foreign word, so the English ones must not outnumber it."""
        unknown = filterfalse(self._known.__contains__, words)
        if not (foreign := sum(map(_is_translatable, unknown))):
            return False
        return foreign >= sum(self.knows(word) and word not in load_dictionary() for word in words)

    def _translated(self, word: str) -> list[str]:
        dictionary = load_dictionary()
        is_borrowed = self.knows(word) and word not in dictionary
        return [word] if is_borrowed else dictionary.translate(word) or [word]

    def _singular(self, word: str) -> str:
        """Only a plural changes. As an aspect, "parking" is no form of "park"."""
        if self.knows(american := _BRITISH.sub(lambda m: {"is": "iz", "our": "or"}[m[0]], word)):
            word = american
        is_new_plural = word not in self._rows and re.search(r"\w[^s]s$", word)  # As "airpods".
        return self._plurals.get(word, word[:-1] if is_new_plural else word)

    def _parts(self, word: str) -> list[int]:
        """The word's row, or else those of the two words that it joins, as "doorknob" does."""
        if word in self._rows:
            return [self._rows[word]]
        for cut in range(_SHORTEST_PART, min(len(word), 30) - _SHORTEST_PART + 1):
            if word[:cut] in self._rows and word[cut:] in self._rows:
                return [self._rows[word[:cut]], self._rows[word[cut:]]]
        return []


def unit(vectors: np.ndarray) -> np.ndarray:
    """Each row at length 1, unless it is zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def _sums(
    table: np.ndarray, phrases: Sequence[dict[int, float]], weights: np.ndarray | None = None
) -> np.ndarray:
    rows = np.fromiter(chain.from_iterable(phrases), np.int32)
    factors = np.fromiter(chain.from_iterable(map(dict.values, phrases)), np.float32)
    factors *= 1 if weights is None else weights[rows]
    lengths = np.fromiter(map(len, phrases), int)
    starts, sums = (
        np.cumsum(lengths) - lengths,
        np.zeros((len(phrases), table.shape[1]), np.float32),
    )
    for place in range(lengths.max(initial=0)):  # Each phrase's first word, and so on.
        at = starts[longer := lengths > place] + place
        sums[longer] += table[rows[at]] * factors[at, None]
    return unit(sums)


def _may_join(first: str, second: str) -> bool:
    """Phrases such as "wi-fi", "leg room" and "log in" are also written as one word."""
    return first not in FUNCTION_WORDS and (second not in FUNCTION_WORDS or second in _PARTICLES)


def _is_translatable(word: str) -> bool:
    """Only a long word is worth splitting as a compound."""
    if word in load_dictionary() or not word.isascii():
        return True
    return len(word) > 10 and len(load_dictionary().translate(word)) > 1


@cache
def load_vectors(path: Path = SHIPPED) -> WordVectors:
    """Read what `WordVectors.save` wrote."""
    with np.load(path) as stored:
        if stored["format"] != FORMAT:
            raise InputError(f"{path} has format {stored['format']}, and absc reads {FORMAT}.")
        words, plurals = (stored[name].tobytes().decode().split() for name in ("words", "plurals"))
        singular = dict(zip(plurals[::2], plurals[1::2], strict=True))
        return WordVectors(
            words, stored["values"] * stored["scales"], stored["narrowing"], singular
        )
