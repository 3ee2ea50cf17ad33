"""Baseline trees, which use no knowledge of the language."""

import random
from abc import ABC, abstractmethod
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


class SentenceParser(ABC):
    """The base class of sources that gain nothing from a batch, and so define only `tree`."""

    def parse(self, sentences: Sentences) -> list[Tree]:
        """Parse sentences, one by one.

        Args:
            sentences: Each sentence as a list of words.

        Returns:
            One tree for each sentence.
        """
        return list(map(self.tree, sentences))

    @abstractmethod
    def tree(self, words: Sequence[str]) -> Tree:
        """The tree over one sentence's `words`."""


class LeftChain(SentenceParser):
    """A baseline in which each word's head is the word before it. The first word is the root."""

    def tree(self, words: Sequence[str]) -> Tree:
        return Tree([ROOT, *range(len(words) - 1)])


class RightChain(SentenceParser):
    """A baseline in which each word's head is the word after it. The last word is the root."""

    def tree(self, words: Sequence[str]) -> Tree:
        return Tree([*range(1, len(words)), ROOT])


class SeededTrees(SentenceParser):
    """The base class of random baselines.

    Args:
        seed: Together with a sentence's words, it fixes that sentence's tree.
    """

    def __init__(self, seed: int = 0) -> None:
        require_integer("trees.seed", seed, least=0)
        self.seed = seed

    def _generator(self, words: Sequence[str]) -> random.Random:
        # Unlike numpy's generators, this one gives the same numbers in every version.
        return random.Random(digest([self.seed, list(words)]))


class RandomTrees(SeededTrees):
    """A baseline of uniformly random trees, each drawn as a Prüfer sequence."""

    def tree(self, words: Sequence[str]) -> Tree:
        import networkx  # Slow to import, and no other baseline needs it.

        if (size := len(words)) == 1:
            return Tree([ROOT])
        generator = self._generator(words)
        root, *sequence = (int(generator.random() * size) for _ in range(size - 1))
        heads = dict(networkx.bfs_predecessors(networkx.from_prufer_sequence(sequence), root))
        return Tree([heads.get(word, ROOT) for word in range(size)])


class NoiseTrees(SeededTrees):
    """A baseline of random projective trees, from Eisner's algorithm on uniform noise."""

    def tree(self, words: Sequence[str]) -> Tree:
        generator, size = self._generator(words), decodable_size(words)
        return eisner(np.array([generator.random() for _ in range(size**2)]).reshape(size, size))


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
