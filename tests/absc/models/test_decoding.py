"""Rows from logits. An oracle stands in for the network, and replays the training targets."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from absc.document import Document, Opinion
from absc.inference.decoding import Decoder, in_reading_order
from absc.models.span import SpanModel
from absc.models.span_targets import gold_of, targets_of
from absc.scheme import Calibration, Scheme
from tests.building import marked

LABELS = ["negative", "positive"]


class Oracle:
    def __init__(self, targets, categories):
        self.targets, self.categories = targets, max(categories, 1)

    def tag(self, ids, lengths):
        logits = np.zeros((*ids.shape, 2, 3))
        for row, target in enumerate(self.targets):
            logits[row, : lengths[row]] = np.eye(3)[(target["tags"] - 1).clamp(min=0).numpy()]
        return None, logits, np.zeros((*ids.shape, 0))

    def classify(self, states, rows, aspect_mask, weights):
        return np.tile([0.0, 1.0], (len(rows), 1))

    def link(self, states, pairs):
        known = {
            (row, *link[:4]): link[4:]
            for row, target in enumerate(self.targets)
            for link in (target["links"] - 1).tolist()
        }
        labels, categories = np.array([known[*pair] for pair in pairs.tolist()]).T
        return 9 * np.eye(3)[labels], np.eye(self.categories)[categories]


@pytest.fixture(scope="module", params=["bert", "roberta"])
def decode(request, encoders):
    model = SpanModel(encoder=encoders[request.param])

    def run(document, scheme=None, is_given=False):
        scheme, parts = scheme or Scheme.of([document]), model.splitter.passages(document.text)
        gold = gold_of(parts, [document])
        targets = [
            targets_of(*pair, scheme, model.frame, LABELS) for pair in zip(parts, gold, strict=True)
        ]
        decoder = Decoder(Oracle(targets, len(scheme.categories)), model.frame, LABELS, scheme)
        groups = decoder.decode(parts, [sorted(g.aspects) for g in gold] if is_given else None)
        return [opinion for group in groups for opinion in in_reading_order(group)]

    return run


def rows(opinions):
    return [(o.aspect, o.opinion, o.label, o.category) for o in opinions]


def test_a_text_with_no_opinion_has_no_row(decode):
    scheme = Scheme(opinions=True, categories=["a"], implicit_aspects=True, implicit_opinions=True)
    assert decode(Document("We came at noon."), scheme) == []


def test_an_opinion_shared_by_two_aspects_gives_a_row_to_each(decode):
    text = "The soup and tea were cold."
    found = decode(marked(text, ("soup", "cold", "negative"), ("tea", "cold", "negative")))
    assert rows(found) == [("soup", "cold", "negative", None), ("tea", "cold", "negative", None)]
    assert [o.opinion_spans for o in found] == [((22, 26),)] * 2


def test_an_aspect_has_one_row_for_each_label(decode):
    words = {"hot": "positive", "rich": "positive", "dear": "negative"}
    document = marked(
        "Hot? The soup is hot, rich but dear.", *(("soup", *w) for w in words.items())
    )
    assert rows(decode(document)) == [
        ("soup", "hot; rich", "positive", None),
        ("soup", "dear", "negative", None),
    ]
    assert rows(decode(document, is_given=True)) == [("soup", "hot; rich; dear", "positive", None)]


def test_implicit_aspects_and_opinions(decode):
    document = marked(
        "Too dear. We got no tea.",
        (None, "Too dear", "negative", "price"),
        ("tea", None, "negative", "drink"),
    )
    implicit, _ = found = decode(document)
    assert rows(found) == [
        (None, "Too dear", "negative", "price"),
        ("tea", None, "negative", "drink"),
    ]
    assert (implicit.start, implicit.end, implicit.opinion_spans) == (None, None, ((0, 8),))


def test_an_aspect_in_another_sentence_is_implicit_there(decode):
    document = marked("We had soup. So cold!", ("soup", "cold", "negative"))
    found = decode(document, Scheme(opinions=True, implicit_aspects=True))
    assert [(o.aspect, o.opinion) for o in found] == [("soup", None), (None, "cold")]


@given(st.lists(st.sampled_from(LABELS), min_size=50, max_size=50))
def test_fifty_opinions_give_fifty_rows(decode, labels):
    tuples = [(f"a{n:02}", f"o{n:02}", label) for n, label in enumerate(labels)]
    text = " ".join(f"A {aspect} {words}." for aspect, words, _ in tuples)
    assert rows(decode(marked(text, *tuples))) == [(*item, None) for item in tuples]


def test_a_run_returns_only_the_layers_that_it_learnt(decode):
    document = marked("Too dear, the soup is cold.", (None, "dear", "negative", "price"),
                      ("soup", "cold", "negative", "food"))  # fmt: skip
    assert rows(decode(document, Scheme())) == [("soup", None, "positive", None)]
    assert rows(decode(document, Scheme(opinions=True))) == [("soup", "cold", "negative", None)]


def test_categories_that_belong_to_no_aspect_are_no_layer():
    opinions = Opinion(0, 4, "positive"), Opinion(None, None, "positive", category="food")
    assert Scheme.of([Document("Soup was good", opinions)]) == Scheme()


@pytest.mark.parametrize(("weight", "label"), [(0.0, "neutral"), (0.5, "negative")])
def test_a_passages_votes_count_for_a_given_aspect(weight, label):
    labels = ["negative", "neutral", "positive", "request"]
    decoder = Decoder(None, None, labels, Scheme(calibration=Calibration(votes=weight)))
    (shares,) = decoder.aspect_labels(np.array([[0.0, 1, 0, 9]]), np.array([[4.0, -9, -4, 9]]))
    odds = np.exp([4 * weight, 1, -4 * weight, -np.inf])
    assert shares == pytest.approx(odds / odds.sum())
    assert labels[shares.argmax()] == label
