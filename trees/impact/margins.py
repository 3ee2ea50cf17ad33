"""Which entries of an estimated matrix could change its tree, if they were a little off.

The tree is that of `InducedTrees` by default: Eisner's, with the bias to short arcs, under the most
affected word. Stored `impact=refined` matrices depend on every rule here.
"""

import numpy as np

from trees.decode.eisner import Charts, spans_of_width

_EPSILON = 1e-12


def relative_margins(impact: np.ndarray) -> np.ndarray:
    """Find how far each pair's impact may be off before the tree changes.

    Args:
        impact: An estimated impact matrix, [units, units].

    Returns:
        A symmetric matrix [units, units] of margins, each as a share of the pair's impact.
    """
    impact, positions = impact.astype(float), np.arange(len(impact))
    totals = impact.sum(axis=1)
    scores = impact * (1 - abs(positions[:, None] - positions) / (len(impact) + 1))
    as_arc = _margins(arc_losses(scores, int(totals.argmax())))
    for_root = _margins(totals.max() - totals[None]).T
    shares = np.minimum(as_arc, for_root) / abs(impact).clip(min=_EPSILON)
    return np.minimum(shares, shares.T)


def _margins(losses: np.ndarray) -> np.ndarray:
    """Each option's loss, and for the best option its runner-up's loss: [choices, options]."""
    return np.maximum(losses, np.partition(losses, 1, axis=1)[:, 1:2])


def arc_losses(scores: np.ndarray, root: int) -> np.ndarray:
    """Compute each arc's max-marginal, from Eisner's inside and outside charts.

    Args:
        scores: Arc scores, [dependents, heads].
        root: The root word.

    Returns:
        [dependents, heads]: how far the best projective tree with that arc is below the best
        of all.
    """
    size = len(scores)
    complete, incomplete = Charts(scores[None], [size]).totals[..., 0]

    outside_complete, outside_incomplete = np.full((2, size, size), -np.inf)
    outside_complete[root, 0], outside_complete[root, -1] = complete[root, -1], complete[root, 0]
    for width in range(size - 1, 0, -1):
        left, right, inner = spans_of_width(size, width)
        for head, end, child in ((left, right, inner + 1), (right, left, inner)):
            outside = outside_complete[head, end]
            np.maximum.at(outside_incomplete, (head, child), outside + complete[child, end])
            np.maximum.at(outside_complete, (child, end), outside + incomplete[head, child])
        outside = np.maximum(
            outside_incomplete[left, right] + scores[right, left],
            outside_incomplete[right, left] + scores[left, right],
        )
        np.maximum.at(outside_complete, (left, inner), outside + complete[right, inner + 1])
        np.maximum.at(outside_complete, (right, inner + 1), outside + complete[left, inner])
    return complete[root, 0] + complete[root, -1] - (outside_incomplete + incomplete).T
