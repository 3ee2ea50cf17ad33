from statistics import fmean

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import f1_score

from absc.comparison.bootstrap import estimate, resample
from absc.metrics import Predictions


def differences(scores, gold, sentence, ours, baseline, classes):
    """The estimated difference in each of `scores`, from one resampling of each run."""
    test = {"gold": gold, "sentence": sentence}
    sides = [
        [resample(Predictions(**{**test, "predicted": own}), False) for own in side]
        for side in (ours, baseline)
    ]
    return [estimate(*([run[score] for run in side] for side in sides)) for score in scores]


def difference(score, *study):
    return differences([score], *study)[0]


def accuracy(gold, predicted):
    """The resampled accuracy alone, on two aspects a sentence."""
    hits = (gold == predicted).reshape(-1, 2).sum(axis=1).tolist()
    counts = {"accuracy": {"hits": hits, "of": [2] * len(hits)}}
    return resample(Predictions(counts=counts), False)["accuracy"]


def simulate(generator, seeds, sentences, seed_spread, sentence_spread, true_gap=0.03):
    """Two systems, whose gap varies by seed and by sentence, on two aspects a sentence."""
    numbers = np.repeat(np.arange(sentences), 2)
    gold = generator.integers(3, size=len(numbers))
    gap = true_gap + generator.normal(0, seed_spread, (seeds, 1))
    gap = gap + generator.choice([-1, 1], sentences)[numbers] * sentence_spread

    def predict(chance):
        is_right = generator.random((seeds, len(gold))) < chance
        return np.where(is_right, gold, (gold + generator.integers(1, 3, is_right.shape)) % 3)

    return gold, numbers, predict(0.6 + gap), predict(0.6)


@pytest.mark.parametrize("spreads", [(0, 0), (0.06, 0), (0, 0.3), (0.03, 0.2)])
def test_the_interval_covers_the_true_difference(spreads):
    # With balanced classes and even errors, both scores have a true difference of 0.03.
    generator, scores = np.random.default_rng(0), ["accuracy", "macro_f1"]
    studies = [differences(scores, *simulate(generator, 5, 80, *spreads), 3) for _ in range(250)]
    for score, found in zip(scores, zip(*studies, strict=True), strict=True):
        assert 0.91 <= fmean(abs(gap.mean - 0.03) <= gap.margin for gap in found) <= 0.995, score


def test_with_only_seed_noise_it_is_the_paired_t_interval():
    gold = np.zeros(1000, dtype=int)
    accuracies = np.array([0.2, 0.4, 0.6, 0.8, 1.0])
    ours = (np.arange(1000) % 5 >= 5 * accuracies[:, None] - 0.5).astype(int)
    gap = difference("accuracy", gold, np.arange(1000) // 5, ours, np.ones_like(ours), 2)
    low, high = stats.ttest_1samp(accuracies, 0).confidence_interval()
    assert (gap.mean - gap.margin, gap.mean + gap.margin) == pytest.approx((low, high))


def test_the_f1_difference_matches_scikit_learn():
    gold, numbers, ours, baseline = simulate(np.random.default_rng(0), 1, 50, 0, 0)
    gap = difference("macro_f1", gold, numbers, ours, baseline, 3)
    first, second = (f1_score(gold, side[0], average="macro") for side in (ours, baseline))
    assert (gap.mean, gap.margin) == (pytest.approx(first - second), None)


def test_a_difference_of_the_detectable_size_is_found_four_times_in_five():
    generator = np.random.default_rng(0)

    def study(true_gap):
        return difference("accuracy", *simulate(generator, 5, 80, 0.02, 0.1, true_gap), 3)

    size = fmean(study(0).detectable for _ in range(60))
    assert 0.72 <= fmean(study(size).excludes_zero for _ in range(200)) <= 0.9


def test_counts_of_a_probe_give_the_paired_t_interval_over_sentences():
    ours, baseline = np.random.default_rng(0).integers(11, size=(2, 300))
    sides = (
        resample(Predictions(**{"counts": {"uas": {"hits": h, "of": [10] * 300}}}), False)
        for h in (ours, baseline)
    )
    gap = estimate(*([side["uas"]] for side in sides), is_trained=False)
    low, high = stats.ttest_rel(ours / 10, baseline / 10).confidence_interval()
    assert gap.mean == pytest.approx((low + high) / 2)
    assert gap.margin == pytest.approx((high - low) / 2, rel=0.1)


@pytest.mark.parametrize("seeds", [2, 3, 5])
def test_few_comparisons_of_equal_systems_get_a_dagger(seeds):
    generator = np.random.default_rng(0)

    def study(seed_spread):
        gold, _, *sides = simulate(generator, seeds, 60, seed_spread, 0.1, 0)
        return estimate(*([accuracy(gold, predicted) for predicted in side] for side in sides))

    gaps = [study(spread) for spread in (0.06, 0.12) for _ in range(500)]
    assert fmean(gap.excludes_zero for gap in gaps) <= 0.06
