"""Training on several corpora, and on corpora that mark opinions."""

import json
import random
import re
from collections import Counter
from itertools import product

import pytest

import absc
from absc.config.compose import from_mapping
from absc.jobs.runner import create_job
from absc.jobs.train import training_corpora
from absc.models.dataset import TrainingSet
from tests import tiny

ASPECTS = {"soup": "FOOD", "bread": "FOOD", "waiter": "STAFF", "staff": "STAFF"}
OPINIONS = {"lovely": 2, "great": 2, "cold": 0, "rude": 0}


def quads():
    yield from tiny.quad_pairs(ASPECTS, OPINIONS)
    for (words, label), end in product(OPINIONS.items(), product("abcdefgh", repeat=2)):
        yield f"very {words} {' '.join(end)}\t-1,-1 PRICE {label} 1,2"


def aspects_with_articles():
    """It marks no opinion words, and disagrees on where an aspect starts."""
    yield "text,aspect,label"
    for aspect, (words, label), end in product(ASPECTS, OPINIONS.items(), "abcdefgh"):
        yield f"the {aspect} was {words} {end},the {aspect},{'positive' if label else 'negative'}"


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpora")
    (folder / "data").mkdir()
    (folder / "quads.tsv").write_text("\n".join(quads()))
    (folder / "plain.csv").write_text("\n".join(aspects_with_articles()))
    (folder / "data/quads.yaml").write_text(
        f"defaults: [custom, _self_]\ntrain: {folder}/quads.tsv"
    )
    return folder, {
        "data": ["custom", "quads"],
        "data.train": folder / "plain.csv",
        "model": "span",
        "model.encoder": tiny.save_learner(folder / "bert"),
        "model.head_learning_rate": 0.003,
        "fit.learning_rate": 0.003,
        "trainer.max_epochs": 7,
        "fit.patience": 10,
        "logger": "csv",
    }


@pytest.fixture(scope="module")
def run(settings):
    folder, chosen = settings
    return absc.train(chosen | {"output_dir": folder / "run"}, config_dir=folder)


def mixture_of(settings, **changes):
    folder, chosen = settings
    return training_corpora(
        create_job("train", from_mapping("train", chosen | changes, folder), True)
    )


def test_a_run_learns_whole_opinions(run):
    model = absc.load(run.folder)
    found = model.extract("The soup was cold but the staff was great\n\nVery rude a b")
    assert [(o.aspect, o.opinion, o.label, o.category) for o in found] == [
        ("soup", "cold", "negative", "FOOD"),
        ("staff", "great", "positive", "STAFF"),
        (None, "rude", "negative", "PRICE"),
    ]
    given = model.predict("the soup was cold but the staff was great", "staff")
    assert (given.opinion, given.opinion_spans, given.category) == ("great", ((36, 41),), "STAFF")


def test_corpora_that_disagree_keep_their_own_way_of_marking(run):
    model = absc.load(run.folder, scheme="custom")
    assert not model.layers
    (found,) = model.extract("the soup was cold a")
    assert (found.aspect, found.opinion, found.category) == ("the soup", None, None)
    with pytest.raises(absc.InputError, match="custom, quads"):
        absc.load(run.folder, scheme="mams")


def test_each_corpus_has_its_scores_and_its_table(run):
    scores = {name: each["scores"] for name, each in run.corpora.items()}
    assert scores["custom"] == run.scores
    assert "triplet_f1" not in scores["custom"]
    assert min(scores["custom"]["pair_f1"], scores["quads"]["quad_f1"]) > 0.9
    report = absc.report(run.folder)
    assert [table.title.split()[0] for table in report.tables] == ["data=custom", "data=quads"]
    assert "Quad recall, implicit" in str(report)


def test_evaluate_scores_triplets_and_quads(run, settings, cli):
    printed = cli("evaluate", run.folder, settings[0] / "quads.tsv", "--scheme", "quads").out
    assert all(name in printed for name in ("Triplet F1", "Quad F1", "Quad precision, explicit"))


