import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, f1_score

from absc.comparison.bootstrap import _weights, resample
from absc.document import Document, Dropped, Opinion
from absc.metrics import Predictions, classification_scores, extraction_counts, ratios
from tests.building import marked


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=12))
def test_scores_are_those_of_scikit_learn(pairs):
    gold, predicted = zip(*pairs, strict=True)
    assert classification_scores(predicted, gold) == pytest.approx(
        {
            "accuracy": accuracy_score(gold, predicted),
            "macro_f1": f1_score(gold, predicted, average="macro"),
        }
    )


def test_perfect_predictions_score_one_although_a_class_is_absent():
    assert classification_scores([0, 2], [0, 2])["macro_f1"] == 1


def test_each_resample_averages_over_the_classes_that_it_drew():
    gold, predicted, sentence = [0, 0, 1, 2, 0], [0, 1, 1, 2, 0], [0, 0, 1, 2, 3]
    predictions = {"labels": list("abcd"), "gold": gold, "predicted": predicted}
    values = resample(Predictions(**predictions | {"sentence": sentence}), False)["macro_f1"].values
    for value, draws in zip(values[:20], _weights(4).astype(int), strict=False):
        sides = (np.repeat(side, draws[sentence]) for side in (gold, predicted))
        assert value == pytest.approx(f1_score(*sides, average="macro"))


def test_span_scores_by_hand():
    gold = [
        Document("first", (Opinion(0, 1, "a"), Dropped(2, 3, reason="conflict"))),
        Document("first", (Opinion(4, 5, "b"),)),
        Document("second", (Opinion(0, 2, "a"),)),
        Document("no aspect"),
    ]
    spans = {"first": [(0, 1), (2, 3), (4, 5)], "second": [(0, 1)], "no aspect": [(0, 2)]}
    found = {text: [Opinion(*span, "a") for span in own] for text, own in spans.items()}
    # Of 5 found spans, 3 are among the 4 gold ones, and 1 is among the 3 with a label.
    assert ratios(extraction_counts(gold, found)) == pytest.approx(
        {"span_f1": 2 / (5 / 3 + 4 / 3), "pair_f1": 2 / (5 / 1 + 3 / 1)}
    )


_SPAN = st.sampled_from([None, (0, 1), (2, 3), (2, 5)])
_QUADS = st.sets(st.tuples(_SPAN, _SPAN, st.sampled_from("+-"), st.sampled_from("ab")), max_size=6)


@given(st.lists(st.tuples(_QUADS, _QUADS), min_size=1, max_size=4))
def test_triplets_and_quads_equal_a_plain_count_over_sets(sentences):
    def opinions(quads):
        return [
            Opinion(*(aspect or (None, None)), label, 0, (words,) if words else (), category)
            for aspect, words, label, category in quads
        ]

    every_layer = {((0, 1), None, "+", "a"), (None, (2, 3), "+", "a")}
    sentences = [*sentences, (every_layer, set())]
    documents = [Document(str(n), tuple(opinions(g))) for n, (g, _) in enumerate(sentences)]
    predicted = {str(n): opinions(p) for n, (_, p) in enumerate(sentences)}
    scores = ratios(extraction_counts(documents, predicted, {"opinions", "categories"}))

    quads = [{(n, *q) for n, pair in enumerate(sentences) for q in pair[side]} for side in (0, 1)]
    triplets = [{q[:4] for q in side if q[1] or q[2]} for side in quads]
    parts = {"": (True, False), "_explicit": (False,), "_implicit": (True,)}
    for kind, sides in (("quad", quads), ("triplet", triplets)):
        for part, wanted in parts.items():
            gold, found = ({t for t in side if (None in t) in wanted} for side in sides)
            precision = len(gold & found) / len(found) if found else 0
            recall = len(gold & found) / len(gold) if gold else 0
            f1 = 2 * precision * recall / (precision + recall) if precision else 0
            measured = [scores[f"{kind}_{name}{part}"] for name in ("precision", "recall", "f1")]
            assert measured == pytest.approx([precision, recall, f1])


def test_only_the_layers_of_both_the_model_and_the_gold_are_scored():
    gold = marked("Soup cold, tea hot", ("Soup", "cold", "negative"), ("tea", "hot", "positive"))
    found = [
        Opinion(0, 4, "negative", opinion_spans=((5, 9), (15, 18))),
        Opinion(11, 14, "positive"),
    ]
    assert list(extraction_counts([gold], {gold.text: found})) == ["span_f1", "pair_f1"]
    scores = ratios(extraction_counts([gold], {gold.text: found}, {"opinions", "categories"}))
    assert scores == {"span_f1": 1, "pair_f1": 1} | {
        f"triplet_{name}": 0.5 for name in ("f1", "precision", "recall")
    }
