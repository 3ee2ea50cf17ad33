import csv
import errno
import json
import shutil
from pathlib import Path

import pytest
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

import absc
from absc import paths
from absc.evaluation.labelled import Source
from absc.metrics import Predictions
from absc.runs.result import read_result
from tests import STORED, tiny

RUN, DEMO = STORED / "run", paths.BUNDLED / "demo/test.csv"
SWEEP, REVIEWS = STORED / "workspace/runs/pwcn", STORED / "workspace/reviews.csv"


def result(folder):
    return json.loads(Path(folder, "result.json").read_text())


def test_a_run_scores_on_its_test_set_what_it_did_in_training(cli):
    trained = result(RUN)
    found = absc.evaluate(RUN, DEMO, out="out")
    assert found.scores == pytest.approx(trained["scores"])
    gold, predicted = (trained["predictions"][key] for key in ("gold", "predicted"))
    assert found.details["confusion"] == confusion_matrix(gold, predicted).tolist()
    expected = zip(*precision_recall_fscore_support(gold, predicted, zero_division=0), strict=True)
    for own, figures in zip(found.details["by_class"].values(), expected, strict=True):
        assert list(own.values()) == pytest.approx(figures)

    wrong = list(csv.DictReader(Path("out/wrong.csv").read_text("utf-8-sig").splitlines()))
    assert len(wrong) == len(found.wrong) == round(100 * (1 - found.scores["accuracy"]))
    lines = DEMO.read_text().splitlines()
    for row in wrong:
        assert row["text"][int(row["start"]) : int(row["end"])] == row["aspect"]
        assert row["aspect"] in lines[int(row["line"]) - 1]
        assert row["gold"] != row["predicted"]
    written = Path("out/result.json").read_text()
    assert not any(row["text"] in written for row in wrong)
    assert str(DEMO.parent) not in written


@pytest.mark.parametrize("split", ["test", "validation"])
def test_a_split_of_a_named_corpus_is_the_one_that_training_used(cli, split):
    trained = result(RUN)
    printed = cli("evaluate", RUN, "demo", "--split", split, "--out", split)
    expected = trained["scores"] if split == "test" else trained["details"]["validation"]
    assert result(split)["scores"] == pytest.approx(expected)
    assert result(split)["caveats"][:-1] == trained["caveats"]  # The last is that it is old.
    for part in (
        "Precision",
        "Gold \\ predicted",
        "Disagreeing aspects",
        "wrong, the most confident",
    ):
        assert part in printed.out
    assert len(absc.report(split, validation=True).tables) == (split == "validation")


def test_scores_on_training_data_say_so(trained):
    assert "trained on examples" in absc.evaluate(trained, DEMO.with_name("train.csv")).caveats[-1]
    assert "trained on" not in str(absc.evaluate(trained, "demo", split="validation").caveats)


def test_slices():
    test = {"sentence": [0, 1, 1, 2, 2, 2], "gold": [0, 1, 1, 0, 0, 2]}
    found = Predictions(**test, words=[15, 16, 16, 31, 31, 31]).slices()
    assert {name: mask.nonzero()[0].tolist() for name, mask in found.items()} == {
        "one_aspect": [0],
        "several_aspects": [1, 2, 3, 4, 5],
        "disagreeing": [3, 4, 5],
        "short": [0],
        "medium": [1, 2],
        "long": [3, 4, 5],
    }


def test_a_folder_of_runs_gives_a_report_and_resumes(cli):
    shutil.copytree(SWEEP, "runs")
    shutil.copytree(STORED / "workspace/unfinished", "runs/unfinished")
    printed = cli("evaluate", "runs", DEMO, "--out", "runs/scored")
    assert "unfinished has not finished" in printed.err
    assert "on=test.csv" in printed.out
    (table,) = absc.report("runs/scored").tables
    position, eisner = table.rows
    assert (position.label, eisner.label, eisner.seeds) == ("position", "eisner", 2)
    assert eisner.differences["disagreeing/accuracy"].margin is not None
    own = [result(folder)["details"]["slices"] for folder in Path("runs/scored").glob("*eisner*/*")]
    mean = sum(seed["disagreeing"]["accuracy"] for seed in own) / 2
    assert eisner.means["disagreeing/accuracy"] == pytest.approx(mean)
    assert table.slices["disagreeing/accuracy"] == own[0]["disagreeing"]["examples"]

    next(Path("runs/scored").rglob("wrong.csv")).unlink()
    again = cli("evaluate", "runs", DEMO, "--out", "runs/scored")
    assert (again.err.count("already scored"), again.out) == (3, printed.out)
    assert len(absc.report("runs").tables) == 2
    others = absc.evaluate("runs", REVIEWS, out="runs/scored")
    assert [found.details["examples"] for found in others] == [40] * 4


def test_a_label_that_the_run_never_saw(cli, write):
    file = write("a.csv", "text,aspect,label\nGood fish,fish,positive\nOdd tea,tea,Mixed\n")
    error = cli("evaluate", RUN, file, "--out", "out", code=1).err
    assert "line 3" in error
    assert "never saw the label 'mixed'" in error
    assert not Path("out").exists()
    printed = cli("evaluate", RUN, file, "--labels", "mixed=null").out
    said = absc.load(RUN).predict("Good fish", "fish").label
    assert printed.count("which counts as 0") == (said != "positive")


