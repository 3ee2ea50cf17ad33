"""Trees for text of several sentences, at a cost that is linear in their number."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from trees.text.sentences import parsing_edges
from trees.tree import ROOT, Graph, Sentences, Structure, Tree, checked_parse


class BySentence:
    """A tree source that parses each sentence of a text alone, and joins the trees.

    Each sentence's root is attached to the root of the sentence before. A sentence that several
    texts share is parsed once, and a run-on sentence is parsed in parts.

    Args:
        provider: The source that parses the sentences.
        graphs: Whether it may give graphs. Their most strongly linked words stand in for roots.
    """

    def __init__(self, provider: object, graphs: bool = True) -> None:
        self.provider, self._graphs = provider, graphs

    def parse(self, sentences: Sentences) -> list[Structure]:
        """Split texts into sentences, and parse them.

        Args:
            sentences: Each text as a list of words.

        Returns:
            One tree for each text.
        """
        return self.parse_split([split_sentences(words) for words in sentences])

    def parse_split(self, texts: Sequence[Sentences]) -> list[Structure]:
        """Parse texts that are already split.

        Args:
            texts: Each text as a list of sentences, each of which is a list of words.

        Returns:
            One tree for each text.
        """
        parts = [part for text in texts for part in text]
        parsed = iter(checked_parse(self.provider, parts, self._graphs))
        return [_join([next(parsed) for _ in text]) for text in texts]


def split_sentences(
    words: Sequence[str], edges: Sequence[int] | None = None
) -> list[tuple[str, ...]]:
    """Split a text into the parts that are parsed alone: sentences, and parts of run-on ones.

    Args:
        words: A text of any number of sentences.
        edges: Its `sentence_edges`, if they are known.

    Returns:
        The words of each part.
    """
    return [tuple(words[start:end]) for start, end in pairwise(parsing_edges(words, edges))]


def _join(parts: list[Any]) -> Structure:
    if len(parts) == 1:
        return parts[0]
    return _join_graphs(parts) if any(isinstance(p, Graph) for p in parts) else _join_trees(parts)


def _join_graphs(parts: list[Structure]) -> Graph:
    edges = list(accumulate(map(len, parts), initial=0))
    weights, hubs = np.zeros((edges[-1], edges[-1])), []
    for part, (start, end) in zip(parts, pairwise(edges), strict=True):
        weights[start:end, start:end] = part.weights
        hubs.append(start + int((part.weights + part.weights.T).sum(axis=1).argmax()))
    for first, second in pairwise(hubs):
        weights[first, second] = weights[second, first] = 1
    return Graph(weights)


def _join_trees(parts: list[Tree]) -> Tree:
    heads: list[int] = []
    previous_root = ROOT
    for part in parts:
        start = len(heads)
        heads += [previous_root if head == ROOT else start + head for head in part.heads]
        previous_root = start + part.root
    labels = [label for part in parts for label in part.labels or ()]
    return Tree(heads, labels if len(labels) == len(heads) else None)
