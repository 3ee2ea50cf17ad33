import pytest

from absc.corpora.document import Aspect, Document
from absc.fitting.metrics import extraction_counts, ratios
from absc.models.model import Found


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
