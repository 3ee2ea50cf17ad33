"""Opinion words, implicit aspects and categories, in every output of `absc predict`."""

import json

import pytest

from absc.document import Opinion
from absc.inference.predictor import Predictor
from absc.output.tables import SUFFIXES
from tests import STORED
from tests.absc.cli.test_predict import load, save

EXTRACTOR = STORED.with_name("v1-bf773a9") / "runs/span"
TEXT = "The soup was cold and thin. Way too expensive."
SOUP = {"aspect": "soup", "opinion": "cold; thin", "opinion_spans": ((13, 17), (22, 26))}
OPINIONS = [
    Opinion(4, 8, "negative", category="FOOD#QUALITY", **SOUP),
    Opinion(4, 8, "negative", category="FOOD#STYLE", **SOUP),
    Opinion(None, None, "negative", opinion="too expensive", opinion_spans=((32, 45),)),
]


@pytest.fixture
def predict(cli, monkeypatch):
    """Runs the command with a model that has these layers, and finds `OPINIONS` in each text."""

    def run(layers, *arguments):
        monkeypatch.setattr(Predictor, "layers", frozenset(layers))
        monkeypatch.setattr(Predictor, "_extract", lambda _, texts: [OPINIONS for _ in texts])
        return cli("predict", EXTRACTOR, *arguments)

    return run


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_format_holds_whole_opinions_and_the_users_columns(predict, suffix):
    file = save("a.csv", ["review", "opinion", "category"], [TEXT, "mine", "soups"])
    predict(["opinions", "categories"], file, "--columns=text=review", f"--out=b{suffix}")
    soup, _, implicit = rows = load(f"b{suffix}")
    assert [row["opinion"] for row in rows] == ["cold; thin", "cold; thin", "too expensive"]
    assert [row["category"] or None for row in rows] == ["FOOD#QUALITY", "FOOD#STYLE", None]
    assert json.loads(str(soup["opinion_spans"])) == [[13, 17], [22, 26]]
    assert not any(implicit[name] for name in ("aspect", "start", "end"))
    assert implicit["context"] == "Way too expensive."
    assert (soup["input_opinion"], soup["input_category"]) == ("mine", "soups")


def test_a_table_has_no_column_for_a_layer_that_the_run_lacks(predict):
    predict(["opinions"], save("a.csv", ["review", "category"], [TEXT, "soups"]), "--out=b.csv")
    assert {row["category"] for row in load("b.csv")} == {"soups"}
