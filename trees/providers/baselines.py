"""Structures that know nothing of the language."""

import random

import networkx

from trees.errors import require_integer
from trees.io.storage import digest
from trees.tree import ROOT, Sentences, Span, Tree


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
        if size == 1:
            return Tree([ROOT])
        generator = random.Random(seed)
        root, *sequence = (int(generator.random() * size) for _ in range(size - 1))
        heads = dict(networkx.bfs_predecessors(networkx.from_prufer_sequence(sequence), root))
        return Tree([heads.get(word, ROOT) for word in range(size)])


class LeftBranching:
    """Every prefix is a constituent."""

    def bracket(self, sentences: Sentences) -> list[set[Span]]:
        return [{(0, end) for end in range(2, len(words) + 1)} for words in sentences]


class RightBranching:
    """Every suffix is a constituent."""

    def bracket(self, sentences: Sentences) -> list[set[Span]]:
        return [{(start, len(words)) for start in range(len(words) - 1)} for words in sentences]
