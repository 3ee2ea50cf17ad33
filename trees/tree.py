"""Dependency trees, weighted graphs, and the protocols that tree sources implement."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import index
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from trees.errors import InputError

ROOT = -1
Sentences = Sequence[Sequence[str]]
Span = tuple[int, int]  # [start, end) in words.
_TRIED_FIRST = 100  # From this many sentences on, an outside source first gets one alone.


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

    @property
    def weights(self) -> np.ndarray:
        """The undirected tree as a `Graph` has it: [words, words], with 1 for each arc."""
        weights = np.zeros((len(self), len(self)), np.float32)
        for word, head in self.arcs:
            weights[word, head] = weights[head, word] = 1
        return weights

    def distances(self, span: Span) -> list[int]:
        """Measure each word's tree distance from a span.

        Args:
            span: The words from `start` up to but not including `end`.

        Returns:
            For each word, the fewest arcs, in either direction, to any word of the span.
        """
        start, end = _within(span, len(self))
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


class Graph:
    """Weighted links between the words of a sentence, which a source may give in place of a tree.

    Args:
        weights: [words, words], where `[i, j]` says how strongly word i draws on word j. 1 is as
            strong as an arc of a tree, and 0 is no link. The diagonal is ignored.

    Raises:
        InputError: The weights are not square, or one is negative or not finite.
    """

    def __init__(self, weights: ArrayLike) -> None:
        try:
            self.weights = matrix = np.asarray(weights, np.float32).copy()
        except (TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"A graph's weights must be an array of numbers: {error}") from error
        if matrix.ndim != 2 or not 0 < len(matrix) == matrix.shape[1]:
            raise InputError(f"A graph's weights must be [words, words], not {list(matrix.shape)}.")
        if (is_wrong := ~np.isfinite(matrix) | (matrix < 0)).any():
            place = np.argwhere(is_wrong)[0].tolist()
            found = f"{place} is {matrix[*place]}"
            raise InputError(f"A graph's weights must be finite and not negative, and {found}.")

    @classmethod
    def of_scores(cls, scores: np.ndarray) -> Self:
        """The graph of `scores` [words, words] on any scale. Each word's strongest link gets 1."""
        weights = scores.clip(min=0) * (1 - np.eye(len(scores)))
        strongest = weights.max(axis=1, keepdims=True)
        return cls(weights / np.where(strongest > 0, strongest, 1))

    def __len__(self) -> int:
        return len(self.weights)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Graph) and np.array_equal(self.weights, other.weights)

    def __hash__(self) -> int:
        return hash(len(self))

    def __repr__(self) -> str:
        return f"Graph of {len(self)} words"

    def distances(self, span: Span) -> list[float]:
        """Measure each word's distance from a span. A link is 1 / weight long, in either direction.

        Args:
            span: The words from `start` up to but not including `end`.

        Returns:
            For each word, the shortest path to any word of the span, or infinity if there is none.
        """
        with np.errstate(divide="ignore"):
            lengths = 1 / abs(np.maximum(self.weights, self.weights.T).astype(float))
        distances = np.full(len(self), np.inf)
        distances[slice(*_within(span, len(self)))] = 0
        while ((through := (distances + lengths).min(axis=1)) < distances).any():
            distances = np.minimum(distances, through)
        return distances.tolist()

    def strongest_links(self) -> list[tuple[int, int]]:
        """The pairs of each word and the one that it draws on most, which a picture shows."""
        others = self.weights * (1 - np.eye(len(self)))
        return [(word, int(row.argmax())) for word, row in enumerate(others) if row.any()]


Structure = Tree | Graph


def _within(span: Span, size: int) -> Span:
    if not 0 <= span[0] < span[1] <= size:
        raise InputError(f"The span {span} is empty or outside the {size} words.")
    return span


