"""A paired interval that covers both the choice of seeds and the choice of test sentences."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

_RESAMPLES = 400


@dataclass(frozen=True)
class Difference:
    mean: float
    margin: float | None  # Half the 95% interval. One seed gives none.


def paired_difference(
    score: str, gold: np.ndarray, sentences: np.ndarray, ours: np.ndarray, baseline: np.ndarray,
    classes: int,
) -> Difference:  # fmt: skip
    """`gold` and `sentences` are [examples]; `ours` and `baseline` are [seeds, examples].

    The variance has a part from sentences, found by resampling them whole, and a part from
    seeds. Both hold the noise of single predictions, which is therefore taken out once.
    """
    count, seeds = int(sentences.max()) + 1, len(ours)
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    weights = np.vstack([np.ones(count), draws])[:, sentences]
    gaps = np.array(
        [
            _scores(score, gold, own, weights, classes)
            - _scores(score, gold, other, weights, classes)
            for own, other in zip(ours, baseline, strict=True)
        ]
    )
    observed, resampled = gaps[:, 0], gaps[:, 1:]  # [seeds] and [seeds, resamples]
    if seeds < 2:
        return Difference(float(observed.mean()), None)

    from_seeds = observed.var(ddof=1) / seeds
    from_sentences = resampled.mean(axis=0).var(ddof=1)
    counted_twice = (resampled - observed[:, None]).var(axis=0, ddof=1).mean() / seeds
    variance = from_sentences + max(from_seeds - counted_twice, 0)
    # Satterthwaite's degrees of freedom: few seeds estimate their own variance poorly.
    doubt = from_seeds**2 / (seeds - 1) + from_sentences**2 / max(count - 1, 1)
    freedom = max(variance**2 / doubt, min(seeds, max(count, 2)) - 1) if doubt else 1
    return Difference(float(observed.mean()), float(stdtrit(freedom, 0.975) * np.sqrt(variance)))


def _scores(
    score: str, gold: np.ndarray, predicted: np.ndarray, weights: np.ndarray, classes: int
) -> np.ndarray:
    """The score under each row of `weights` [samples, examples]."""
    if score == "accuracy":
        return weights @ (gold == predicted) / weights.sum(axis=1)
    is_gold, is_predicted = np.eye(classes)[gold], np.eye(classes)[predicted]
    hits, either = weights @ (is_gold * is_predicted), weights @ (is_gold + is_predicted)
    return (2 * hits / np.maximum(either, 1)).mean(axis=1)
