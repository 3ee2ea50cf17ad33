"""Each review counts once, and a difference is claimed only where chance cannot explain it."""

import numpy as np
import pytest
from scipy import stats
from scipy.cluster.hierarchy import fcluster, linkage

from absc.analysis.breakdowns import Breakdown
from absc.analysis.counts import MENTIONED, Share, count_reviews
from absc.analysis.findings import find_differences
from absc.analysis.statistics import cluster, discoveries, fisher_test, t_quantile


@pytest.mark.parametrize("share", [(0, 3), (3, 3), (1, 10), (40, 1000)])
def test_the_interval_is_wilsons(share):
    expected = stats.binomtest(*share).proportion_ci(method="wilson")
    assert Share(*share).interval == pytest.approx(tuple(expected), abs=1e-6)


def test_counts_equal_a_plain_count_over_sets():
    draw = np.random.default_rng(0)
    of_review, of_topic, of_sentiment = opinions = [draw.integers(0, n, 300) for n in (40, 4, 4)]
    groups = draw.integers(-1, 3, 45)
    breakdown = Breakdown("date", list("abc"), groups, "year")
    (counts,) = count_reviews(of_review, of_topic[None], of_sentiment, [breakdown])
    for (topic, sentiment, group), counted in np.ndenumerate(counts.cells):
        reviews = {
            r
            for r, t, s in zip(*opinions, strict=True)
            if topic in (t, 4) and sentiment in (s, MENTIONED) and groups[r] == group
        }
        assert counted == len(reviews)
    assert counts.totals.tolist() == [list(groups).count(group) for group in range(3)]


def differences(complaints, size, unit=None):
    """Of groups of `size` reviews, in which so many complain of the one topic."""
    groups = np.repeat(range(len(complaints)), size)
    reviews = np.array([g * size + n for g, count in enumerate(complaints) for n in range(count)])
    breakdown = Breakdown("x", list(map(str, range(len(complaints)))), groups, unit)
    return find_differences(
        count_reviews(reviews, 0 * reviews[None], 0 * reviews, [breakdown]), [(0, 0)]
    )


def test_a_few_reviews_make_no_trend():
    assert differences([0, 3, 3, 3, 3], 3, "month") == []
    assert differences([10, 16], 50) == []


def test_a_real_difference_is_found_with_both_its_shares():
    best = differences([5, 30, 4], 50)[0]
    assert (best.groups, best.share, best.rest) == ((1, 1), (30, 50), (9, 100))
    best = differences([2, 3, 20, 22], 50, "month")[0]
    assert (best.groups, best.share, best.rest) == ((2, 3), (42, 100), (5, 100))


def test_many_groups_that_differ_by_chance_seldom_give_a_finding():
    draw = np.random.default_rng(0)
    alarms = sum(bool(differences(draw.binomial(40, 0.3, 30), 40)) for _ in range(40))
    assert alarms <= 4  # Without the correction, more than half would.


def test_the_test_and_its_correction_are_scipys():
    draw = np.random.default_rng(0)
    size, rest = draw.integers(1, 3000, (2, 200))
    inside, outside = draw.binomial(size, draw.uniform(0.25, 0.35, 200)), draw.binomial(rest, 0.3)
    drawn = stats.hypergeom(size + rest, inside + outside, size)
    expected = np.minimum(2 * np.minimum(drawn.cdf(inside), drawn.sf(inside - 1)), 1)
    assert fisher_test(inside, size, outside, rest) == pytest.approx(expected, rel=1e-6)
    kept = stats.false_discovery_control(expected) <= 0.05
    assert kept.any()
    assert discoveries(expected, 0.05).tolist() == kept.tolist()


def test_the_clusters_are_scipys():
    points = np.random.default_rng(0).normal(size=(60, 4))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    expected = fcluster(linkage(points, "average", "cosine"), 0.4, "distance")
    found = cluster(points, 0.6)
    assert ((found[:, None] == found) == (expected[:, None] == expected)).all()


@pytest.mark.parametrize("freedom", [4, 9, 30, 1000])
def test_the_t_quantile_is_scipys(freedom):
    assert t_quantile(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=0.004)


@pytest.mark.parametrize("unit", [None, "month"])
def test_many_themes_with_no_real_change_give_a_finding_in_about_one_file_of_twenty(unit):
    draw, alarms = np.random.default_rng(0), 0
    for _ in range(100):
        reviews, themes = np.nonzero(draw.random((600, 20)) < np.geomspace(0.3, 0.02, 20))
        breakdown = Breakdown("x", list("abcdef"), draw.integers(0, 6, 600), unit)
        counts = count_reviews(reviews, themes[None], 0 * reviews, [breakdown])
        alarms += bool(find_differences(counts, [(theme, 0) for theme in range(-1, 20)]))
    assert alarms <= 5
