"""Intervals that cover both the choice of seeds and the choice of test sentences."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from absc.reports.resampling import Resampled

_POWER = 0.8
_ENOUGH_SEEDS = 5  # From here on, the approximation alone keeps false findings near 5%.


@dataclass(frozen=True)
class Estimate:
    """A score, or a difference between two.

    Attributes:
        margin: half the 95% interval. One seed of a trained model gives none.
        detectable: the true difference for which four such intervals in five would exclude 0.
        sentence_margin: half the 95% interval over test sentences alone, if there is no other.
    """

    mean: float
    margin: float | None = None
    detectable: float | None = None
    sentence_margin: float | None = None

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
    values = np.array([own.values for own in ours])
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
        # Satterthwaite's degrees of freedom: few seeds estimate their own variance poorly.
        doubt = from_seeds**2 / (seeds - 1) + from_sentences**2 / (sentences - 1)
        freedom = max(variance**2 / doubt, min(seeds, sentences) - 1) if doubt else 1
    margin, beyond = map(float, stdtrit(freedom, [0.975, _POWER]) * np.sqrt(variance))
    if 1 < seeds < _ENOUGH_SEEDS:
        # A few seeds can agree by chance, so the t-interval over them alone is the narrowest.
        least = stdtrit(seeds - 1, [0.975, _POWER]) * np.sqrt(from_seeds)
        margin, beyond = max((margin, beyond), (float(least[0]), float(least[1])))
    if seeds == 1 and is_trained:
        return Estimate(mean, sentence_margin=margin)
    return Estimate(mean, margin, margin + beyond if variance else None)
