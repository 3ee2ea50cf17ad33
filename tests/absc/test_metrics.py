import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, f1_score

from absc.metrics import classification_scores
from absc.reports.resampling import _weights, resample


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
    values = resample(predictions | {"sentence": sentence}, False)["macro_f1"].values
    for value, draws in zip(values[:20], _weights(4).astype(int), strict=False):
        sides = (np.repeat(side, draws[sentence]) for side in (gold, predicted))
        assert value == pytest.approx(f1_score(*sides, average="macro"))
