import errno
import json
import signal
from pathlib import Path

import pytest
import torch
from sklearn.metrics import accuracy_score, f1_score

import absc
from absc import paths
from absc.jobs.train import tree_statistics
from absc.models.base import View
from absc.runs import saved_model
from tests.building import corpus_of
from trees import Tree

DEMO = paths.BUNDLED / "demo"
DEMO_FILES = {"train": DEMO / "train.csv", "test": DEMO / "test.csv"}
CUSTOM = ["data=custom", f"data.train={DEMO / 'train.csv'}", f"data.test={DEMO / 'test.csv'}"]


def weights(folder):
    return torch.load(Path(folder, "weights.pt"), weights_only=True)


def same_weights(first, second):
    return all(map(torch.equal, weights(first).values(), weights(second).values()))


def test_a_result_holds_its_evidence_and_no_text_or_path(train, tmp_path, bert):
    result = train("trainer.max_epochs=10", folder=tmp_path / "run")
    gold, predicted = result["predictions"]["gold"], result["predictions"]["predicted"]
    assert result["scores"] == pytest.approx(
        {
            "accuracy": accuracy_score(gold, predicted),
            "macro_f1": f1_score(gold, predicted, average="macro"),
        }
    )
    learnt = absc.evaluate(tmp_path / "run", DEMO / "train.csv")
    sizes = list(map(sum, learnt.details["confusion"]))
    assert learnt.scores["accuracy"] > max(sizes) / sum(sizes) + 0.05
    assert (result["format"], result["config"]["trees"]["decoder"]) == (2, "eisner")
    assert (
        max(result["predictions"]["sentence"]) == len(set(corpus_of(**DEMO_FILES).test.texts)) - 1
    )
    assert result["versions"]["torch"].startswith(torch.__version__.split("+")[0])
    text = json.dumps(result)
    assert '"/' not in text
    assert "soup" not in text


def test_a_seed_fixes_the_weights_and_not_the_split(train):
    first, _, other = train(folder="a"), train(folder="b"), train("seed=1", folder="c")
    assert same_weights("a", "b")
    assert not same_weights("a", "c")
    assert first["data_hashes"] == other["data_hashes"]


def test_test_labels_steer_only_the_paper_protocol(train, write):
    text = (DEMO / "test.csv").read_text()
    flipped = write("test.csv", text.replace("positive", "neutral").replace("negative", "positive"))
    for protocol in ("heldout", "paper"):
        common = [*CUSTOM, f"protocol={protocol}", "trainer.max_epochs=5", "trees=position"]
        train(*common, folder="honest")
        result = train(*common, f"data.test={flipped}", folder="flipped")
        assert same_weights("honest", "flipped") == (protocol == "heldout")
        assert ("chosen on the test set" in train.out) == (protocol == "paper")
    predictions = result["predictions"]
    best = accuracy_score(predictions["gold"], predictions["predicted_at_best_accuracy"])
    assert result["scores"]["accuracy"] == pytest.approx(best)
    assert best >= accuracy_score(predictions["gold"], predictions["predicted"])


def test_the_kept_weights_are_those_of_the_best_validation_epoch(train):
    result = train(
        *CUSTOM, f"data.dev={DEMO / 'test.csv'}", "trainer.max_epochs=40", "fit.patience=2"
    )
    assert result["scores"] == result["details"]["validation"]
    assert train.err.count("Epoch") == result["details"]["best_epoch"] + 2


@pytest.mark.parametrize("overrides", [["model=lstm"], ["model.proximity=false"]])
def test_models_without_trees_compute_none(train, overrides):
    assert "trees" not in train(*overrides, "impact.layer=99")["names"]


def test_cutting_is_counted(train):
    result = train("trees=random", "max_words=11")
    assert f"{result['details']['examples']['cut']} examples were past max_words=11" in train.err


def test_a_mistyped_label_gets_a_warning(train, write):
    data = write("a.csv", (DEMO / "train.csv").read_text().replace("positive", "positve", 1))
    train("trees=position", "data=custom", f"data.train={data}")
    assert "such as 'positve'" in train.err


def test_a_finished_job_is_skipped_and_a_changed_one_is_not(train, write):
    data = write("data.csv", (DEMO / "train.csv").read_text())
    job = ["data=custom", f"data.train={data}", "trees=position", "trainer.max_epochs=1"]
    first = train(*job)
    assert train(*job, "impact=fast", "trainer.enable_progress_bar=false") == first
    assert "skipped" in train.err
    identities = {first["identity"], train(*job, "model.dropout=0.1")["identity"]}
    data.write_text(data.read_text().replace("superb", "fine"))
    identities.add(train(*job, "model.dropout=0.1")["identity"])
    assert len(identities) == 3
    train(*job, "model.dropout=0.1", "rerun=true")
    assert "Epoch 1" in train.err
    kept = [json.loads(path.read_text()) for path in Path("run/.replaced").glob("*/result.json")]
    assert len(kept) == 3
    assert first in kept