def test_labels_are_named_as_in_training(cli, write):
    shutil.copytree(RUN, "run")
    trained = result("run")
    trained["config"]["data"]["labels"] = {"0": "negative", "1": "neutral", "2": "positive"}
    write("run/result.json", json.dumps(trained))
    file = write("a.csv", "text,aspect,label\nGood fish,fish,2\nBad tea,tea,0\nBad pie,pie,0\n")
    assert list(map(sum, absc.evaluate("run", file).details["confusion"])) == [2, 0, 1]


def test_bad_input_is_refused_and_nothing_is_overwritten(cli, write):
    shutil.copytree(RUN, "run")
    before = Path("run/result.json").read_bytes()
    mine = write("mine/wrong.csv", DEMO.read_text())
    for arguments, cause in [
        (["run", DEMO, "--out", "run"], "not from an evaluation"),
        (["run", DEMO, "--out", "mine"], "--overwrite"),
        (["run", mine, "--out", "mine"], "would overwrite the input"),
        (["run", DEMO, "--out", mine], "is a file"),
        (["run", "absent.csv"], "neither a file nor the name of a corpus"),
        (["run", "pud"], "is for `absc probe`"),
        (["run", write("bare.csv", "text,aspect\nGood fish,fish\n")], "has no labels"),
        ([STORED / "workspace/runs/dependency", DEMO], "no trained model"),
        ([STORED / "workspace/unfinished", DEMO], "has not finished"),
    ]:
        assert cause in cli("evaluate", *arguments, code=1).err
    assert (Path("run/result.json").read_bytes(), mine.read_text()) == (before, DEMO.read_text())


def test_the_robustness_score_needs_every_member_of_a_unit(cli, write):
    model, records = absc.load(RUN), {}
    units = {"a": ("fish", [1, 1, 1, 1]), "b": ("tea", [1, 1, 0]), "c": ("soup", [0, 1])}
    for unit, (term, rights) in units.items():
        for number, is_right in enumerate(rights):
            text = ("fish and tea" if unit != "c" else "cold soup") + " again" * number
            label = model.labels.index(model.predict(text, term).label)
            record = {"sentence": text, "term": term, "id": unit, "from": text.index(term)}
            record["polarity"] = model.labels[label - (not is_right)]
            records[unit + f"_adv{number}" * bool(number)] = record
    found = absc.evaluate(RUN, write("arts.json", json.dumps(records)), out="out")
    assert found.scores["ars"] == pytest.approx(1 / 3)
    by_kind = [own["accuracy"] for own in found.details["slices"].values()]
    assert by_kind == pytest.approx([2 / 3, 1, 1 / 2, 1, 7 / 9])
    assert result("out")["predictions"]["counts"]["ars"] == {"hits": [1, 0], "of": [2, 1]}
    assert "ARS" in cli("report", "out").out


@pytest.mark.real
@pytest.mark.parametrize(
    ("name", "rows", "units"), [("arts_restaurant", 3530, 1120), ("arts_laptop", 1877, 638)]
)
def test_arts_has_its_published_size(corpora, name, rows, units):
    data = Source(name, None, None).for_run(read_result(RUN))
    assert len(data.examples) == rows
    assert sum(data.robustness([True] * rows)["ars"]["hits"]) == units


def test_a_run_that_finds_aspects_is_scored_on_that_too(tmp_path, monkeypatch):
    # Smaller first weights learn sooner.
    monkeypatch.setattr(tiny, "SIZE", tiny.SIZE | {"initializer_range": 0.05, "hidden_size": 32})
    settings = {"model": "span", "model.encoder": tiny.save("bert", tmp_path / "bert")}
    settings |= {"model.head_learning_rate": 0.01, "fit.learning_rate": 0.005, "logger": "csv"}
    run = absc.train({**settings, "output_dir": tmp_path / "run"})
    found = absc.evaluate(run.folder, "demo", out=tmp_path / "out")
    assert found.scores == pytest.approx(run.scores)
    assert 0 < found.scores["pair_f1"] < found.scores["span_f1"]
    ours, trained = (result(own.folder)["predictions"]["counts"] for own in (found, run))
    assert ours == trained


def test_scores_on_another_language_say_so(write):
    rows = "Die Suppe war herrlich und sehr heiß.,Suppe,positive\nThe soup was cold.,soup,negative"
    caveats = absc.evaluate(RUN, write("a.csv", f"text,aspect,label\n{rows}")).caveats
    assert "1 of the 2 texts are in a language that the run was not trained on" in caveats


def test_the_counts_of_examples_and_of_foreign_texts_fit_together(cli, trained, write):
    lines = [
        "Die Suppe und das Brot waren herrlich####[['Suppe', 'a', 'positive'], "
        "['Brot', 'a', 'positive']]",
        "Wir würden hier nicht noch einmal essen####[['NULL', 'a', 'negative']]",
        "The soup was lovely####[['soup', 'a', 'positive']]",
    ]
    printed = cli("evaluate", trained, write("a.txt", "\n".join(lines))).out
    assert printed.startswith("3 examples in 2 texts: ")
    assert "(1 of the 2 texts are in a language" in printed


@pytest.mark.parametrize("step", ["evaluation.evaluate.write_table", "runs.result.write_json"])
def test_a_full_disk_spares_the_earlier_evaluation(cli, trained, monkeypatch, step):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    cli("evaluate", trained, "demo", "--out", "out")
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    monkeypatch.setattr(f"absc.{step}", fail)
    cli("evaluate", trained, "demo", "--split", "validation", "--out", "out", code=1)
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before
