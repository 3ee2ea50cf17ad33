"""Eisner's algorithm: the best projective tree with one root."""

from collections.abc import Sequence
from itertools import groupby, islice

import numpy as np

from trees.tree import ROOT, Tree

_BATCH_CELLS = 2**16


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
    return Charts(scores[None], [len(scores)]).tree(0, root, root_scores)


def eisner_batch(scores: np.ndarray, lengths: Sequence[int]) -> list[Tree]:
    """Decode several sentences at once, which is faster than one by one.

    Args:
        scores: Padded arc scores, [batch, dependents, heads]. The diagonal holds what a tree
            gains from having each word as its root.
        lengths: The number of words in each sentence.

    Returns:
        The best projective tree of each sentence.
    """
    order = np.argsort(lengths)[::-1]
    charts = Charts(scores[order], [lengths[sentence] for sentence in order])
    return [
        charts.tree(rank, None, scores[sentence].diagonal()[: lengths[sentence]])
        for sentence, rank in enumerate(order.argsort())
    ]


def eisner_each(scores: Sequence[np.ndarray], roots: Sequence[int | None]) -> list[Tree]:
    """As `eisner` for each matrix and its root, but in batches of one length, which is faster."""
    trees: dict[int, Tree] = {}
    order = sorted(range(len(scores)), key=lambda number: len(scores[number]))
    for size, group in groupby(order, key=lambda number: len(scores[number])):
        while batch := list(islice(group, 1 + _BATCH_CELLS // size**2)):
            charts = Charts(np.stack([scores[number] for number in batch]), [size] * len(batch))
            trees |= {n: charts.tree(place, roots[n], 0.0) for place, n in enumerate(batch)}
    return [trees[number] for number in range(len(scores))]


class Charts:
    """The filled charts of some sentences, each indexed [head, far end, sentence].

    A complete span holds all that hangs from its head on that side. An incomplete one has just
    gained the arc from its head to its far end. `totals` holds the best scores of both kinds.

    Args:
        scores: Padded arc scores, [batch, dependents, heads].
        lengths: The number of words in each sentence, the longest first.
    """

    def __init__(self, scores: np.ndarray, lengths: Sequence[int]) -> None:
        size, self._lengths = lengths[0], lengths
        self.totals = totals = np.zeros((2, size, size, len(lengths)))
        splits = np.zeros(totals.shape, dtype=np.int32)
        self._complete_split, self._incomplete_split = splits

        for width in range(1, size):
            unfinished = sum(length > width for length in lengths)
            complete, incomplete = totals[..., :unfinished]
            complete_split, incomplete_split = splits[..., :unfinished]
            arcs = scores[:unfinished].T
            left, right, inner = spans_of_width(size, width)

            joined = complete[left, inner] + complete[right, inner + 1]
            best, split = _best(joined, inner)
            for head, end in ((left, right), (right, left)):
                incomplete[head, end] = best + arcs[head, end]
                incomplete_split[head, end] = split

            for head, end, child in ((left, right, inner + 1), (right, left, inner)):
                extended = incomplete[head, child] + complete[child, end]
                complete[head, end], complete_split[head, end] = _best(extended, child)

    def tree(self, sentence: int, root: int | None, root_scores: np.ndarray | float) -> Tree:
        """Read off one sentence's tree. `root` and `root_scores` are those of `eisner`."""
        size = self._lengths[sentence]
        if root is None:
            complete = self.totals[0, :size, :size, sentence]
            root = int(np.argmax(complete[:, 0] + complete[:, -1] + root_scores))
        heads = [ROOT] * size
        pending = [(root, 0), (root, size - 1)]
        while pending:
            top, far = pending.pop()
            if top != far:
                dependent = self._complete_split.item(top, far, sentence)
                heads[dependent] = top
                middle = self._incomplete_split.item(top, dependent, sentence)
                first, last = sorted((top, dependent))
                pending += [(dependent, far), (first, middle), (last, middle + 1)]
        return Tree(heads)


def spans_of_width(size: int, width: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The two ends [spans, 1] of every span of a width, and its split points [spans, width]."""
    left = np.arange(size - width)[:, None]
    return left, left + width, left + np.arange(width)


def _best(values: np.ndarray, choices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The largest of `values` [spans, options, batch] and its choice, each [spans, 1, batch]."""
    # Each span's choices are consecutive positions.
    chosen = choices[:, :1, None] + values.argmax(axis=1, keepdims=True)
    return values.max(axis=1, keepdims=True), chosen
