"""p-values, and their correction."""

import numpy as np
import pytest
from scipy.stats import ttest_1samp

from absc.comparison.bootstrap import Resampled, estimate, holm_rejects


@pytest.mark.parametrize("seeds", [2, 3, 5, 8])
def test_p_is_below_the_level_just_when_the_interval_excludes_zero(seeds):
    generator, outcomes = np.random.default_rng(seeds), set()
    for _ in range(100):
        values = generator.normal(generator.random() * 9, 1, (seeds, 1)) + generator.normal(
            0, 1, 50
        )
        gap = estimate([Resampled(row, 100) for row in values])
        assert (gap.p < 0.05) == gap.excludes_zero
        outcomes.add(gap.excludes_zero)
    assert outcomes == {True, False}


def test_with_no_noise_from_sentences_it_is_students_test():
    observed = [0.1, 0.4, 0.2, -0.1, 0.3, 0.25]
    gap = estimate([Resampled(np.full(50, value), 100) for value in observed])
    assert gap.p == pytest.approx(ttest_1samp(observed, 0).pvalue)


@pytest.mark.parametrize(
    ("p_values", "expected"),
    [
        ([0.01, 0.04, 0.03, 0.005], [True, False, False, True]),  # 0.03 stops it before 0.04.
        ([0.04, 0.02], [True, True]),  # Bonferroni's method would keep only one.
        ([0.03, 0.03], [False, False]),
        ([], []),
    ],
)
def test_holms_method_steps_down(p_values, expected):
    assert holm_rejects(p_values) == expected
