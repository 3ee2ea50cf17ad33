"""Structures that know nothing of the language."""

import random
from collections.abc import Sequence

import numpy as np

from trees.decode.eisner import eisner
from trees.errors import InputError, excerpt, require_integer
from trees.io.storage import digest
from trees.tree import ROOT, Sentences, Span, Tree

MOST_DECODED_WORDS = 512  # Eisner's time is cubic, and these sources have no window to bound it.


def decodable_size(words: Sequence[str]) -> int:
    if not 1 <= len(words) <= MOST_DECODED_WORDS:
        raise InputError(
            f"{excerpt(' '.join(words))} has {len(words)} words, and this source takes 1 to "
            f"{MOST_DECODED_WORDS}."
        )
    return len(words)


class LeftChain:
    """Each word's head is the word before it."""

    def parse(self, sentences: Sentences) -> list[Tree]:
        return [Tree([ROOT, *range(len(words) - 1)]) for words in sentences]


class RightChain:
    """Each word's head is the word after it."""

    def parse(self, sentences: Sentences) -> list[Tree]:
        return [Tree([*range(1, len(words)), ROOT]) for words in sentences]


class RandomTrees:
    """A uniformly random tree that depends only on the seed and the sentence."""

    def __init__(self, seed: int = 0) -> None:
        require_integer("trees.seed", seed, least=0)
        self.seed = seed

    def parse(self, sentences: Sentences) -> list[Tree]:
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
    """Eisner on uniform noise, which depends only on the seed and the sentence."""

    def __init__(self, seed: int = 0) -> None:
        require_integer("trees.seed", seed, least=0)
        self.seed = seed

    def parse(self, sentences: Sentences) -> list[Tree]:
        return [eisner(self._draw(words)) for words in sentences]

    def _draw(self, words: Sequence[str]) -> np.ndarray:
        # Unlike numpy's generators, this one gives the same numbers in every version.
        generator, size = random.Random(digest([self.seed, list(words)])), decodable_size(words)
        return np.array([generator.random() for _ in range(size**2)]).reshape(size, size)


class LeftBranching:
    """Every prefix is a constituent."""

    def bracket(self, sentences: Sentences) -> list[set[Span]]:
        return [{(0, end) for end in range(2, len(words) + 1)} for words in sentences]


class RightBranching:
    """Every suffix is a constituent."""

    def bracket(self, sentences: Sentences) -> list[set[Span]]:
        return [{(start, len(words)) for start in range(len(words) - 1)} for words in sentences]
