"""Eisner's algorithm: the best projective tree with one root."""

import numpy as np

from trees.tree import ROOT, Tree


def eisner(
    scores: np.ndarray, root: int | None = None, root_scores: np.ndarray | float = 0.0
) -> Tree:
    """Find the projective tree with the highest total score.

    Args:
        scores: Arc scores, [dependents, heads].
        root: The root word. By default it is that of the best tree.
        root_scores: What a tree gains from having each word as its root, [words].

    Returns:
        The tree.
    """
    size = len(scores)
    # Charts are indexed [head, far end]. A complete span holds all that hangs from its head on
    # that side; an incomplete one has just gained the arc from its head to its far end.
    complete, incomplete = np.zeros((2, size, size))
    complete_split, incomplete_split = np.zeros((2, size, size), dtype=int)

    for width in range(1, size):
        left = np.arange(size - width)[:, None]
        right, inner = left + width, left + np.arange(width)

        joined = complete[left, inner] + complete[right, inner + 1]
        best, split = _best(joined, inner)
        for head, end in ((left, right), (right, left)):
            incomplete[head, end] = best + scores[end, head]
            incomplete_split[head, end] = split

        for head, end, child in ((left, right, inner + 1), (right, left, inner)):
            extended = incomplete[head, child] + complete[child, end]
            complete[head, end], complete_split[head, end] = _best(extended, child)

    if root is None:
        root = int(np.argmax(complete[:, 0] + complete[:, -1] + root_scores))
    heads = [ROOT] * size
    pending = [(root, 0), (root, size - 1)]
    while pending:
        top, far = pending.pop()
        if top != far:
            dependent = int(complete_split[top, far])
            heads[dependent] = top
            middle = int(incomplete_split[top, dependent])
            first, last = sorted((top, dependent))
            pending += [(dependent, far), (first, middle), (last, middle + 1)]
    return Tree(heads)


def _best(values: np.ndarray, choices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The largest of `values` [spans, options] and the choice that gave it, each [spans, 1]."""
    # Each span's choices are consecutive positions.
    return values.max(axis=1, keepdims=True), choices[:, :1] + values.argmax(axis=1, keepdims=True)
