import runpy
from pathlib import Path

import absc
from absc.metrics import best_head
from tests import ROOT
from trees import RandomTrees
from trees.io.conll import write_conllu

SENTENCES = [text.split() for text in ("the soup was very cold today", "we liked the fish pie")]


def test_every_head_is_scored_as_it_is_alone_and_a_report_draws_them(cli, bert):
    write_conllu(Path("t.conllu"), zip(SENTENCES, RandomTrees().parse(SENTENCES), strict=True))
    common = {"data": "treebank", "data.path": "t.conllu", "trees": "attention", "logger": "csv"}

    def probe(**settings):
        return absc.probe(common | {"trees.model": bert} | settings)

    sweep = probe(layers="all")
    by_layer, by_head = sweep.details["by_layer"], sweep.details["by_head"]
    assert {layer: list(heads) for layer, heads in by_head.items()} == dict.fromkeys(
        "123", ["1", "2"]
    )
    layer, head = best_head(by_head)
    best = probe(**{"trees.layer": layer, "trees.head": head}).scores
    assert best == by_head[str(layer)][str(head)]
    assert best["uuas"] == max(s["uuas"] for heads in by_head.values() for s in heads.values())
    assert probe(**{"trees.layer": 2}).scores == by_layer["2"]

    printed = cli("report", "outputs", "--plot", "heads.svg").out
    chosen = runpy.run_path(str(ROOT / "scripts/study_choices.py"))["head"](sweep.folder)
    assert f"the best head is {chosen}" in printed
    assert "is the best of these heads, so its scores are optimistic" in printed
    assert all(title in Path("heads.svg").read_text() for title in ("by layer", "by head"))
