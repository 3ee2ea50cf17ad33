"""Ratings as people save them, and each theme's effect on them."""

import re
from pathlib import Path

import numpy as np
import pytest

from absc.analysis.effects import find_effects
from absc.analysis.ratings import RatingColumn
from absc.data.read_log import ReadLog
from tests.absc.analysis.tables import predictions, review
from tests.absc.cli.test_predict import load, save
from trees import InputError

RUDE, COLD = ("staff", "rude", "negative"), ("soup", "cold", "negative")
LOVELY = ("view", "lovely", "positive")


def read(*cells, name="stars", asked=True):
    column = RatingColumn(name if asked else None)
    with column.reading(ReadLog(Path("a.csv")), ()):
        for line, cell in enumerate(cells, 2):
            column.add(column.cell({name: cell}), line)
    return column.read()


@pytest.mark.parametrize(
    "cell",
    [
        4,
        4.0,
        "4,0",
        "4/5",
        "4 / 5",
        "4.0 out of 5 stars",
        "FOUR",
        "Four Stars",
        "★★★★☆",
        "⭐⭐⭐⭐",
        "4★",
        "４／５",
        "4 stars",
        "Rated 4 out of 5",
        "4 - Good",
        "4,0 von 5 Sternen",
    ],
)
def test_each_spelling_gives_four(cell):
    assert read(cell, "1", "", "N/A").values.tolist()[:2] == [4, 1]


@pytest.mark.parametrize(
    "cells", [("yes", "No"), ("Recommended", "Not Recommended"), (True, False), ("1", "0")]
)
def test_yes_and_no_are_one_and_zero(cells):
    assert (read(*cells).values.tolist(), read(*cells).best) == ([1, 0], 1)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["4", "superb"], "line 3: 'superb' .* is no rating.*--skip-invalid"),
        (["Leeds", "York"], r"line 2: .*yes and no\.$"),
        (["4", "55"], "line 3: '55'"),
        (["4", "2024-04-05"], "line 3"),
        (["5", "5.0", ""], "holds only '5'"),
        (["", "n/a"], "holds no rating"),
        (["4/5", "8/10"], "different scales"),
    ],
)
def test_a_bad_column_is_refused_if_it_was_named_and_else_passed_over(cells, cause):
    with pytest.raises(InputError, match=cause):
        read(*cells)
    assert read(*cells, asked=False) is None


def test_only_a_column_that_is_plainly_the_rating_is_used_unasked():
    assert read(1, 5, name="Overall Rating", asked=False).column == "Overall Rating"
    assert read(1, 5, name="helpful", asked=False) is None
    assert read(0.2, 0.9, name="score", asked=False) is None


def planted(draw, size, effects):
    """Stars from 1 to 5, and themes that go together, as those of a bad visit do."""
    is_bad_visit = draw.random((size, 1)) < 0.3
    has = draw.random((size, len(effects))) < np.geomspace(0.2, 0.03, len(effects)) * (
        0.5 + 1.5 * is_bad_visit
    )
    mean = 4.5 + has @ effects
    return 1 + draw.binomial(4, np.clip((mean - 1) / 4, 0, 1)).astype(float), has


def test_the_effects_are_those_of_least_squares():
    ratings, has = planted(np.random.default_rng(0), 500, np.array([-1, -0.5, 0, -0.2]))
    reviews, themes = np.nonzero(has)
    found = find_effects(ratings, reviews, themes, 0 * themes)
    expected = np.linalg.lstsq(np.c_[np.ones(500), has], ratings)[0][1:]
    assert [found[theme].value for theme in range(4)] == pytest.approx(expected)
    assert found[0].cost == pytest.approx(-expected[0] * has[:, 0].mean())


@pytest.mark.parametrize("size", [200, 2000])
def test_the_intervals_cover_the_planted_effects_95_times_in_100(size):
    draw, effects, covered = np.random.default_rng(0), np.array([-1, -0.5, 0, -0.8, 0, -0.3]), []
    for _ in range(200):
        ratings, has = planted(draw, size, effects)
        reviews, themes = np.nonzero(has)
        found = find_effects(ratings, reviews, themes, 0 * themes)
        covered += [effect.low <= effects[theme] <= effect.high for theme, effect in found.items()]
    assert 0.935 <= np.mean(covered) <= 0.975


def test_themes_that_always_come_together_get_no_effect():
    ratings, has = planted(np.random.default_rng(0), 300, np.array([-1, -0.5]))
    reviews, themes = np.nonzero(np.c_[has, has[:, 0]])
    assert list(find_effects(ratings, reviews, themes, 0 * themes)) == [1]


def rated_reviews():
    """Cold soup is commoner, but rude staff cost more."""
    return [
        *(review(RUDE, stars=f"{1 + n % 2}/5") for n in range(12)),
        *(review(COLD, stars=f"{4 + n % 2}/5") for n in range(20)),
        *(review(LOVELY, stars="5/5") for _ in range(20)),
    ]


def test_the_rating_gives_effects_and_the_order_of_what_to_fix(cli):
    file = predictions("a.csv", rated_reviews())
    assert "'stars' is taken for the rating" in cli("summarize", file, "--counts=c.csv").err
    rows = {row["theme"]: row for row in load("c.csv")}
    rude = {
        name: float(cell)
        for name, cell in rows["staff was rude"].items()
        if name.startswith(("effect", "rating"))
    }
    assert rude["effect_low"] < rude["effect"] == -3.5 < rude["effect_high"]
    assert rude["rating_without"] == pytest.approx((12 * 5 + 20 * 4.5 + 20 * 5) / 52, abs=1e-4)
    assert re.search("(?s)fix first.*rude.*cold", cli("summarize", file).out)
    assert re.search("(?s)fix first.*cold.*rude", cli("summarize", file, "--rating=none").out)


def test_too_few_reviews_give_a_page_that_says_so_and_no_effects(cli):
    cli("summarize", predictions("a.csv", rated_reviews()[:25]), "--counts=c.csv", "--out=b.html")
    assert {row["effect"] for row in load("c.csv")} == {None}
    assert "too few reviews to show any effect" in Path("b.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("column", "cause"), [("grade", "no column"), ("same", "holds only"), ("shop", "no rating")]
)
def test_a_bad_rating_is_found_before_the_work(cli, no_model, column, cause):
    save("a.csv", ["review", "same", "shop"], ["Good soup.", 5, "York"], ["Bad tea.", 5, "Hull"])
    assert cause in cli("predict", "a.csv", "--report=b.html", "--rating", column, code=1).err
