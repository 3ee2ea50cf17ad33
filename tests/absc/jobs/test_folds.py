"""Cross-validation, from the split to the report."""

import json
import shutil
from pathlib import Path

import pytest
from sklearn.metrics import accuracy_score, f1_score

import absc
from absc.config.data import CorpusConfig
from absc.corpora.corpus import load_corpus


def test_every_sentence_is_tested_once_and_never_learnt_in_that_fold():
    data = CorpusConfig(source="bundled", train="demo/train.csv", test="absent.csv", folds=4)
    folds = [load_corpus(data, fold=fold) for fold in range(4)]
    keys = [[{e.sentence for e in s.examples} for s in (c.train, c.dev, c.test)] for c in folds]
    assert sum(len(corpus.test.examples) for corpus in folds) == 405
    assert max(len(test) for *_, test in keys) - min(len(test) for *_, test in keys) <= 1
    everything = set().union(*(test for *_, test in keys))
    for splits in keys:
        assert sum(map(len, splits)) == len(set().union(*splits)) == len(everything)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("data.folds=3", "needs a fold"),
        ("fold=1", "fold needs data.folds"),
        ("data.folds=3 fold=3", "fold must be a whole number from 0 to 2"),
        ("data.folds=1 fold=0", "data.folds must be at least 2"),
        ("data.folds=900 fold=0", "too few for data.folds=900"),
    ],
)
def test_an_impossible_fold_is_explained(cli, small, settings, message):
    assert message in cli("train", *small, "trees=position", *settings.split(), code=1).err


def test_a_report_and_a_comparison_pool_the_folds_and_pair_them(cli, small):
    sweep = ["data.folds=2", "fold=0,1", "trees=position,random", "trainer.max_epochs=1"]
    assert "data.folds=2" in cli("train", "-m", *small, *sweep).out
    (table,) = absc.report("outputs").tables
    for row in table.rows:
        paths = Path("outputs").glob(f"*-{row.trees}-*/*/result.json")
        parts = [json.loads(path.read_text())["predictions"] for path in paths]
        gold, predicted = ([n for part in parts for n in part[k]] for k in ("gold", "predicted"))
        assert len(gold) == 405
        assert row.means["accuracy"] == pytest.approx(accuracy_score(gold, predicted))
        assert row.means["macro_f1"] == pytest.approx(f1_score(gold, predicted, average="macro"))
        for path in Path("outputs").glob(f"*-{row.trees}-*"):
            shutil.copytree(path, Path(row.trees, path.name))
    gap = absc.compare("position", "random").scores["accuracy"]
    assert gap.examples == 405
    assert gap.difference == table.rows[1].differences["accuracy"]

    shutil.rmtree(next(Path("outputs").glob("*-random-*")))
    report = absc.report("outputs")
    assert [len(table.rows) for table in report.tables] == [1, 1]
    assert "its cross-validation lacks fold" in report.problems[0]
