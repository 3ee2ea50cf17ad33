"""The two promises: programs written against a release, and what it stored, keep working."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import absc
import trees
from absc.vectors.embeddings import BertFeatures
from tests import STORED

EXPECTED = json.loads((STORED / "workspace" / "expected.json").read_text())
WORDS = ["The", "soup", "was", "cold", "."]


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    shutil.copytree(STORED / "workspace", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("ABSC_CACHE_DIR", str(tmp_path / "cache"))


def probabilities(run):
    model = absc.load(run, trust_provider=True)
    return model.predict(EXPECTED["text"], EXPECTED["aspect"]).probabilities


@pytest.mark.parametrize("run", EXPECTED["probabilities"])
def test_a_stored_run_predicts_what_it_did(workspace, run):
    assert probabilities(run) == pytest.approx(EXPECTED["probabilities"][run], abs=1e-4)


@pytest.mark.parametrize("name", EXPECTED["sweeps"])
def test_a_stored_sweep_is_finished(workspace, cli, name):
    before = {path: path.read_bytes() for path in Path("runs", name).rglob("result.json")}
    printed = cli(*EXPECTED["sweeps"][name].split())
    assert printed.err.count("Already finished") == len(before) > 0
    assert {path: path.read_bytes() for path in Path("runs", name).rglob("result.json")} == before
    assert "Failed" not in printed.out


def test_a_stored_unfinished_job_continues_to_the_unbroken_result(workspace, cli):
    printed = cli(*EXPECTED["unfinished"]["command"].split())
    assert "Epoch 2" not in printed.err
    assert json.loads(Path("unfinished/result.json").read_text())["details"]["best_epoch"] > 2
    expected = EXPECTED["unfinished"]["probabilities"]
    assert probabilities("unfinished") == pytest.approx(expected, abs=1e-3)


def test_stored_features_are_still_found(workspace, cli, monkeypatch):
    monkeypatch.setattr(BertFeatures, "embed", None)
    assert "Epoch 1" in cli(*EXPECTED["sweeps"]["features"].split(), "rerun=true").err


@pytest.mark.parametrize("kind", ["cache", "pack"])
def test_stored_matrices_are_still_found(kind, tmp_path):
    masking = trees.PerturbedMasking(STORED / "workspace/bert")
    if kind == "cache":
        words = json.loads((STORED / "prediction.json").read_text())["words"]
        impact = trees.CachedImpact(
            masking, shutil.copytree(STORED / "cache/impact", tmp_path / "c")
        )
    else:
        words, impact = WORDS, trees.CachedImpact(masking, tmp_path, STORED / "workspace/packs")
    expected = masking.impact(words)
    masking.encoder = None  # Nothing can be computed now.
    np.testing.assert_allclose(impact.matrices([words])[0], expected, atol=1e-4)


def test_a_program_that_uses_every_released_model_name(workspace):
    expected = json.loads((STORED / "prediction.json").read_text())
    model = absc.load(STORED / "run", device="cpu", trees=None, trust_provider=False)
    assert model.labels == ["negative", "neutral", "positive"]
    found = model.predict(" ".join(expected["words"]), expected["aspect"], start=None, ordinal=0)
    assert found.probabilities == pytest.approx(expected["probabilities"], abs=1e-4)
    assert found.label == max(found.probabilities, key=found.probabilities.get)
    assert " ".join(found.words[slice(*found.span)]) == found.aspect == expected["aspect"]
    assert len(found.tree) == len(found.weights) == len(found.words)
    rows = model.predict_file("reviews.csv", skip_invalid=True)
    assert [row.line for row in rows] == list(range(2, 42))

    given = absc.load(STORED / "run", trees="words.conllu").predict(" ".join(WORDS), "soup")
    assert given.tree == trees.Tree([1, 3, 3, -1, 3])
    assert absc.InputError is trees.InputError
    with pytest.raises(ValueError, match="not a whole word"):
        model.predict("Good fish", "soup")


def test_a_program_that_uses_every_released_tree_name(workspace, english):
    tree = trees.Tree(heads=[1, -1, 1])
    assert (tree.heads, tree.root, tree.arcs, len(tree)) == ((1, -1, 1), 1, [(0, 1), (2, 1)], 3)
    assert tree.distances(span=(0, 1)) == [0, 1, 2]

    options = {"layer": -1, "metric": "dist", "refine": 1, "random_weights": False, "seed": 0}
    masking = trees.PerturbedMasking("bert", "fast", **options, device="cpu", memory_mb=8)
    assert masking.span_impact(spans=["the soup", "was cold"]).shape == (2, 2)
    impact = trees.CachedImpact(masking=masking, folder="mine")
    np.testing.assert_array_equal(impact.matrices([WORDS])[0], masking.impact(words=WORDS))
    for provider in (
        trees.InducedTrees(impact=impact, decoder="cle", root="free", short_arc_bias=False),
        trees.SpacyTrees(pipeline=english),
        trees.ConlluTrees(path="words.conllu"),
        trees.LeftChain(),
        trees.RightChain(),
        trees.RandomTrees(seed=1),
    ):
        assert isinstance(provider, trees.TreeProvider)
        assert [len(tree) for tree in provider.parse(sentences=[WORDS])] == [5]
    mart = trees.Mart(impact=impact, rule="as_printed", right_bias=False)
    for source in (mart, trees.LeftBranching(), trees.RightBranching()):
        (spans,) = source.bracket(sentences=[WORDS])
        assert len(spans) == 4
        assert (0, 5) in spans


def test_the_released_options_of_each_command(workspace, cli):
    run = "runs/pwcn/" + min(path.name for path in Path("runs/pwcn").glob("*eisner*")) + "/seed-0"
    text = ["--text", "fish or fish", "--aspect", "fish", "--ordinal", 1, "--device", "cpu"]
    row = json.loads(cli("predict", run, *text, "--draw", "a.svg", "--trust-provider").out)
    assert row.keys() >= {"aspect", "label", "probabilities", "words", "span", "line"}
    cli("predict", run, "reviews.csv", "--skip-invalid", "--out", "out.csv")
    header = Path("out.csv").read_text("utf-8-sig").splitlines()[0].split(",")
    assert set(header) >= {"line", "text", "aspect", "label", "p(negative)", "p(positive)"}
    cli("inspect", "reviews.csv", "--labels", "neutral=null", "--skip-invalid")
    shown = "--model bert --method fast --metric prob --layer 3 --decoder cle --root free"
    cli("show", "good fish", *shown.split(), "--device", "cpu", "--out", "map.pdf")
    cli("induce", "impact.model=bert", "data=custom", "data.train=reviews.csv", "layers=all")
    options = ["--baseline", "eisner", "--format", "csv", "--plot", "a.png", "--out", "tables"]
    assert cli("report", "runs/pwcn", *options).out.startswith("table,system,n,score,mean,std,")
