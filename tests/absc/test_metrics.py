import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, f1_score

from absc.document import Document, Opinion
from absc.metrics import Predictions, classification_scores, extraction_counts, ratios
from absc.reports.bootstrap import _weights, resample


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
        Document("first", (Opinion(0, 1, "a"), Opinion(2, 3, "conflict", dropped="conflict"))),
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
