"""The tables of docs/results.md that no single report prints."""

import csv

import pytest

from tests import ROOT

RESULTS = ROOT / "results"
SENTIMENT = ["accuracy", "macro_f1"]


def page_rows(first_heading):
    page = (ROOT / "docs/results.md").read_text(encoding="utf-8")
    (table,) = [block for block in page.split("\n\n") if block.startswith(f"| {first_heading} |")]
    return [line.strip("| ").split(" | ") for line in table.splitlines()[2:]]


@pytest.fixture
def reported(cli):
    def read(*arguments):
        return list(csv.DictReader(cli("report", *arguments, "--format", "csv").out.splitlines()))

    return read


def points(figure, sign=""):
    return f"{100 * float(figure):{sign}.1f}"


def test_the_span_models_choices(reported):
    def scores(records, change):
        return [points(record["mean"]) for record in records if change in record["system"]]

    default = reported(RESULTS / "span/restaurant_xml-span-b58920f2/seed-0", "--validation")
    choices = reported(RESULTS / "span-choices", "--validation")
    changes = ["max_epochs=6", "pooling=mean", "also_train", "ModernBERT"]
    assert [cells for _, *cells in page_rows("Change")] == [
        scores(default, "roberta-base"),
        *(scores(choices, change) for change in changes),
    ]


def test_the_adapted_encoder(reported):
    expected = []
    for system, scores in [
        ("content+fast impact.model=", ["uas", "uuas"]),
        ("eisner vectors=bert vectors.model=", SENTIMENT),
    ]:
        published = f"{system}google-bert/bert-base-uncased"
        records = reported(RESULTS / "adapted", RESULTS / "bert", "--baseline", published)
        adapted = {r["score"]: r for r in records if r["system"] == f"{system}outputs/adapted"}
        for score in scores:
            gap, low, high = (points(adapted[score][c], "+") for c in ("difference", "low", "high"))
            expected.append([points(adapted[score]["mean"]), f"{gap} ({low}, {high})"])
    assert [cells for _, *cells in page_rows("Measured")] == expected


@pytest.mark.parametrize(("corpus", "column"), [("laptop", 0), ("restaurant", 2)])
def test_the_gaps_to_the_paper(reported, corpus, column):
    ours = {
        (record["system"], record["score"]): float(record["mean"])
        for record in reported(RESULTS / "table5")
        if record["table"].startswith(f"data={corpus} ")
    }
    rows = page_rows("System | Laptop, paper")
    assert len(rows) == 4
    for system, *cells in rows:
        published, shown = (cell.split(" / ") for cell in cells[column : column + 2])
        assert shown == [
            points(ours[system, score] - float(figure) / 100, "+")
            for score, figure in zip(SENTIMENT, published, strict=True)
        ]
