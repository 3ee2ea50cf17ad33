"""Dependency trees, and the protocols that tree sources implement."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from operator import index
from typing import Protocol, Self, runtime_checkable

from trees.errors import InputError

ROOT = -1
Sentences = Sequence[Sequence[str]]
Span = tuple[int, int]  # [start, end) in words.


@dataclass(frozen=True, init=False)
class Tree:
    """A dependency tree over the words of a sentence. Trees are equal when their heads are.

    Args:
        heads: For each word, the index of its head, or -1 for the one root.
        labels: For each word, its relation to its head, if the source names relations.

    Raises:
        InputError: The heads do not form one tree, or the labels are of another length.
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

    @classmethod
    def of_forest(cls, heads: Sequence[int], labels: Sequence[str] | None = None) -> Self:
        """The tree of `heads` that may have several roots. The first root heads the others."""
        root = heads.index(ROOT)
        return cls([root if h == ROOT and w != root else h for w, h in enumerate(heads)], labels)

    def over(self, words: Sequence[int]) -> "Tree":
        """The tree of some words. Each hangs from its nearest kept ancestor, or else the root."""
        depths = self.distances((self.root, self.root + 1))
        places = {word: place for place, word in enumerate(words)}
        root = min(words, key=depths.__getitem__)
        nearest = {ROOT: places[root]}  # For each word, the place that its dependents hang from.
        for word in sorted(range(len(self)), key=depths.__getitem__):
            nearest[word] = places.get(word, nearest[self.heads[word]])
        heads = [ROOT if word == root else nearest[self.heads[word]] for word in words]
        return Tree(heads, self.labels and [self.labels[word] for word in words])

    def __len__(self) -> int:
        return len(self.heads)

    @property
    def root(self) -> int:
        """The index of the root word."""
        return self.heads.index(ROOT)

    @property
    def arcs(self) -> list[tuple[int, int]]:
        """The pairs (dependent, head), one for every word but the root."""
        return [(word, head) for word, head in enumerate(self.heads) if head != ROOT]

    def distances(self, span: Span) -> list[int]:
        """Measure each word's tree distance from a span.

        Args:
            span: The words from `start` up to but not including `end`.

        Returns:
            For each word, the fewest arcs, in either direction, to any word of the span.
        """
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
    """A source of dependency trees.

    It may also have a `fingerprint`, a string that identifies the files that it reads, and
    `machine_settings`, the names of the arguments that do not change its trees.
    """

    def parse(self, sentences: Sentences) -> list[Tree]:
        """Parse sentences, over exactly the given words.

        Args:
            sentences: Each sentence as a list of words.

        Returns:
            One tree for each sentence.
        """


@runtime_checkable
class AspectTreeProvider(Protocol):
    """A source that gives each aspect its own tree. It may define `parse` as well."""

    def parse_around(self, sentences: Sentences, aspects: Sequence[Span]) -> list[Tree]:
        """Parse sentences, each around one span of its words.

        Args:
            sentences: Each sentence as a list of words. One with two aspects comes twice.
            aspects: For each sentence, the words of its aspect, with an exclusive end.

        Returns:
            One tree for each pair of a sentence and an aspect.
        """


@runtime_checkable
class BracketProvider(Protocol):
    """A source of unlabelled constituency trees."""

    def bracket(self, sentences: Sentences) -> list[set[Span]]:
        """Find constituents. The whole sentence is one of them.

        Args:
            sentences: Each sentence as a list of words.

        Returns:
            For each sentence, the word spans of its constituents of two words or more.
        """


def checked_parse(provider: object, sentences: Sentences) -> list[Tree]:
    """Parse each distinct sentence once, and check what the provider returns.

    Args:
        provider: Any tree source.
        sentences: Each sentence as a list of words.

    Returns:
        One tree for each sentence.

    Raises:
        InputError: The provider needs aspects, or did not give one `Tree` of the right length for
            each sentence.
    """
    name = type(provider).__name__
    if not isinstance(provider, TreeProvider):
        raise InputError(
            f"{name} builds each tree around an aspect, and this needs one tree for the whole "
            "sentence. Use a source such as trees=distilled."
        )
    return _checked(f"{name}.parse", provider.parse, list(map(tuple, sentences)))


def checked_parse_around(
    provider: object, sentences: Sentences, aspects: Sequence[Span]
) -> list[Tree]:
    """As `checked_parse`, for pairs of a sentence and an aspect.

    Args:
        provider: Any tree source. One with only `parse` gives a sentence's aspects the same tree.
        sentences: Each sentence as a list of words.
        aspects: For each sentence, the words of its aspect.

    Returns:
        One tree for each pair.
    """
    if not isinstance(provider, AspectTreeProvider):
        return checked_parse(provider, sentences)
    name = f"{type(provider).__name__}.parse_around"
    return _checked(name, provider.parse_around, list(map(tuple, sentences)), aspects)


def _checked(method: str, parse: Callable[..., Iterable[Tree]], *columns: Sequence) -> list[Tree]:
    """Call `parse` with the distinct rows of these columns, of which the first has the words."""
    rows = list(zip(*columns, strict=True))
    distinct = list(dict.fromkeys(rows))
    sentences, *rest = ([row[n] for row in distinct] for n in range(len(columns)))
    trees = list(parse(sentences, *rest))
    if len(trees) != len(sentences):
        raise InputError(f"{method} gave {len(trees)} trees for {len(sentences)} sentences.")
    for words, tree in zip(sentences, trees, strict=True):
        if not isinstance(tree, Tree) or len(tree) != len(words):
            raise InputError(f"{method} must give a Tree of {len(words)} words; got {tree!r}.")
    for kind in set(map(type, trees)):
        for name in ("distances", "arcs", "root"):
            if getattr(kind, name) is not getattr(Tree, name):
                raise InputError(
                    f"{method} gave a {kind.__name__}, which overrides `{name}`. Trees are joined "
                    "and scored by their heads, so that would be ignored. Give a plain Tree."
                )
    parsed = dict(zip(distinct, trees, strict=True))
    return [parsed[row] for row in rows]
