import numpy as np
import pytest
import torch
from sklearn.metrics import accuracy_score, f1_score

from absc.corpora.document import Aspect, Document
from absc.fitting.metrics import classification_scores, extraction_counts, ratios
from absc.models.model import Found


def test_scores_match_scikit_learn_with_an_absent_class():
    gold, predicted = np.random.default_rng(0).choice(3, (2, 50), p=[0.7, 0.2, 0.1])
    expected = {
        "accuracy": accuracy_score(gold, predicted),
        "macro_f1": f1_score(gold, predicted, labels=range(4), average="macro", zero_division=0),
    }
    found = classification_scores(torch.tensor(predicted), torch.tensor(gold), 4)
    assert found == pytest.approx(expected)


def test_span_scores_by_hand():
    gold = [
        Document("first", (Aspect(0, 1, "a"), Aspect(2, 3, "conflict", dropped="conflict"))),
        Document("first", (Aspect(4, 5, "b"),)),
        Document("second", (Aspect(0, 2, "a"),)),
        Document("no aspect"),
    ]
    spans = {"first": [(0, 1), (2, 3), (4, 5)], "second": [(0, 1)], "no aspect": [(0, 2)]}
    found = {text: [Found(span, None, [0.9, 0.1]) for span in own] for text, own in spans.items()}
    # Of 5 found spans, 3 are among the 4 gold ones, and 1 is among the 3 with a label.
    assert ratios(extraction_counts(gold, found, ["a", "b"])) == pytest.approx(
        {"span_f1": 2 / (5 / 3 + 4 / 3), "pair_f1": 2 / (5 / 1 + 3 / 1)}
    )
