"""The structures that tree sources return."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import index
from typing import Protocol, runtime_checkable

from trees.errors import InputError

ROOT = -1
Sentences = Sequence[Sequence[str]]
Span = tuple[int, int]  # [start, end) in words.


@dataclass(frozen=True, init=False)
class Tree:
    """A dependency tree. `heads[i]` is the index of word i's head, or -1 for the one root.

    `labels[i]` is word i's relation to its head, if the source names relations. Trees are equal
    when their heads are.
    """

    heads: tuple[int, ...]
    labels: tuple[str, ...] | None = field(compare=False)

    def __init__(self, heads: Sequence[int], labels: Sequence[str] | None = None) -> None:
        object.__setattr__(self, "heads", tuple(map(index, heads)))
        object.__setattr__(self, "labels", None if labels is None else tuple(labels))
        if labels is not None and len(labels) != len(self):
            raise InputError(f"A tree of {len(self)} words cannot have {len(labels)} labels.")
        for word, head in enumerate(self.heads):
            if not ROOT <= head < len(self):
                raise InputError(f"Word {word} has head {head}; use -1 to {len(self) - 1}.")
        if (roots := self.heads.count(ROOT)) != 1:
            raise InputError(f"A tree needs exactly one root (head -1), not {roots}.")
        if -1 in self.distances((self.root, self.root + 1)):
            raise InputError("The heads form a cycle.")

    def __len__(self) -> int:
        return len(self.heads)

    @property
    def root(self) -> int:
        return self.heads.index(ROOT)

    @property
    def arcs(self) -> list[tuple[int, int]]:
        """(dependent, head) for every word but the root."""
        return [(word, head) for word, head in enumerate(self.heads) if head != ROOT]

    def distances(self, span: Span) -> list[int]:
        """The fewest arcs, in either direction, from each word to any word of `span`."""
        start, end = span
        if not 0 <= start < end <= len(self):
            raise InputError(f"The span {span} is empty or outside the {len(self)} words.")
        neighbours: list[list[int]] = [[] for _ in self.heads]
        for word, head in self.arcs:
            neighbours[word].append(head)
            neighbours[head].append(word)
        distances = [0 if start <= word < end else -1 for word in range(len(self))]
        queue = list(range(start, end))
        for word in queue:
            for neighbour in neighbours[word]:
                if distances[neighbour] < 0:
                    distances[neighbour] = distances[word] + 1
                    queue.append(neighbour)
        return distances


@runtime_checkable
class TreeProvider(Protocol):
    def parse(self, sentences: Sentences) -> list[Tree]:
        """One tree a sentence, over exactly the given words."""


@runtime_checkable
class BracketProvider(Protocol):
    def bracket(self, sentences: Sentences) -> list[set[Span]]:
        """Each sentence's constituents of two words or more, the whole sentence included."""


def checked_parse(provider: TreeProvider, sentences: Sentences) -> list[Tree]:
    """Parse each distinct sentence once, and hold the provider to its contract."""
    name = type(provider).__name__
    distinct = list(dict.fromkeys(map(tuple, sentences)))
    trees = list(provider.parse(distinct))
    if len(trees) != len(distinct):
        raise InputError(f"{name}.parse gave {len(trees)} trees for {len(distinct)} sentences.")
    for words, tree in zip(distinct, trees, strict=True):
        if not isinstance(tree, Tree) or len(tree) != len(words):
            raise InputError(f"{name}.parse must give a Tree of {len(words)} words; got {tree!r}.")
    parsed = dict(zip(distinct, trees, strict=True))
    return [parsed[tuple(words)] for words in sentences]