def test_no_training_set_keeps_a_sentence_that_any_corpus_holds_out(settings, write):
    held_out = mixture_of(settings).members[1].corpus.test.texts
    rows = [f"{text.upper()}!,{text.split()[1].upper()},positive" for text in held_out]
    rows = [row for row in rows if row.count(row.split(",")[1]) == 2]
    leaky = write("leaky.csv", "\n".join([*aspects_with_articles(), *rows]))
    whole = mixture_of(settings, **{"data.train": leaky}).whole
    assert whole.removed_sentences > len(rows) / 2
    assert not {d.sentence.rstrip("!") for d in whole.train.documents} & {
        d.sentence.rstrip("!") for d in (*whole.dev.documents, *whole.test.documents)
    }


def test_a_corpus_of_weight_zero_is_only_scored(settings):
    mixture = mixture_of(settings, data_weights=[1, 0])
    assert list(mixture.by_scheme()) == ["custom"]
    assert mixture.whole.train.texts == mixture.members[0].corpus.train.texts
    assert mixture.members[1].corpus.test.examples


def test_corpora_may_share_a_scheme(settings):
    assert list(mixture_of(settings, data_schemes=["one", "one"]).by_scheme()) == ["one"]


def test_a_weight_is_the_number_of_passes_in_an_epoch():
    datasets = [type("Rows", (), {"rows": list(rows), "split": None}) for rows in ("abcd", "wxyz")]
    rows = TrainingSet(datasets, [2, 0.5], lambda split, generator: [])
    first, second = (Counter(rows.epoch(random.Random(seed))) for seed in (0, 1))
    assert sorted(first.values()) == sorted(second.values()) == [1, 1, 2, 2, 2, 2]
    assert (first.total(), first != second) == (rows.size, True)


def test_any_model_trains_on_several_corpora_and_the_command_names_each(train, settings):
    job = ["data=[demo,custom]", f"data.train={settings[0] / 'plain.csv'}", "trees=position"]
    result = train(*job, "data_weights=[1,0.5]")
    assert list(result["corpora"]) == ["demo", "custom"]
    assert "Test, custom: Accuracy" in train.out
    assert re.search(r"Epoch 1: .*\d on demo, .*\d on custom, from epoch 1", train.err)
    assert str(settings[0]) not in json.dumps(result)


def test_a_report_pairs_a_lone_corpus_with_a_mixture_that_has_more_labels(train, settings):
    job = [f"data.train={settings[0] / 'plain.csv'}", "trees=position"]
    train("data=custom", *job, folder="runs/alone")
    train("data=[demo,custom]", *job, folder="runs/mixed")
    (table,) = (t for t in absc.report("runs").tables if t.heading["data"] == "custom")
    assert [row.label for row in table.rows] == ["position", "position trained_on=demo+custom"]
    assert "accuracy" in table.rows[1].differences


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ("data=[demo,demo]", "lists demo twice"),
        ("data=[demo,custom]", "needs a value: data.train"),
        ("data=[demo,nothing]", "Unknown choice data=nothing"),
        ("data=[demo,pud]", "is a treebank"),
        ("data=[demo,mams] data_weights=[1]", "one value for each corpus, and data has 2"),
        ("data=[demo,mams] data_weights=[0,1]", "weight above 0"),
    ],
)
def test_a_wrong_list_of_corpora_is_refused(cli, overrides, cause):
    assert cause in cli("train", *overrides.split(), code=1).err


def test_a_papers_table_keeps_a_mixture_apart_from_a_lone_corpus(train, cli, settings):
    job = [f"data.train={settings[0] / 'plain.csv'}", "trees=position", "trainer.max_epochs=1"]
    train("data=custom", *job, folder="runs/lone")
    train("data=[custom,demo]", *job, folder="runs/both")
    printed = cli("report", "runs", "--rows", "model", "--columns", "data").out.splitlines()
    lacks_demo = {line.split("  ")[0]: "missing" in line for line in printed[3:5]}
    assert lacks_demo == {"pwcn": True, "pwcn trained_on=custom+demo": False}
