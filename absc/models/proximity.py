"""How near each word is to the aspect in a tree."""

from collections.abc import Sequence
from statistics import fmean

from trees.tree import Span, Tree


def proximity_weights(tree: Tree, aspect: Span) -> list[float]:
    """1 - distance / (words off the aspect), and 0 on the aspect."""
    others = len(tree) - (aspect[1] - aspect[0])
    return [1 - distance / others if distance else 0.0 for distance in tree.distances(aspect)]


def uniform_weights(words: int, aspect: Span) -> list[float]:
    return [float(not aspect[0] <= word < aspect[1]) for word in range(words)]


def tree_statistics(trees: Sequence[Tree], aspects: Sequence[Span]) -> dict[str, float] | None:
    """The share of arcs that join neighbours, and the mean distance of a word from the aspect."""
    joins_neighbours = [abs(word - head) == 1 for tree in trees for word, head in tree.arcs]
    distances = [
        distance
        for tree, aspect in zip(trees, aspects, strict=True)
        for distance in tree.distances(aspect)
        if distance
    ]
    if not distances:
        return None
    return {"neighbour_arcs": fmean(joins_neighbours), "aspect_distance": fmean(distances)}
