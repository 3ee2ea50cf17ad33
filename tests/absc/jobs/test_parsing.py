"""Which texts are parsed sentence by sentence, and which files a job may copy or replace."""

import json
import shutil
from pathlib import Path

import pytest

import absc
import trees
from absc import paths
from tests import STORED
from trees.impact.cache import CachedImpact

ROWS = [f"The tea {n} was hot. We left soon.,tea,{'good' if n % 2 else 'bad'}" for n in range(20)]
REVIEW = "The soup was cold. " + "We had a tea. " * 9


@pytest.fixture
def reviews(write):
    path = write("reviews.csv", "\n".join(["text,aspect,label", *ROWS]))
    return ["data=custom", f"data.train={path}"]


@pytest.fixture
def lengths(monkeypatch):
    """The length in words of everything that impact trees are asked to parse."""
    seen, parse = [], trees.InducedTrees.parse

    def recording(self, sentences):
        seen.extend(map(len, sentences))
        return parse(self, sentences)

    monkeypatch.setattr(trees.InducedTrees, "parse", recording)
    return seen


def test_a_users_text_is_parsed_by_sentence_unless_they_refuse(train, reviews, lengths):
    split = train(*reviews, "trainer.max_epochs=1")
    absc.load("run").predict(REVIEW, "soup")
    assert max(lengths) == 6
    whole = train(*reviews, "trainer.max_epochs=1", "by_sentence=false")
    assert max(lengths) == 10
    assert "sentences" in split["inputs"].keys() - whole["inputs"].keys()


def test_induce_caches_the_sentences_that_training_asks_for(cli, bert, reviews, monkeypatch):
    seen, align = [], CachedImpact.align

    def recording(self, texts):
        seen.extend(map(len, texts))
        return align(self, texts)

    monkeypatch.setattr(CachedImpact, "align", recording)
    cli("induce", f"impact.model={bert}", *reviews)
    assert set(seen) == {4, 6}


def test_a_named_corpus_stays_whole_and_a_users_review_does_not(
    train, reviews, lengths, monkeypatch, tmp_path
):
    monkeypatch.setattr(paths, "BUNDLED", tmp_path)
    result = train("data.train=reviews.csv", "data.test=null", "trainer.max_epochs=1")
    model = absc.load("run")
    list(model.predict_file("reviews.csv"))
    assert set(lengths) == {10}
    assert "sentences" not in result["inputs"]
    lengths.clear()
    model.predict(REVIEW, "soup")
    assert set(lengths) == {5}


def test_an_earlier_run_splits_only_a_review_that_needs_truncation(lengths):
    model = absc.load(STORED.with_name("v1-bf773a9") / "runs/pwcn")
    model.predict("The soup was good. " + "The tea was hot. " * 3, "soup")
    assert set(lengths) == {20}
    lengths.clear()
    model.predict("The soup was good. " + "The tea was hot. " * 30, "soup")
    assert set(lengths) == {5}


def test_a_run_holds_no_corpus_text_and_then_takes_trees(train, cli, bert, reviews):
    encoder = shutil.copytree(bert, "encoder")
    shutil.copy("reviews.csv", "encoder/notes.txt")
    cli("induce", f"impact.model={bert}", *reviews, "trees=random", "save_trees=parsed.txt")
    train(*reviews, "trees=conllu", "trees.path=parsed.txt", f"vectors.model={encoder}")
    for path in filter(Path.is_file, Path("run").rglob("*")):
        assert b"left soon" not in path.read_bytes()
        assert b"\tsoon\t" not in path.read_bytes()
    assert "--trees" in cli("predict", "run", "reviews.csv", code=1).err
    assert absc.evaluate("run", "reviews.csv", trees="parsed.txt").details["examples"] == 20


def test_a_run_records_its_languages(trained):
    assert json.loads(Path(trained, "model.json").read_text())["languages"] == ["en"]


def test_saved_trees_replace_only_earlier_output(cli, bert, reviews, write):
    job = ["induce", f"impact.model={bert}", *reviews, "trees=position"]
    before, mine = Path("reviews.csv").read_bytes(), write("mine.conllu", "mine")
    assert "the input" in cli(*job, "save_trees=reviews.csv", "overwrite=true", code=1).err
    assert "overwrite=true" in cli(*job, "save_trees=mine.conllu", code=1).err
    assert (Path("reviews.csv").read_bytes(), mine.read_text()) == (before, "mine")
    cli(*job, "save_trees=mine.conllu", "overwrite=true")
    cli(*job, "save_trees=mine.conllu")
    assert "\ttea\t" in mine.read_text()


def test_an_evaluation_replaces_a_users_file_only_with_overwrite(write, tmp_path):
    mine, test = write("out/wrong.csv", "mine"), paths.BUNDLED / "demo/test.csv"
    with pytest.raises(absc.InputError, match="--overwrite"):
        absc.evaluate(STORED / "run", test, out=mine.parent)
    absc.evaluate(STORED / "run", test, out=mine.parent, overwrite=True)
    assert "probability" in mine.read_text()
