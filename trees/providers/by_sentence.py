"""Trees for text of several sentences, at a cost that is linear in their number."""

from collections.abc import Sequence
from itertools import pairwise

from trees.sentences import parsing_edges
from trees.tree import ROOT, Sentences, Tree, TreeProvider, checked_parse


class BySentence:
    """Parses each sentence of a text alone, and hangs its root from the root of the one before.

    A sentence that several texts share is parsed once. A run-on sentence is parsed in parts.
    """

    def __init__(self, provider: TreeProvider) -> None:
        self.provider = provider

    def parse(self, sentences: Sentences) -> list[Tree]:
        return self.parse_split([split_sentences(words) for words in sentences])

    def parse_split(self, texts: Sequence[Sentences]) -> list[Tree]:
        """One tree for each text, which is given as its sentences."""
        parsed = iter(checked_parse(self.provider, [part for text in texts for part in text]))
        return [_join([next(parsed) for _ in text]) for text in texts]


def split_sentences(
    words: Sequence[str], edges: Sequence[int] | None = None
) -> list[tuple[str, ...]]:
    """The parts that are parsed alone. `edges` are those of the sentences, if they are known."""
    return [tuple(words[start:end]) for start, end in pairwise(parsing_edges(words, edges))]


def _join(parts: list[Tree]) -> Tree:
    heads: list[int] = []
    above = ROOT
    for part in parts:
        start = len(heads)
        heads += [above if head == ROOT else start + head for head in part.heads]
        above = start + part.root
    labels = [label for part in parts for label in part.labels or ()]
    return Tree(heads, labels if len(labels) == len(heads) else None)
