"""What release bf773a9 stored still opens, and predicts what it did."""

import csv
import json
import shutil
from pathlib import Path

import pytest
from sklearn.metrics import f1_score

import absc
import trees
from absc.config.compose import from_mapping
from absc.jobs.runner import create_job
from absc.runs.result import read_result
from absc.runs.saved_model import load_model
from tests import ROOT
from trees.encoder.word_states import WordStates
from trees.impact.masking import PerturbedMasking

STORED = ROOT / "tests" / "stored" / "v1-bf773a9"
EXPECTED = json.loads((STORED / "expected.json").read_text())


@pytest.fixture(autouse=True)
def _workspace(tmp_path, monkeypatch):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ABSC_CACHE_DIR", str(tmp_path / "cache"))


@pytest.mark.parametrize(("run", "expected"), EXPECTED["predictions"].items())
def test_a_run_of_each_model_predicts_what_it_did(run, expected):
    prediction = absc.load(run).predict(expected["text"], expected["aspect"])
    assert prediction.probabilities == pytest.approx(expected["probabilities"], abs=1e-4)


def test_the_span_run_finds_the_aspects_that_it_did():
    predictions = absc.load("runs/span").extract(EXPECTED["extracted"]["text"])
    assert len(predictions) > 1
    for prediction, expected in zip(predictions, EXPECTED["extracted"]["found"], strict=True):
        for name, value in expected.items():
            assert getattr(prediction, name) == pytest.approx(value, abs=1e-4)


def test_runs_and_evaluations_report_the_scores_that_they_did():
    def means(table, is_macro_f1):
        rows = csv.DictReader(table.splitlines())
        return sorted(
            (row["model"], row["score"], round(float(row["mean"]), 5))
            for row in rows
            if (row["score"] == "macro_f1") == is_macro_f1
        )

    report = absc.report("runs", "evaluations")
    assert not report.problems
    table = report.render("csv")
    assert means(table, False) == means(Path("report.csv").read_text(), False)

    # That release counted a class that never occurs as 0, so macro-F1 is recomputed.
    files = [*Path("runs").glob("*/result.json"), *Path("evaluations").glob("*/result.json")]
    stored = [json.loads(file.read_text())["predictions"] for file in files]
    expected = [f1_score(one["gold"], one["predicted"], average="macro") for one in stored]
    shown = [mean for *_, mean in means(table, True)]
    assert sorted(shown) == pytest.approx(sorted(expected), abs=1e-5)
    assert "counts as 0" not in table


def test_a_report_says_that_stored_validation_scores_have_the_earlier_definition():
    assert "from an earlier absc" in str(absc.report("runs", validation=True))
    assert "from an earlier absc" not in str(absc.report("runs/pwcn"))


def test_only_a_run_of_a_named_corpus_counts_as_english():
    assert load_model(Path("runs/span")).languages == ["en"]
    assert load_model(Path("runs/pwcn")).languages is None


def test_an_evaluation_gives_the_same_predictions_again():
    stored = json.loads(Path("evaluations/span/result.json").read_text())
    absc.evaluate("runs/span", "new.csv", out="evaluations/span")
    again = json.loads(Path("evaluations/span/result.json").read_text())
    assert again["predictions"].items() >= stored["predictions"].items()
    assert again["scores"] == pytest.approx(stored["scores"])


@pytest.mark.parametrize("is_cached", [False, True])
def test_the_parser_and_its_cache_give_the_same_trees(monkeypatch, is_cached):
    if is_cached:
        monkeypatch.setattr(WordStates, "read", None)  # Nothing can be computed now.
    parser = trees.DistilledTrees("parser", encoder="bert", cache="cache" if is_cached else None)
    words, heads, control_heads = EXPECTED["parsed"].values()
    assert parser.parse([words]) == [trees.Tree(heads)]
    assert parser.control.parse([words]) == [trees.Tree(control_heads)]


def test_the_parser_is_taught_again_from_its_caches_alone(cli, monkeypatch):
    monkeypatch.setattr(WordStates, "read", None)
    monkeypatch.setattr(PerturbedMasking, "encoder", None)
    cli(*EXPECTED["commands"]["parser"].split(), "rerun=true")
    assert json.loads(Path("parser/result.json").read_text())["details"]["taught"]["words"] > 0


@pytest.mark.parametrize(
    "command", [c for c in EXPECTED["commands"].values() if c.startswith("train")]
)
def test_a_stored_job_is_finished(cli, command):
    assert "Already finished" in cli(*command.split()).err


def test_the_old_name_of_given_trees_is_migrated_and_still_names_the_job():
    old = {"_target_": "absc.models.sources.GivenTrees"}
    for name, key in (("result.json", "config"), ("model.json", "recipe")):
        content = json.loads(Path("runs/pwcn", name).read_text())
        content[key]["trees"] = old
        Path("runs/pwcn", name).write_text(json.dumps(content))
    assert isinstance(absc.load("runs/pwcn").runtime.pipeline.sources.provider, trees.GivenTrees)
    job = create_job("train", from_mapping("train", {"trees": "given"}), True)
    assert read_result(Path("runs/pwcn")).config["trees"] == job.composed.settings["trees"]
    assert job.experiment["trees"] == old
