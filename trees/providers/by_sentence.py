"""Trees for text of several sentences, at a cost that is linear in their number."""

from collections.abc import Sequence
from itertools import pairwise

from trees.text.sentences import parsing_edges
from trees.tree import ROOT, Sentences, Tree, checked_parse


class BySentence:
    """A tree source that parses each sentence of a text alone, and joins the trees.

    Each sentence's root is attached to the root of the sentence before. A sentence that several
    texts share is parsed once, and a run-on sentence is parsed in parts.

    Args:
        provider: The source that parses the sentences.
    """

    def __init__(self, provider: object) -> None:
        self.provider = provider

    def parse(self, sentences: Sentences) -> list[Tree]:
        """Split texts into sentences, and parse them.

        Args:
            sentences: Each text as a list of words.

        Returns:
            One tree for each text.
        """
        return self.parse_split([split_sentences(words) for words in sentences])

    def parse_split(self, texts: Sequence[Sentences]) -> list[Tree]:
        """Parse texts that are already split.

        Args:
            texts: Each text as a list of sentences, each of which is a list of words.

        Returns:
            One tree for each text.
        """
        parsed = iter(checked_parse(self.provider, [part for text in texts for part in text]))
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


def _join(parts: list[Tree]) -> Tree:
    heads: list[int] = []
    previous_root = ROOT
    for part in parts:
        start = len(heads)
        heads += [previous_root if head == ROOT else start + head for head in part.heads]
        previous_root = start + part.root
    labels = [label for part in parts for label in part.labels or ()]
    return Tree(heads, labels if len(labels) == len(heads) else None)
