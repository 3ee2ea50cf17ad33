"""What a job trains on, and what it says of sentences that its splits share."""

import json
from pathlib import Path

import pytest

import absc
from absc import paths
from absc.config.compose import from_mapping
from absc.data.overlap import SentenceHashes
from absc.evaluation.labelled import Source
from absc.jobs.runner import create_job
from absc.jobs.train import training_corpora
from absc.runs.result import Result
from tests import STORED
from tests.building import corpus_of

QUICK = ["trees=position", "trainer.max_epochs=1"]


@pytest.fixture
def corpus(write):
    def write_corpus(name, numbers, text="Tea {} was hot."):
        labels = ("neutral", "positive")
        rows = (f'"{text.format(n)}",{text[:3]},{labels[n % 2]}\n' for n in numbers)
        return write(f"{name}.csv", "text,aspect,label\n" + "".join(rows))

    return write_corpus


def files(**splits):
    return ["data=custom", *(f"data.{split}={path}" for split, path in splits.items())]


def test_texts_overlap_if_they_are_the_same_or_one_is_a_sentence_of_the_other():
    known = SentenceHashes.of(["The soup (hot) wasn't bad!", "We sat down. Thank you."])
    assert known.overlaps("the soup -LRB- hot -RRB- was n't bad .")
    assert known.overlaps("We sat down")
    assert known.overlaps("We came late. The soup, hot, wasn't bad.")
    assert not known.overlaps("We left early. Thank you.")
    assert not known.overlaps("The soup was bad!")


def test_shared_sentences_leave_training_and_what_remains_is_a_caveat(train, cli, corpus):
    scored = corpus("scored", range(16, 24), "TEA  {} was, hot!")
    result = train(*QUICK, *files(train=corpus("train", range(20)), dev=scored, test=scored))
    assert result["details"]["examples"]["train"] == 16
    assert result["details"]["overlap"] == {
        "removed_sentences": 4,
        "removed_examples": 4,
        "test_in_train": 0,
        "dev_in_train": 0,
        "test_in_dev": 8,
    }
    (caveat,) = result["caveats"]
    assert caveat == "the validation set also holds 8 of the test sentences"
    assert caveat[1:] in Path("run/README.md").read_text()
    assert caveat[1:] in " ".join(cli("report", "run").out.split())

    Path("train.csv").unlink()
    seen = absc.evaluate("run", corpus("seen", [0, 1, 2, 30], "tea {} was hot")).caveats
    assert "trained on examples that it is scored on here (shared sentences: 3)" in seen[-1]
    assert "also holds" not in str(absc.evaluate("run", corpus("new", [30, 31])).caveats)
    assert "was hot" not in Path("run/model.json").read_text()


def test_a_test_set_that_is_the_training_set_is_an_error(cli, small, corpus):
    path = corpus("train", range(20))
    for job in (files(train=path, test=path), ["data.test=demo/train.csv"]):
        assert "nothing is left to train on" in cli("train", *small, *job, code=1).err


def test_a_run_that_stored_no_sentences_says_that_overlap_is_unknown():
    caveats = absc.evaluate(STORED / "run", paths.BUNDLED / "demo/train.csv").caveats
    assert "the run is too old to show whether it learnt from this text" in caveats


@pytest.mark.real
@pytest.mark.parametrize("more", [{"data": "restaurant"}, {"data.test": "mams/val.xml"}])
def test_a_named_corpus_keeps_its_published_split(corpora, more):
    job = create_job("train", from_mapping("train", {"data": "mams"} | more), True)
    assert training_corpora(job).whole == corpus_of(**job.config.data.model_dump())


@pytest.mark.parametrize("listed", [[], ["mams"]])
@pytest.mark.parametrize("name", ["restaurant", "laptop"])
def test_the_span_model_reads_the_xml(listed, name):
    short, xml = ({"data": [*listed, n] if listed else n} for n in (name, f"{name}_xml"))
    span = {"model": "span"}
    jobs = [create_job("train", from_mapping("train", span | data), True) for data in (short, xml)]
    assert jobs[0].composed == jobs[1].composed
    assert ".seg" in json.dumps(from_mapping("train", short).settings)


@pytest.mark.real
def test_a_span_run_is_evaluated_on_the_xml(corpora):
    run = Result.model_construct(
        config=from_mapping("train", {"model": "span", "data": "restaurant_xml"}).settings,
        scores={"span_f1": 0.9},
        names={"data": "restaurant_xml"},
    )
    assert len(Source("restaurant", None, None).for_run(run).documents) == 800
