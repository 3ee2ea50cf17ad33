"""What release 832808e stored still opens, and gives the results that it did."""

import csv
import json
import shutil
from pathlib import Path

import pytest

import absc
import trees
from tests import ROOT

STORED = ROOT / "tests" / "stored" / "v2-832808e"
EXPECTED = json.loads((STORED / "expected.json").read_text())
COUNTED = ["topic", "by", "group", "reviews", "mentioned", "negative", "positive", "neutral"]


@pytest.fixture(autouse=True)
def _workspace(tmp_path, monkeypatch):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ABSC_CACHE_DIR", str(tmp_path / "cache"))


def counts(name, has_topics=False):
    """Where a table has no topics, they are found afresh, so only the totals must stay."""
    rows = csv.DictReader(Path(name).read_text("utf-8-sig").splitlines())
    return [
        [row[column] for column in COUNTED]
        for row in rows
        if not row.get("theme") and (has_topics or row["topic"] == "(all topics)")
    ]


@pytest.mark.parametrize(("run", "expected"), EXPECTED["predictions"].items())
def test_a_run_or_an_export_predicts_what_it_did(run, expected):
    prediction = absc.load(run).predict(expected["text"], expected["aspect"])
    assert prediction.probabilities == pytest.approx(expected["probabilities"], abs=1e-3)


@pytest.mark.parametrize(("run", "expected"), EXPECTED["extracted"].items())
def test_the_span_run_and_its_export_find_the_opinions_that_they_did(run, expected):
    found = absc.load(run, any_language=True).extract(expected["text"])
    for opinion, stored in zip(found, expected["found"], strict=True):
        for name, value in stored.items():
            assert getattr(opinion, name) == pytest.approx(value, abs=1e-3)


def test_runs_and_evaluations_report_the_scores_that_they_did():
    def means(table):
        rows = csv.DictReader(table.splitlines())
        return sorted((row["model"], row["trees"], row["score"], row["mean"]) for row in rows)

    report = absc.report("runs", "evaluations")
    assert not report.problems
    assert means(report.render("csv")) == means(Path("report.csv").read_text())


def test_an_evaluation_gives_the_same_predictions_again():
    stored = json.loads(Path("evaluations/pwcn/result.json").read_text())
    absc.evaluate("runs/pwcn", "new.csv", out="again")
    again = json.loads(Path("again/result.json").read_text())
    assert again["predictions"].items() >= stored["predictions"].items()
    assert again["scores"] == pytest.approx(stored["scores"])


def test_the_parser_gives_the_same_trees():
    parser = trees.DistilledTrees("parser", encoder="bert")
    words, heads, control_heads = EXPECTED["parsed"].values()
    assert parser.parse([words]) == [trees.Tree(heads)]
    assert parser.control.parse([words]) == [trees.Tree(control_heads)]


@pytest.mark.parametrize(
    "command", [c for c in EXPECTED["commands"].values() if c.startswith("train")]
)
def test_a_stored_job_is_finished(cli, command):
    assert "Already finished" in cli(*command.split()).err


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl"])
def test_a_predicted_table_gives_the_counts_that_it_did(cli, suffix):
    options = "--by", "shop", "--over", "date:month", "--counts", "again.csv"
    cli("summarize", f"predicted.{suffix}", *options)
    assert counts("again.csv", suffix == "xlsx") == counts("counts.csv", suffix == "xlsx")


def test_a_table_of_given_aspects_gives_the_counts_that_it_did(cli):
    cli("summarize", "given.csv", "--counts", "again.csv")
    assert counts("again.csv") == counts("given_counts.csv")
