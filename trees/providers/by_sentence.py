"""Trees for text of several sentences, at a cost that is linear in their number."""

from collections.abc import Sequence
from itertools import pairwise

from trees.sentences import sentence_edges
from trees.tree import ROOT, Sentences, Tree, TreeProvider, checked_parse


class BySentence:
    """Parses each sentence of a text alone, and hangs its root from the root of the one before.

    A sentence that several texts share is parsed once.
    """

    def __init__(self, provider: TreeProvider) -> None:
        self.provider = provider

    def parse(self, sentences: Sentences) -> list[Tree]:
        texts = [split_sentences(words) for words in sentences]
        parsed = iter(checked_parse(self.provider, [part for text in texts for part in text]))
        return [_join([next(parsed) for _ in text]) for text in texts]


def split_sentences(words: Sequence[str]) -> list[tuple[str, ...]]:
    return [tuple(words[start:end]) for start, end in pairwise(sentence_edges(words))]


def _join(parts: list[Tree]) -> Tree:
    heads: list[int] = []
    above = ROOT
    for part in parts:
        start = len(heads)
        heads += [above if head == ROOT else start + head for head in part.heads]
        above = start + part.root
    labels = [label for part in parts for label in part.labels or ()]
    return Tree(heads, labels if len(labels) == len(heads) else None)
