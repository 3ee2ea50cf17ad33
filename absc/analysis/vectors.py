"""Lemmas and static word vectors, which tell how close two phrases are in meaning."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import simplemma

from trees.errors import InputError
from trees.text.cleaning import clean
from trees.text.english import FUNCTION_WORDS

FORMAT = 1
SHIPPED = Path(__file__).with_name("word_vectors.npz")
Lemmas = tuple[str, ...]
_WORD = re.compile(r"[^\W_]+")
_CLITIC = re.compile(r"(?:n['’]t|['’](?:s|m|d|re|ve|ll))\b")
_HEAD_WEIGHT = 1.5  # An English phrase's last word is mostly its head, as in "room service".
_SHORTEST_PART = 4


class WordVectors:
    """A vector for each common English word. `scripts/build_word_vectors.py` makes them.

    Args:
        words: in lower case, and in the singular.
        vectors: (words, width). A vector's length is the word's weight in a phrase.
    """

    def __init__(self, words: Sequence[str], vectors: np.ndarray) -> None:
        self.vectors = vectors
        self._rows = {word: row for row, word in enumerate(words)}

    def save(self, path: Path) -> None:
        """Write the vectors as int8, with a scale for each."""
        scales = np.abs(self.vectors).max(axis=1, keepdims=True) / 127
        np.savez_compressed(
            path,
            format=FORMAT,
            words=np.frombuffer("\n".join(self._rows).encode(), np.uint8),
            values=np.round(self.vectors / scales).astype(np.int8),
            scales=scales.astype(np.float32),
        )

    def lemmas(self, phrase: str) -> Lemmas:
        """The lemmas of a phrase's content words, which are the same for "The waiters"."""
        words = _WORD.findall(_CLITIC.sub("", clean(phrase).casefold()))
        return tuple(self._lemma(word) for word in words if word not in FUNCTION_WORDS)

    def weights(self, lemmas: Lemmas) -> dict[int, float]:
        """The rows of `vectors` that add up to a phrase, each with its factor."""
        rows = [row for word in lemmas for row in self._parts(word)]
        return {row: _HEAD_WEIGHT if row == rows[-1] else 1.0 for row in rows}

    def embed(self, phrases: Sequence[Lemmas]) -> np.ndarray:
        """Unit vectors, (phrases, width). A phrase with no known word gets zeros."""
        sums = np.zeros((len(phrases), self.vectors.shape[1]), np.float32)
        for total, lemmas in zip(sums, phrases, strict=True):
            for row, weight in self.weights(lemmas).items():
                total += weight * self.vectors[row]
        sums /= np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-9)
        return sums

    def _lemma(self, word: str) -> str:
        if word in self._rows and not word.endswith("s"):
            return word  # As an aspect, "parking" is no form of "park".
        word = lemma(word)
        is_new_plural = word not in self._rows and re.search(r"\w[^s]s$", word)  # As "airpods".
        return word[:-1] if is_new_plural else word

    def _parts(self, word: str) -> list[int]:
        """The word's row, or else those of the two words that it joins, as "doorknob" does."""
        if word in self._rows:
            return [self._rows[word]]
        for cut in range(_SHORTEST_PART, min(len(word), 30) - _SHORTEST_PART + 1):
            if word[:cut] in self._rows and word[cut:] in self._rows:
                return [self._rows[word[:cut]], self._rows[word[cut:]]]
        return []


@lru_cache(maxsize=2**16)
def lemma(word: str) -> str:
    """The dictionary form of an English word, in lower case."""
    return simplemma.lemmatize(word, "en").casefold()


@cache
def load_vectors(path: Path = SHIPPED) -> WordVectors:
    """Read what `WordVectors.save` wrote."""
    with np.load(path) as stored:
        if stored["format"] != FORMAT:
            raise InputError(f"{path} has format {stored['format']}, and absc reads {FORMAT}.")
        words = stored["words"].tobytes().decode().split("\n")
        return WordVectors(words, stored["values"] * stored["scales"])
