"""The gist of a point, which is alike for "filthy" and "not cleaned", and for all their kind."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import numpy as np

from absc.analysis.grouping.vectors import Lemmas, WordVectors, unit

SHIPPED = Path(__file__).with_name("gist.v1.npz")
# The network alone would join too much of a trade that it knows little, as "too big" with "shrunk".
_PLAIN_WEIGHT = 0.7


@dataclass(frozen=True)
class Gist:
    """A small network on word vectors. `scripts/build_gist.py` trains it on examples of themes.

    Attributes:
        weights: (words,), what each word counts for in a point.
        inner, inner_bias: (width, hidden) and (hidden,).
        outer, outer_bias: (hidden, width + 1) and (width + 1,). They give a correction to the
            point's vector, and the log odds that it is vague.
    """

    weights: np.ndarray
    inner: np.ndarray
    inner_bias: np.ndarray
    outer: np.ndarray
    outer_bias: np.ndarray

    def read(self, points: Sequence[Lemmas], vectors: WordVectors) -> tuple[np.ndarray, np.ndarray]:
        """Unit vectors (points, 2 * width), and the probability that each names nothing to act on.

        A vector holds the corrected one beside the plain one. A point of unknown words has zeros,
        and is not taken for vague.
        """
        plain = vectors.embed_meaning(points, self.weights)
        found = np.maximum(plain @ self.inner + self.inner_bias, 0) @ self.outer + self.outer_bias
        is_known = np.count_nonzero(plain, axis=1) > 0
        both = np.hstack([unit(plain + found[:, :-1]) * is_known[:, None], _PLAIN_WEIGHT * plain])
        return unit(both), is_known * (1 + np.tanh(found[:, -1] / 2)) / 2

    def save(self, path: Path) -> None:
        np.savez(path, **{name: array.astype(np.float16) for name, array in asdict(self).items()})


@cache
def load_gist() -> Gist:
    """Read the network that ships with absc."""
    with np.load(SHIPPED) as stored:
        return Gist(**{name: stored[name].astype(np.float32) for name in stored})
