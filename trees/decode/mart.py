"""MART: a constituency tree by top-down splits of an impact matrix."""

import numpy as np

from trees.tree import Span

RULES = ("as_run", "as_printed")


def mart(impact: np.ndarray, rule: str = "as_run", right_bias: bool = True) -> set[Span]:
    """Split a sentence into a binary constituency tree.

    Args:
        impact: The impact matrix, [words, words].
        rule: The split rule of the authors' code (`as_run`) or of their paper (`as_printed`).
        right_bias: Whether a split at k gives (x[:k], (x[k], x[k+1:])), and not (x[:k], x[k:]).

    Returns:
        The word spans of the constituents of two words or more.
    """
    matrix = impact.astype(float)
    if rule == "as_run":
        exponentials = np.exp(matrix - matrix.max(axis=0))
        matrix = 1 - exponentials / exponentials.sum(axis=0)  # One minus each column's softmax.
    cost = _run_cost if rule == "as_run" else _printed_cost
    np.fill_diagonal(matrix, 0)

    spans, pending = set(), [(0, len(matrix))]
    while pending:
        start, end = pending.pop()
        if end - start > 1:
            block = matrix[start:end, start:end]
            split = start + 1 + int(np.argmin([cost(block, k) for k in range(1, len(block))]))
            spans |= {(start, end), (split, end)}
            pending += [(start, split), (split + right_bias, end)]
    return {(start, end) for start, end in spans if end - start > 1}


def _run_cost(distance: np.ndarray, k: int) -> float:
    """The rule in the authors' code, which leaves word k out of both sides."""
    left, right, rest = slice(k), slice(k + 1, None), len(distance) - k
    within = distance[left, left].sum() / (2 * k) + distance[right, right].sum() / (2 * rest)
    return within - (distance[left, right].sum() + distance[right, left].sum()) / (k * rest)


def _printed_cost(impact: np.ndarray, k: int) -> float:
    """Equation 1 of the paper, negated."""
    sides = (impact[:k, :k], impact[k:, k:])
    within = sum(side.sum() / max(side.size - len(side), 1) for side in sides)
    return impact[:k, k:].mean() + impact[k:, :k].mean() - within
