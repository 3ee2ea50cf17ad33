"""Tests and clustering. SciPy has them, but would add half to the install and to a small job."""

import fastcluster
import numpy as np


def fisher_test(
    inside: np.ndarray, size: np.ndarray, outside: np.ndarray, rest: np.ndarray
) -> np.ndarray:
    """Fisher's exact test of `inside / size` against `outside / rest`: twice the smaller tail."""
    log_factorial = np.append(0, np.cumsum(np.log(np.arange(1, (size + rest).max() + 1))))

    def p_value(here: int, group: int, there: int, others: int) -> float:
        k = np.arange(max(here + there - others, 0), min(here + there, group) + 1)
        cells = (k, group - k, here + there - k, others - here - there + k)
        weights = -sum(log_factorial[cell] for cell in cells)
        chance = np.exp(weights - np.max(weights))
        return min(2 * min(chance[k <= here].sum(), chance[k >= here].sum()) / chance.sum(), 1)

    return np.array(list(map(p_value, inside, size, outside, rest)))


def discoveries(p: np.ndarray, rate: float) -> np.ndarray:
    """Which p-values Benjamini and Hochberg's method keeps, at that rate of false discoveries."""
    ordered = np.sort(p)
    return p <= ordered[ordered <= rate * np.arange(1, len(p) + 1) / len(p)].max(initial=-1)


def cluster(points: np.ndarray, least_cosine: float) -> np.ndarray:
    """A label for each unit vector of `points`, (points, width), by average linkage."""
    labels = np.arange(2 * len(points) - 1 if len(points) else 0)
    if len(points) > 1:
        is_above = np.triu(np.ones((len(points),) * 2, bool), 1)
        merges = fastcluster.linkage(np.maximum(1 - points @ points.T, 0)[is_above], "average")
        for step in reversed(np.flatnonzero(merges[:, 2] <= 1 - least_cosine)):
            labels[merges[step, :2].astype(int)] = labels[len(points) + step]
    return labels[: len(points)]
