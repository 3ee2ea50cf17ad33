"""Baseline trees, which use no knowledge of the language."""

import random
from collections.abc import Sequence

import numpy as np

from trees.decode.eisner import eisner
from trees.errors import InputError, excerpt, require_integer
from trees.io.storage import digest
from trees.tree import ROOT, Sentences, Span, Tree

# Eisner's time is cubic, and these sources have no encoder whose max length would bound it.
MAX_DECODED_WORDS = 512


def decodable_size(words: Sequence[str]) -> int:
    """The number of `words`, which must be from 1 to `MAX_DECODED_WORDS`."""
    if not 1 <= len(words) <= MAX_DECODED_WORDS:
        raise InputError(
            f"{excerpt(' '.join(words))} has {len(words)} words, and this source takes 1 to "
            f"{MAX_DECODED_WORDS}."
        )
    return len(words)


class LeftChain:
    """A baseline in which each word's head is the word before it."""

    def parse(self, sentences: Sentences) -> list[Tree]:
        """Build chains whose root is the first word.

        Args:
            sentences: Each sentence as a list of words.

        Returns:
            One tree for each sentence.
        """
        return [Tree([ROOT, *range(len(words) - 1)]) for words in sentences]


class RightChain:
    """A baseline in which each word's head is the word after it."""

    def parse(self, sentences: Sentences) -> list[Tree]:
        """Build chains whose root is the last word.

        Args:
            sentences: Each sentence as a list of words.

        Returns:
            One tree for each sentence.
        """
        return [Tree([*range(1, len(words)), ROOT]) for words in sentences]


class RandomTrees:
    """A baseline of uniformly random trees.

    Args:
        seed: Together with a sentence's words, it fixes that sentence's tree.
    """

    def __init__(self, seed: int = 0) -> None:
        require_integer("trees.seed", seed, least=0)
        self.seed = seed

    def parse(self, sentences: Sentences) -> list[Tree]:
        """Draw trees, each from a random Prüfer sequence.

        Args:
            sentences: Each sentence as a list of words.

        Returns:
            One tree for each sentence.
        """
        return [self._draw(len(words), digest([self.seed, list(words)])) for words in sentences]

    @staticmethod
    def _draw(size: int, seed: str) -> Tree:
        import networkx  # Slow to import, and no other baseline needs it.

        if size == 1:
            return Tree([ROOT])
        generator = random.Random(seed)
        root, *sequence = (int(generator.random() * size) for _ in range(size - 1))
        heads = dict(networkx.bfs_predecessors(networkx.from_prufer_sequence(sequence), root))
        return Tree([heads.get(word, ROOT) for word in range(size)])


class NoiseTrees:
    """A baseline of random projective trees, from Eisner's algorithm on uniform noise.

    Args:
        seed: Together with a sentence's words, it fixes that sentence's tree.
    """

    def __init__(self, seed: int = 0) -> None:
        require_integer("trees.seed", seed, least=0)
        self.seed = seed

    def parse(self, sentences: Sentences) -> list[Tree]:
        """Draw a score matrix for each sentence, and decode it.

        Args:
            sentences: Each sentence as a list of words.

        Returns:
            One tree for each sentence.
        """
        return [eisner(self._draw(words)) for words in sentences]

    def _draw(self, words: Sequence[str]) -> np.ndarray:
        # Unlike numpy's generators, this one gives the same numbers in every version.
        generator, size = random.Random(digest([self.seed, list(words)])), decodable_size(words)
        return np.array([generator.random() for _ in range(size**2)]).reshape(size, size)


class LeftBranching:
    """A constituency baseline in which every prefix of a sentence is a constituent."""

    def bracket(self, sentences: Sentences) -> list[set[Span]]:
        """Build left-branching trees.

        Args:
            sentences: Each sentence as a list of words.

        Returns:
            For each sentence, the word spans of its constituents of two words or more.
        """
        return [{(0, end) for end in range(2, len(words) + 1)} for words in sentences]


class RightBranching:
    """A constituency baseline in which every suffix of a sentence is a constituent."""

    def bracket(self, sentences: Sentences) -> list[set[Span]]:
        """Build right-branching trees.

        Args:
            sentences: Each sentence as a list of words.

        Returns:
            For each sentence, the word spans of its constituents of two words or more.
        """
        return [{(start, len(words)) for start in range(len(words) - 1)} for words in sentences]
