"""Graphs, ensembles, attention and a user's own weighting, in whole jobs."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

import absc
from absc.config.compose import from_mapping
from absc.config.trees import count_learnt
from absc.document import Example
from absc.models.asgcn import Asgcn
from absc.models.base import View
from absc.models.pwcn import Pwcn
from absc.models.sources import Sources
from trees import Ensemble, GivenTrees, Graph, InputError, LeftChain, Tree

SOFT = View(tuple("abcd"), (0, 1), None, Graph([[0, 2, 0, 0], [0, 0, 0.5, 0], [0] * 4, [0] * 4]))
TEXT = ["--text", "The soup was lovely. We left.", "--aspect", "soup"]


def inverse(distances):
    return 1 / distances


def total(distances):
    return distances.sum()


def weighting(function):
    return f"{__name__}.{function.__name__}"


def test_asgcn_takes_the_weights_and_pwcn_the_shortest_paths():
    assert Asgcn().encode(SOFT)["links"].tolist() == (SOFT.tree.weights + np.eye(4)).tolist()
    expected = {
        "linear": [0, 1 - 0.5 / 3, 1 - 2.5 / 3, 0],
        "decay": [0, 1, 0.7**1.5, 0],
        weighting(inverse): [0, 2, 0.4, 0],
    }
    for name, weights in expected.items():
        torch.testing.assert_close(
            Pwcn(weighting=name).encode(SOFT)["weights"], torch.tensor(weights)
        )


def test_a_weighting_of_ones_own_is_imported_only_with_trust(train, cli):
    result = train("trees=position", f"model.weighting={weighting(inverse)}")
    assert result["row"]["model"] == "pwcn+inverse"
    assert result["inputs"]["model"]
    assert "--trust-provider" in cli("predict", "run", *TEXT, code=1).err
    assert json.loads(cli("predict", "run", *TEXT, "--trust-provider").out)["aspect"] == "soup"
    composed = from_mapping("train", {"model.weighting": inverse})
    assert composed.settings["model"]["weighting"] == weighting(inverse)


def test_a_wrong_weighting_is_explained():
    with pytest.raises(InputError, match="linear, decay, or a function"):
        Pwcn.read({"weighting": "steep"})
    with pytest.raises(InputError, match="a finite weight for each distance"):
        Pwcn(weighting=weighting(total)).encode(SOFT)


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ("model=asgcn trees=impact_graph", "impact_graph"),
        ("trees=ensemble trees.sources=[position,random]", "ensemble+position+random"),
        ("trees=attention trees.model={bert} trees.layer=2 trees.head=1", "attention"),
    ],
)
def test_a_run_on_each_new_source_predicts_and_draws(train, cli, bert, settings, name):
    result = train(*settings.format(bert=bert).split())
    assert result["row"]["trees"] == name
    assert 0 < result["details"]["trees"]["neighbour_arcs"] < 1
    assert absc.evaluate("run", "demo").scores == pytest.approx(result["scores"])
    cli("predict", "run", *TEXT, "--draw", "drawn.png")
    assert Path("drawn.png").exists()


def test_an_ensembles_members_follow_the_jobs_settings():
    given = {"trees": "ensemble", "trees.sources": ["random", "eisner"], "seed": 3}
    given |= {"impact.layer": 2, "+trees.eisner.root": "free"}
    members = from_mapping("train", given).settings["trees"]
    assert members["random"]["seed"] == 3
    assert (members["eisner"]["impact"]["layer"], members["eisner"]["root"]) == (2, "free")
    for wrong in (["spacy"], ["spacy", "spacy"], "spacy", ["spacy", "none"]):
        with pytest.raises(InputError, match="must list different sources"):
            from_mapping("train", {"trees": "ensemble", "trees.sources": wrong})


def test_an_ensemble_may_hold_the_corpuss_own_trees():
    example = Example(("a", "b", "c"), (0, 1), tree=Tree([-1, 0, 0]))
    sources = Sources(None, Ensemble(own=GivenTrees(), chain=LeftChain()), graphs=True)
    assert sources.trees_of([example])[0].weights[2].tolist() == [0.5, 0.5, 0]


def test_an_ensemble_hides_no_member_that_learnt_the_text():
    class Learnt(LeftChain):
        def count_learnt(self, texts):
            return len(list(texts))

    assert count_learnt(Ensemble(a=Learnt(), b=Learnt(), c=LeftChain()), iter("xy")) == 2


def test_what_needs_a_real_tree_says_so_before_any_impact(cli, small, bert, write, monkeypatch):
    monkeypatch.setattr("trees.CachedImpact.fill", None)
    treebank = write("t.conllu", "1\tGood\t_\t_\t_\t_\t0\troot\t_\t_\n")
    probe = [
        "probe",
        "data=treebank",
        f"data.path={treebank}",
        f"impact.model={bert}",
        "logger=csv",
    ]
    for job in (
        ["train", *small, "model=rgat"],
        probe,
        ["distill", f"impact.model={bert}", "layers=[1]"],
    ):
        assert "needs a real tree" in cli(*job, "trees=impact_graph", code=1).err