@runtime_checkable
class TreeProvider(Protocol):
    """A source of dependency trees, or of graphs.

    It may also have a `fingerprint`, a string that identifies the files that it reads, and
    `machine_settings`, the names of the arguments that do not change its trees. If it sets
    `gives_graphs`, what needs a real tree refuses it before anything is parsed.
    """

    def parse(self, sentences: Sentences) -> Sequence[Structure]:
        """Parse sentences, over exactly the given words.

        Args:
            sentences: Each sentence as a list of words.

        Returns:
            One tree for each sentence.
        """


@runtime_checkable
class AspectTreeProvider(Protocol):
    """A source that gives each aspect its own tree. It may define `parse` as well."""

    def parse_around(self, sentences: Sentences, aspects: Sequence[Span]) -> Sequence[Structure]:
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


def checked_parse(provider: object, sentences: Sentences, graphs: bool = False) -> list[Any]:
    """Parse each distinct sentence once, and check what the provider returns.

    Args:
        provider: Any tree source.
        sentences: Each sentence as a list of words.
        graphs: Whether a `Graph` will do in place of a `Tree`.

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
    return _checked(provider, "parse", graphs, list(map(tuple, sentences)))


def checked_parse_around(
    provider: object, sentences: Sentences, aspects: Sequence[Span], graphs: bool = False
) -> list[Any]:
    """As `checked_parse`, for pairs of a sentence and an aspect.

    Args:
        provider: Any tree source. One with only `parse` gives a sentence's aspects the same tree.
        sentences: Each sentence as a list of words.
        aspects: For each sentence, the words of its aspect.
        graphs: Whether a `Graph` will do in place of a `Tree`.

    Returns:
        One tree for each pair.
    """
    if not isinstance(provider, AspectTreeProvider):
        return checked_parse(provider, sentences, graphs)
    return _checked(provider, "parse_around", graphs, list(map(tuple, sentences)), aspects)


def _checked(provider: object, method: str, graphs: bool, *columns: Sequence) -> list[Structure]:
    """Call a method with the distinct rows of these columns, of which the first has the words."""
    name, rows = f"{type(provider).__name__}.{method}", list(zip(*columns, strict=True))
    if getattr(provider, "gives_graphs", False) and not graphs:
        raise _needs_tree(name)
    distinct, parsed = list(dict.fromkeys(rows)), dict[tuple, Structure]()
    # A fault in new code then shows at once, and not after a whole corpus.
    is_tried = len(distinct) >= _TRIED_FIRST and not type(provider).__module__.startswith("trees.")
    for part in (distinct[:1], distinct[1:]) if is_tried else (distinct,):
        sentences, *rest = ([row[n] for row in part] for n in range(len(columns)))
        trees = list(getattr(provider, method)(sentences, *rest))
        _check(name, sentences, trees, graphs)
        parsed |= zip(part, trees, strict=True)
    return [parsed[row] for row in rows]


def _check(method: str, sentences: Sentences, trees: list[Structure], graphs: bool) -> None:
    if len(trees) != len(sentences):
        raise InputError(f"{method} gave {len(trees)} trees for {len(sentences)} sentences.")
    for words, tree in zip(sentences, trees, strict=True):
        if isinstance(tree, Graph) and not graphs:
            raise _needs_tree(method)
        if not isinstance(tree, Structure) or len(tree) != len(words):
            wanted = "Graph" if isinstance(tree, Graph) else "Tree"
            raise InputError(f"{method} must give a {wanted} of {len(words)} words; got {tree!r}.")
    for kind in set(map(type, trees)):
        plain = Graph if issubclass(kind, Graph) else Tree
        for name in ("distances", "arcs", "root"):
            if getattr(kind, name, None) is not getattr(plain, name, None):
                raise InputError(
                    f"{method} gave a {kind.__name__}, which overrides `{name}`. Sentences are "
                    f"joined and scored without it. Give a plain {plain.__name__}."
                )


def _needs_tree(method: str) -> InputError:
    return InputError(
        f"{method} gives weighted graphs, and this model, probe or file needs a real tree. Use a "
        "source such as trees=eisner, or a model that reads graphs, as pwcn and asgcn do."
    )
