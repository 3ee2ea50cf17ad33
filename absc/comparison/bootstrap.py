"""Intervals that cover both the choice of seeds and the choice of test sentences."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.special import stdtr, stdtrit

from absc.metrics import Predictions, class_counts, macro_f1

_RESAMPLES = 400
_POWER = 0.8
_ENOUGH_SEEDS = 5  # From here on, the approximation alone keeps false findings near 5%.


@dataclass(frozen=True)
class Resampled:
    """One run's score on the test set, and on each bootstrap resample of its sentences."""

    values: np.ndarray  # [1 + resamples]. The first is of the test set as it is.
    sentences: int
    examples: int | None = None  # Of a slice.


def resample(predictions: Predictions, with_slices: bool) -> dict[str, Resampled]:
    """One run's scores on resamplings of whole sentences, which every run shares.

    A slice's score is named as in `disagreeing/accuracy`.
    """
    scores = {
        name: _ratio(np.array(counts["hits"], float), np.array(counts["of"], float))
        for name, counts in predictions.counts.items()
    }
    if not predictions.gold:
        return scores
    gold, sentence = np.array(predictions.gold), np.array(predictions.sentence)
    # The paper protocol takes its accuracy from another checkpoint than its F1.
    is_right = gold == np.array(predictions.predicted_at_best_accuracy or predictions.predicted)
    scores["accuracy"] = _accuracy(is_right, sentence)
    scores["macro_f1"] = _macro_f1(gold, np.array(predictions.predicted), sentence)
    for name, mask in predictions.slices().items() if with_slices else ():
        _, renumbered = np.unique(sentence[mask], return_inverse=True)
        part = _accuracy(is_right[mask], renumbered)
        scores[f"{name}/accuracy"] = replace(part, examples=int(mask.sum()))
    return scores


def _accuracy(is_right: np.ndarray, sentence: np.ndarray) -> Resampled:
    return _ratio(np.bincount(sentence, is_right), np.bincount(sentence).astype(float))


def _macro_f1(gold: np.ndarray, predicted: np.ndarray, sentence: np.ndarray) -> Resampled:
    hits, occurrences = class_counts(predicted, gold, sentence)
    weights = _weights(len(hits))
    return Resampled(macro_f1(weights @ hits, weights @ occurrences), len(hits))


def _ratio(hits: np.ndarray, of: np.ndarray) -> Resampled:
    """Both are [sentences]."""
    weights = _weights(len(hits))
    return Resampled(weights @ hits / np.maximum(weights @ of, 1), len(hits))


@lru_cache(maxsize=16)
def _weights(sentences: int) -> np.ndarray:
    """[1 + resamples, sentences]: how often each sentence is drawn."""
    uniform = np.full(sentences, 1 / sentences)
    draws = np.random.default_rng(0).multinomial(sentences, uniform, _RESAMPLES)
    return np.vstack([np.ones(sentences), draws])


@dataclass(frozen=True)
class Estimate:
    """A score, or a difference between two.

    Attributes:
        margin: half the 95% interval. One seed of a trained model gives none.
        detectable: the minimum detectable effect at 80% power.
        sentence_margin: half the 95% interval over test sentences alone, if there is no other.
        p: the two-sided p-value for a mean of 0, which is below 0.05 if its interval excludes 0.
    """

    mean: float
    margin: float | None = None
    detectable: float | None = None
    sentence_margin: float | None = None
    p: float | None = None

    @property
    def ends(self) -> tuple[float, float] | None:
        return None if self.margin is None else (self.mean - self.margin, self.mean + self.margin)

    @property
    def excludes_zero(self) -> bool:
        return self.margin is not None and abs(self.mean) > self.margin


def estimate(
    ours: Sequence[Resampled], baseline: Sequence[Resampled] = (), *, is_trained: bool = True
) -> Estimate:
    """The mean over seeds of `ours`, less the same seeds of `baseline`.

    The variance has a part from sentences, found by resampling them whole, and a part from
    seeds. Both hold the noise of single predictions, which is therefore taken out once.
    """
    values = np.array([run.values for run in ours])
    if baseline:
        values -= np.array([other.values for other in baseline])
    observed, resampled = values[:, 0], values[:, 1:]  # [seeds] and [seeds, resamples]
    mean, seeds, sentences = float(observed.mean()), len(values), ours[0].sentences
    if sentences < 2:
        return Estimate(mean)

    from_sentences = resampled.mean(axis=0).var(ddof=1)
    variance, freedom = from_sentences, sentences - 1
    if seeds > 1:
        from_seeds = observed.var(ddof=1) / seeds
        counted_twice = (resampled - observed[:, None]).var(axis=0, ddof=1).mean() / seeds
        variance = from_sentences + max(from_seeds - counted_twice, 0)
        # Satterthwaite's degrees of freedom: few seeds estimate their variance poorly.
        uncertainty = from_seeds**2 / (seeds - 1) + from_sentences**2 / (sentences - 1)
        freedom = max(variance**2 / uncertainty, min(seeds, sentences) - 1) if uncertainty else 1
    margin, beyond = map(float, stdtrit(freedom, [0.975, _POWER]) * np.sqrt(variance))
    p = _p_value(mean, variance, freedom)
    if 1 < seeds < _ENOUGH_SEEDS:
        # A few seeds can agree by chance, so the t-interval over them alone is the narrowest.
        least = stdtrit(seeds - 1, [0.975, _POWER]) * np.sqrt(from_seeds)
        margin, beyond = max((margin, beyond), (float(least[0]), float(least[1])))
        p = max(p, _p_value(mean, from_seeds, seeds - 1))
    if seeds == 1 and is_trained:
        return Estimate(mean, sentence_margin=margin, p=p)
    return Estimate(mean, margin, margin + beyond if variance else None, p=p)


def _p_value(mean: float, variance: float, freedom: float) -> float:
    return (
        float(2 * stdtr(freedom, -abs(mean) / np.sqrt(variance))) if variance else float(not mean)
    )


def holm_rejects(p_values: Sequence[float], level: float = 0.05) -> list[bool]:
    """Which of a family of tests stay significant under Holm's step-down method."""
    rejects = [False] * len(p_values)
    for done, test in enumerate(np.argsort(p_values)):
        if p_values[test] >= level / (len(p_values) - done):
            break
        rejects[test] = True
    return rejects