@pytest.mark.parametrize(
    ("number", "protocol"),
    [(signal.SIGTERM, "heldout"), (signal.SIGINT, "heldout"), (signal.SIGTERM, "paper")],
)
def test_an_interrupted_job_continues_to_the_same_weights(
    cli, small, train, interrupt, number, protocol
):
    job = ["trees=position", "trainer.max_epochs=5", f"protocol={protocol}", "seed=1"]
    unbroken = train(*job, folder="unbroken")
    assert unbroken["details"]["best_epoch"] > 2
    interrupt(number, step=15)
    cli("train", *small, *job, "output_dir=run", code=128 + number)
    assert not Path("run/result.json").exists()
    assert "run: unfinished" in cli("report", "run").out
    assert train(*job)["scores"] == unbroken["scores"]
    assert "Epoch 2" not in train.err
    assert same_weights("run", "unbroken")


@pytest.mark.parametrize("change", ["setting", "damage"])
def test_a_wrong_checkpoint_is_not_resumed(cli, small, train, interrupt, change):
    interrupt(signal.SIGTERM, step=8)
    cli("train", *small, "trees=position", "output_dir=run", code=143)
    if change == "damage":
        Path("run/last.ckpt").write_bytes(Path("run/last.ckpt").read_bytes()[:999])
    train("trees=position", *["seed=1"] * (change == "setting"))
    assert "Epoch 1" in train.err


def test_a_full_disk_leaves_no_result(cli, small, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(saved_model, "write_json", fail)
    said = cli("train", *small, "output_dir=run", code=1).err.splitlines()[-1]
    assert "No space left" in said
    assert "run" in said
    assert not Path("run/result.json").exists()
    assert "failed: [Errno 28]" in cli("report", "run").out


def test_files_that_are_not_ours_are_not_overwritten(cli, small, write):
    mine = write("run/weights.pt", "mine")
    assert "not from a run" in cli("train", *small, "output_dir=run", code=1).err
    assert mine.read_text() == "mine"


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("tres=eisner", "Unknown setting tres"),
        ("trees=eisnr", "Unknown choice trees=eisnr. Choose from attention,"),
        ("protocol=best", "Unknown choice protocol=best"),
        ("+colour=red", "Unknown setting colour"),
        ("+model.width=3", "Unknown setting model.width"),
        ("+trainer.epochs=3", "Unknown setting trainer.epochs"),
        ("trainer.devices=2", "one device"),
        ("trainer.max_epochs=0", "at least 1"),
        ("fit.batch_size=big", "fit.batch_size must be a whole number"),
        ("model.dropout=2", "model.dropout must be"),
        ("trees.short_arc_bias=no", "true or false"),
        ("logger=wandb logger.mode=of", "logger.mode must be"),
        ("seed=0,1", "add -m"),
        ("seed=x", "seed must be"),
        ("data.train=/mine.csv", "Use data=custom"),
        ("+trainer.precision=64-true", "trainer.precision must be"),
        ("data=pud", "is a treebank"),
        ("data=custom", "needs a value: data.train"),
        ("data=custom data.train=nowhere.csv", "nowhere.csv does not exist"),
        ("trees=mart", "no parse method"),
        ("-m seed=0,x", "seed must be"),
        ("-m trees=position,eisnr", "Unknown choice trees=eisnr"),
    ],
)
def test_wrong_settings_get_one_line_before_any_work(
    cli, small, tmp_path, monkeypatch, overrides, message
):
    monkeypatch.setenv("ABSC_CACHE_DIR", str(tmp_path / "cache"))
    printed = cli("train", *small, *overrides.split(), code=1)
    assert message in printed.err
    assert len([line for line in printed.err.splitlines() if not line.startswith("Reading ")]) == 1
    assert not (tmp_path / "cache").exists()


def test_tree_statistics():
    views = [View((), (1, 2), None, Tree([-1, 0, 0, 2])), View((), (0, 1), None, Tree([-1]))]
    assert tree_statistics(views) == {"neighbour_arcs": 2 / 3, "aspect_distance": (1 + 2 + 3) / 3}


@pytest.mark.parametrize("name", ["weights.pt", "model.json"])
def test_a_run_with_a_damaged_model_trains_again(train, name):
    job, file = ["trees=position", "trainer.max_epochs=1"], Path("run", name)
    first, whole = train(*job), file.read_bytes()
    half = len(whole) // 2
    for harmed in (whole[:half], whole[:half] + b"\xff\0" + whole[half + 2 :]):
        file.write_bytes(harmed)
        assert name in saved_model.damage(Path("run"))
    file.unlink()
    assert train(*job)["scores"] == first["scores"]
    assert "trains again" in train.err
    assert file.read_bytes() == whole


def test_a_result_alone_is_finished_only_if_no_model_was_asked_for(train):
    job = ["trees=position", "trainer.max_epochs=1"]
    for expected in ("Epoch 1", "Already finished"):
        train(*job, "save_model=false")
        assert expected in train.err
    assert not Path("run/weights.pt").exists()
    train(*job)
    assert Path("run/weights.pt").exists()
