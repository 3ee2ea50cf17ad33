"""The model that ships in data/ready."""

import pytest

import absc
from absc.inference.exported import READY
from tests import pages


@pytest.fixture(scope="module")
def model():
    return absc.load()


def test_it_is_at_most_35_mb():
    assert 0 < sum(file.stat().st_size for file in READY.iterdir()) <= 35e6


def test_it_finds_aspects_their_opinions_and_implicit_aspects(model):
    opinions = model.extract("The soup was cold, but the staff are lovely. Way too expensive.")
    assert [(o.aspect, o.label) for o in opinions] == [
        ("soup", "negative"),
        ("staff", "positive"),
        (None, "negative"),
    ]
    assert [o.opinion.split()[-1] for o in opinions] == ["cold", "lovely", "expensive"]


def test_it_labels_a_given_aspect_and_says_why(model):
    text = "The screen is gorgeous, but the battery is awful."
    screen, battery = (model.predict(text, a, explain=True) for a in ("screen", "battery"))
    assert (screen.label, screen.evidence[0].word) == ("positive", "gorgeous")
    assert (battery.label, battery.evidence[0].word) == ("negative", "awful")


@pytest.mark.real
def test_it_scores_what_the_archive_says_on_an_unseen_domain(corpora):
    """Processors round int8 differently, which moves a few predictions."""
    archived = pages.archived_score("ready/dmaste_pet", "pair_f1")
    assert absc.evaluate(None, "dmaste_pet").scores["pair_f1"] == pytest.approx(archived, abs=0.015)


@pytest.mark.parametrize("text", ["The staff were rude😡", "This app is useless👎"])
def test_an_emoji_that_touches_a_word_does_not_hide_it(model, text):
    assert {opinion.label for opinion in model.extract(text)} == {"negative"}
