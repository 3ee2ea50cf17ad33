"""Tests and clustering. SciPy has them, but would add half to the install and to a small job."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")
Z = 1.959964  # The normal distribution's 97.5% quantile.
_BLOCK = 2048


def fisher_test(
    inside: np.ndarray, size: np.ndarray, outside: np.ndarray, rest: np.ndarray
) -> np.ndarray:
    """Fisher's exact test of `inside / size` against `outside / rest`: twice the smaller tail."""
    log_factorial = np.append(0, np.cumsum(np.log(np.arange(1, (size + rest).max(initial=0) + 1))))

    def p_value(here: int, group: int, there: int, others: int) -> float:
        k = np.arange(max(here + there - others, 0), min(here + there, group) + 1)
        cells = (k, group - k, here + there - k, others - here - there + k)
        weights = -sum(log_factorial[cell] for cell in cells)
        chance = np.exp(weights - np.max(weights))
        return min(2 * min(chance[k <= here].sum(), chance[k >= here].sum()) / chance.sum(), 1)

    # Many groups have the same counts.
    tables, places = np.unique([inside, size, outside, rest], axis=1, return_inverse=True)
    return np.array(list(map(p_value, *tables)))[places]


def t_quantile(freedom: int) -> float:
    """The 97.5% quantile of Student's t, by Cornish and Fisher's series."""
    terms = (
        (Z**3 + Z) / 4,
        (5 * Z**5 + 16 * Z**3 + 3 * Z) / 96,
        (3 * Z**7 + 19 * Z**5 + 17 * Z**3 - 15 * Z) / 384,
    )
    return Z + sum(term / freedom**power for power, term in enumerate(terms, start=1))


def discoveries(p: np.ndarray, rate: float) -> np.ndarray:
    """Which p-values Benjamini and Hochberg's method keeps, at that rate of false discoveries."""
    ordered = np.sort(p)
    return p <= ordered[ordered <= rate * np.arange(1, len(p) + 1) / len(p)].max(initial=-1)


def cluster(points: np.ndarray, least_cosine: float) -> np.ndarray:
    """A label for each unit vector of `points`, (points, width), by average linkage."""
    labels = np.arange(2 * len(points) - 1 if len(points) else 0)
    if len(points) > 1:
        import fastcluster  # It imports SciPy, which would slow every prediction's start.

        is_above = np.triu(np.ones((len(points),) * 2, bool), 1)
        merges = fastcluster.linkage(np.maximum(1 - points @ points.T, 0)[is_above], "average")
        for step in reversed(np.flatnonzero(merges[:, 2] <= 1 - least_cosine)):
            labels[merges[step, :2].astype(int)] = labels[len(points) + step]
    return labels[: len(points)]


def nearest(
    items: Sequence[Item], embed: Callable[[Sequence[Item]], np.ndarray], targets: np.ndarray
) -> Iterator[tuple[int, float]]:
    """For each item, the row of `targets` with the largest dot product, and that product."""
    if not len(targets):
        yield from [(0, -1.0)] * len(items)
        return
    for start in range(0, len(items), _BLOCK):
        products = embed(items[start : start + _BLOCK]) @ targets.T
        yield from zip(products.argmax(axis=1).tolist(), products.max(axis=1).tolist(), strict=True)
