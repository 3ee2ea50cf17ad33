"""Aspects are grouped by lemma and meaning, freely or by the user's examples."""

import random
from collections import Counter

import numpy as np
import pytest

from absc.analysis.grouping import topics, vectors
from absc.analysis.grouping.topic_file import TopicFile
from absc.analysis.grouping.topics import Phrase, find_topics, match_topics
from absc.analysis.grouping.vectors import WordVectors, load_vectors
from trees.errors import InputError


def found(*phrases):
    counts = Counter(Phrase(p) if isinstance(p, str) else Phrase(*p) for p in phrases)
    names = find_topics(counts, load_vectors())
    return {p.aspect or p.opinion: name for p, name in zip(counts, names, strict=True)}


@pytest.mark.parametrize(
    "groups",
    [
        [["staff", "waiter", "the waiters"], ["price", "cost"], ["restaurant"], ["wine", "wines"]],
        [["battery", "batteries", "battery life"], ["screen", "display"], ["delivery", "shipping"]],
        [["doctor", "doctors", "physician"], ["parking", "car park"], ["fees", "price"]],
        [["wifi", "wi-fi", "Wi Fi"], ["legroom", "leg room"], ["moisturizer", "moisturiser"]],
        [["staff", "Mitarbeiter", "персонал"], ["room", "Zimmer", "habitación", "部屋"]],
        [["zorblax", "zorblax's"], ["quuxle", "quuxles"]],
    ],
)
def test_aspects_of_one_meaning_count_together_under_the_commonest(groups):
    names = found(*(aspect for group in groups for aspect in (group[0], *group)))
    assert names == {aspect: group[0] for group in groups for aspect in group}


def test_an_implicit_opinion_goes_by_its_words():
    implicit = ["too expensive", "highly recommend", "terrible"]
    names = found("price", "staff", ("it", "overpriced"), *(("", words) for words in implicit))
    assert names["too expensive"] == names["it"] == "price"
    assert names["highly recommend"] == names["terrible"] == "overall"


def test_the_order_of_the_rows_plays_no_part():
    aspects = "soup soups pizza waiter staff price cost view room bed beds wine beer".split()  # noqa: SIM905
    assert found(*aspects) == found(*random.Random(0).sample(aspects, len(aspects)))


def test_rare_aspects_join_afterwards_and_the_smallest_topics_become_other(monkeypatch):
    monkeypatch.setattr(topics, "_MOST_CLUSTERED", 3)
    monkeypatch.setattr(topics, "_MOST_TOPICS", 2)
    names = found(*["staff"] * 4, *["price"] * 3, *["battery"] * 2, "waiter", "plot")
    assert [names[aspect] for aspect in ("waiter", "battery", "plot")] == [
        "staff",
        "other",
        "other",
    ]


def test_named_topics_go_by_example_and_the_rest_is_other():
    examples = {"money": ["cost", "expensive"], "people": ["staff"], "ours": ["zorblax"]}
    expected = {
        Phrase("prices"): "money",
        Phrase("", "overpriced"): "money",
        Phrase("parking", "too expensive"): "money",
        Phrase("waiters", "expensive"): "people",
        Phrase("the new zorblax", "good"): "ours",
        Phrase("battery", "weak"): "other",
        Phrase("", "great"): "other",
        Phrase(""): "other",
    }
    assert match_topics(list(expected), examples, load_vectors()) == list(expected.values())


def test_topics_are_read_as_people_type_them(write):
    text = "\ufeffPrice: cost, expensive\r\nno:\r\n\t- 007\r\n\t- room service\r\n"
    expected = {"Price": ["cost", "expensive"], "no": ["007", "room service"]}
    assert TopicFile.read(write("t.yaml", text), load_vectors()).examples == expected
    text = "Price: cost; expensive  # Money.\r\nno:\r\n  007\r\n  room service\r\n"
    assert TopicFile.read(write("t.yaml", text), load_vectors()).examples == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "names no topic"),
        ("- price\n- staff", "names no topic"),
        ("a: [x]\nprice: [cost\nstaff: [waiter]", "line 2: this is not valid YAML"),
        ("price: [cost]\nstaff:", "line 2: the topic 'staff' has no example"),
        ("price: {cost: 1}", "line 1: a topic must hold a plain list"),
        ("price: [cost]\nPrice: [fee]", "line 2: the topic 'Price' needs a name of its own"),
        ("price: [cost]\nfees: [costs]", "line 2: 'costs' is an example of both"),
        ("price: [the]", "no content word"),
    ],
)
def test_a_broken_file_of_topics_names_its_cause(write, text, cause):
    with pytest.raises(InputError, match=cause):
        TopicFile.read(write("t.yaml", text), load_vectors())


def test_a_phrase_as_an_example_takes_what_says_the_same():
    examples = {"billing": ["charged twice"], "cards": ["card"]}
    phrases = [Phrase("card", "was charged twice"), Phrase("card", "pretty")]
    assert match_topics(phrases, examples, load_vectors()) == ["billing", "cards"]


def test_a_topic_of_equal_parts_is_named_for_two_and_a_negation_is_none():
    assert set(found("soup", "cake", "bread", "pizza").values()) == {"bread, cake"}
    assert [load_vectors().lemmas(word) for word in ("didn't", "wasn t", "DIDNT")] == [()] * 3


def test_stored_vectors_come_back_and_a_later_format_is_refused(tmp_path, monkeypatch):
    values = np.random.default_rng(0).normal(size=(2, 16)).astype(np.float32)
    stored = WordVectors(["door", "knob"], values, np.eye(16), {"doors": "door"})
    stored.save(tmp_path / "a.npz")
    again = load_vectors(tmp_path / "a.npz")
    assert again.lemmas("doors") == ("door",)
    (joined,), expected = again.embed_meaning([("doorknob",)]), values.sum(axis=0)
    assert joined == pytest.approx(expected / np.linalg.norm(expected), abs=0.01)
    with monkeypatch.context() as patch:
        patch.setattr(vectors, "FORMAT", 3)
        stored.save(tmp_path / "b.npz")
    with pytest.raises(InputError, match="format 3"):
        load_vectors(tmp_path / "b.npz")
