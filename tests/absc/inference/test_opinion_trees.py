"""`trees=opinions`, from a small run that has learnt which word is each aspect's opinion."""

import shutil
from itertools import product
from pathlib import Path

import pytest

import absc
from absc.inference.predictor import Predictor
from absc.runs.opinion_trees import OpinionTrees
from absc.testing import ProviderContract
from tests import tiny
from trees import InputError

ASPECTS = ("soup", "bread", "waiter", "staff")
LABELS = {"lovely": "POS", "great": "POS", "cold": "NEG", "rude": "NEG"}
TRIPLETS = [
    f"the {first} was {one} but the {second} was {two}####"
    f"[([1], [3], '{LABELS[one]}'), ([6], [8], '{LABELS[two]}')]"
    for (first, one), (second, two) in product(product(ASPECTS, LABELS), repeat=2)
]
TEXT = "the soup was cold but the staff was great"


def linked(tree):
    return [word for word, label in enumerate(tree.labels) if label == "opinion"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """It holds the `run`, the triplets that it has `seen`, and others that are `unseen`."""
    folder = tmp_path_factory.mktemp("opinions")
    (folder / "seen.txt").write_text("\n".join(line for n, line in enumerate(TRIPLETS) if n % 7))
    (folder / "unseen.txt").write_text("\n".join(TRIPLETS[::7]))
    settings = {"data": "custom", "data.train": folder / "seen.txt", "logger": "csv"}
    settings |= {"model": "span", "model.encoder": tiny.save_learner(folder / "bert")}
    settings |= {"fit.learning_rate": 0.003, "model.head_learning_rate": 0.003}
    absc.train(settings | {"trainer.max_epochs": 10, "output_dir": folder / "run"})
    return folder


class TestContract(ProviderContract):
    @pytest.fixture
    def provider(self, folder):
        return OpinionTrees(folder / "run")


def test_each_aspect_is_linked_to_its_own_opinion_and_the_cache_keeps_them_apart(
    folder, tmp_path, monkeypatch
):
    def parse(*aspects):
        source = OpinionTrees(folder / "run", cache=tmp_path)
        return list(map(linked, source.parse_around([TEXT.split()] * len(aspects), aspects)))

    assert parse((1, 2), (6, 7)) == [[3], [8]]
    monkeypatch.delattr(Predictor, "_predict")
    assert parse((6, 7), (1, 2)) == [[8], [3]]


def test_a_saved_run_holds_the_opinion_model_and_refuses_what_that_learnt(
    folder, train, cli, caplog
):
    shutil.copytree(folder / "run", "finder")
    train("data=custom", f"data.train={folder}/unseen.txt", "trees=opinions", "trees.run=finder")
    shutil.rmtree("finder")
    shutil.move("run", "moved")
    assert linked(absc.load("moved").predict(TEXT, "staff").tree) == [8]
    assert "has changed" not in caplog.text
    assert absc.evaluate("moved", folder / "unseen.txt").scores
    assert "give their labels away" in cli("evaluate", "moved", folder / "seen.txt", code=1).err


def test_training_and_probing_refuse_test_sentences_that_the_model_learnt(folder, cli, small):
    source = ["trees=opinions", f"trees.run={folder}/run"]
    data = ["data=custom", f"data.train={folder}/unseen.txt", f"data.test={folder}/seen.txt"]
    assert "give their labels away" in cli("train", *small, *data, *source, code=1).err
    probe = ["probe", "logger=csv", "data=opinions", *source]
    assert "give their labels away" in cli(*probe, f"data.path={folder}/seen.txt", code=1).err


def test_a_run_that_finds_no_opinions_is_refused(trained):
    with pytest.raises(InputError, match="finds no opinion words"):
        OpinionTrees(trained)


def test_show_draws_the_tree_of_the_given_aspect(folder, cli):
    def show(*options, code=0):
        source = f"opinions trees.run={folder}/run"
        printed = cli("show", TEXT, "--trees", source, "--out", "a.svg", *options, code=code)
        return printed.err if code else Path("a.svg").read_text()

    bold = "font-weight: 700"
    for aspect in ("soup", "staff"):
        (root,) = (line for line in show("--aspect", aspect).splitlines() if bold in line)
        assert f">{aspect}<" in root
    assert "give --aspect" in show(code=1)
    assert (
        "--aspect goes with"
        in cli("show", TEXT, "--trees", "position", "--aspect", "soup", code=1).err
    )
