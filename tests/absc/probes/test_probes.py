import json
from pathlib import Path

import pytest

from absc.metrics import ratios
from absc.probes import constituency, paper
from absc.probes.base import GoldTree, by_arc_length
from absc.probes.dependency import agreement, by_relation
from tests.building import treebank_of
from trees import InputError, PerturbedMasking
from trees.io.conll import read_conllu


def conllu(*sentences):
    """Each sentence is "word/head ..."; a word of no letters is punctuation."""
    blocks = []
    for sentence in sentences:
        rows = [token.rsplit("/", 1) for token in sentence.split(" ")]
        blocks += [
            f"{n}\t{word}\t_\t{'X' if word[0].isalpha() else 'PUNCT'}\t_\t_\t{head}\tdep\t_\t_"
            for n, (word, head) in enumerate(rows, start=1)
        ] + [""]
    return "\n".join(blocks)


def scidtb(*parents):
    nodes = [
        {"id": n, "parent": p, "text": f"unit {n} . <S> "} for n, p in enumerate([-1, *parents])
    ]
    return "\ufeff" + json.dumps({"root": nodes})


TREEBANK = conllu("the/2 soup/3 was/0 cold/3 ./3", "wow/0")
PENN = """( (S (NP-SBJ-1 (DT The) (NN Soup)) (VP (VBD cost)
    (NP=2 ($ $) (CD 3.50) (NNS 12ths) (-NONE- *U*)) (SBAR (-NONE- 0) (S (-NONE- *T*-1)))) (. .)) )
((X (. !)))
"""


@pytest.fixture
def probe(cli, bert):
    def run(*overrides):
        common = ["probe", f"impact.model={bert}", "logger=csv", "output_dir=probe"]
        run.printed = cli(*common, *overrides)
        return json.loads(Path("probe/result.json").read_text())

    return run


def test_attachment_scores_by_hand():
    gold = GoldTree(tuple("abcd."), (1, 2, -1, 2, 2), (False,) * 4 + (True,))
    # A grandparent, a child, the root, the artificial root as grandparent, and a miss.
    predicted = [[2, 0, -1, -1, 3]]
    for punctuation, expected in [(True, [0.2, 0.4, 0.8]), (False, [0.25, 0.5, 1])]:
        scores = ratios(agreement([gold], predicted, punctuation))
        assert [scores[name] for name in ("uas", "uuas", "ned")] == expected
    assert by_arc_length([gold], [[1, 0, -1, 2, 3]]) == {
        "1": {"rate": 2 / 3, "of": 3},
        "2": {"rate": 0, "of": 1},
    }


def test_edges_ignore_direction_and_punctuation_and_a_chain_finds_no_far_one():
    relations = ("nmod:poss", "nmod", "obj", "root", "punct")
    gold = GoldTree(tuple("abcd."), (2, 2, 3, -1, 3), (False,) * 4 + (True,), relations)
    backwards, chain = [-1, 0, 0, 2, 0], [1, 2, 3, 4, -1]
    counts = agreement([gold, gold], [backwards, chain], punctuation=True)
    assert counts["edges"] == {"hits": [2, 2], "of": [3, 3]}
    assert counts["far_edges"] == {"hits": [1, 0], "of": [1, 1]}
    assert counts["chain_share"] == {"hits": [2, 4], "of": [4, 4]}
    assert by_relation([gold], [chain], punctuation=False) == {
        "nmod": {"rate": 0.5, "of": 2},
        "obj": {"rate": 1, "of": 1},
        "root": {"rate": 0, "of": 1},
    }


def test_a_result_has_the_counts_behind_each_score_that_has_cases(probe, write):
    result = probe("data=treebank", f"data.path={write('t', TREEBANK)}", "trees=right_chain")
    counts = result["predictions"]["counts"]
    assert counts["uas"] == {"hits": [2, 1], "of": [5, 1]}
    assert list(counts) == list(result["scores"]) == ["uas", "uuas", "ned", "edges", "chain_share"]


def test_a_source_with_a_control_is_never_scored_without_it(probe, write):
    data = ["data=treebank", f"data.path={write('t', TREEBANK)}"]
    alone, both = probe(*data, "trees=content_control"), probe(*data, "trees=content")
    assert "control" not in alone["details"]
    assert both["details"]["control"] == {"trees": "content_control", "scores": alone["scores"]}
    assert both["predictions"]["control_counts"] == alone["predictions"]["counts"]
    assert "Control: UAS" in probe.printed.out


def test_opinions_by_hand(probe, write):
    lines = [
        "soup was a b cold c d####[([0], [4], 'NEG'), ([0], [1, 2], 'NEG')]",
        "a hot soup b####[([2], [1], 'POS')]",
        "good soup####[([1], [0], 'POS')]",
        "nothing here####[]",
    ]
    result = probe(
        "data=opinions", f"data.path={write('t.txt', chr(10).join(lines))}", "trees=position"
    )
    # "cold" beats two words of five, "was a" beats all, and "hot" beats one and ties with one.
    assert result["predictions"]["counts"] == {
        "nearer": {"hits": [0.4 + 1, 0.75, 0], "of": [2, 1, 0]},
        "nearer_far": {"hits": [0.4, 0, 0], "of": [1, 0, 0]},
    }
    assert result["details"] == {"items": 3, "pairs": 3, "far_pairs": 1, "mean_distance": 2}


def test_only_the_paper_protocol_uses_the_gold_root(probe, write):
    data = ["data=treebank", f"data.path={write('t', TREEBANK)}", "trees=right_chain"]
    assert probe(*data)["scores"]["uas"] == 3 / 6
    assert "gold root" not in probe.printed.out
    result = probe(*data, "protocol=paper", "save_trees=out.conllu")
    assert (result["scores"]["uas"], result["details"]["as_real_tree"]["uas"]) == (4 / 6, 5 / 6)
    assert "gold root" in probe.printed.out
    assert read_conllu("out.conllu")[0].tree.heads == (1, 2, -1, 4, 2)


def test_other_parsers_are_rehung_from_the_gold_root():
    assert paper._turn_path([1, 2, -1, 2], 0) == [-1, 0, 1, 2]


def test_a_layer_sweep_takes_one_set_of_passes(probe, write, monkeypatch, tmp_path):
    data = ["data=treebank", f"data.path={write('t', TREEBANK)}"]
    apart = {str(n): probe(*data, f"impact.layer={n}")["scores"] for n in (1, 2, 3)}
    calls, measure = [], PerturbedMasking.measure_group
    monkeypatch.setenv("ABSC_CACHE_DIR", str(tmp_path / "empty"))
    monkeypatch.setattr(
        PerturbedMasking, "measure_group", lambda *a: calls.append(a) or measure(*a)
    )
    assert probe(*data, "layers=all")["details"]["by_layer"] == apart
    assert len(calls) == 2


def test_conllu_as_treebanks_write_it(write):
    text = conllu("a/3 b/4 c/0 d/3", "!/0").replace("\tb\t", "\tNew  York\t")
    text = (
        "# text = a\n1-2\tab"
        + "\t_" * 8
        + "\n"
        + text.replace("\n3\t", "\n2.1\tx" + "\t_" * 8 + "\n3\t")
    )
    first, second = read_conllu(write("t", "\ufeff\n" + text.replace("\n", "\r\n").rstrip()))
    assert (first.words, first.tree.heads) == (("a", "New  York", "c", "d"), (2, 3, -1, 2))
    assert second.is_punctuation == (True,)


def test_wsj10_u_drops_punctuation_and_reattaches(write):
    long = "w/0 " + "w/1 " * 10 + "./1"
    file = write(
        "t", conllu("a/2 ,/3 b/0 ./3", "a/2 :/0 b/2", "./0", long, long.replace("w/1 ", "", 1))
    )
    items = treebank_of(format="wsj10_u", path=file).items
    assert [item.heads for item in items] == [(1, -1), (-1, 0), (-1, *[0] * 9)]


def test_penn_trees_keep_only_normalised_words(write):
    (tree,) = constituency.read_brackets(write("t.mrg", PENN))
    assert tree.words == ("the", "soup", "cost", "19", "Nths")
    assert set(tree.constituents) == {("NP", (0, 2)), ("NP", (3, 5)), ("VP", (2, 5)), ("S", (0, 5))}


def test_constituency_on_folders_of_the_licensed_shape(probe, write):
    write("wsj/23/WSJ_2301.MRG", PENN)
    write("wsj/02/wsj_0201.mrg", "( (S (NN a) (NN b)) )\n( (S " + "(NN a) " * 11 + "))")
    result = probe("data=ptb23", "data.path=wsj", "trees=right_branching", "save_trees=out")
    assert result["scores"] == {"f1": 2 / 3}
    assert result["details"]["recall_by_tag"] == {
        "NP": {"rate": 0.5, "of": 2},
        "VP": {"rate": 1, "of": 1},
    }
    assert Path("out").read_text() == "(X (X the) (X (X soup) (X (X cost) (X (X 19) (X Nths)))))\n"
    result = probe("data=wsj10", "data.path=wsj", "trees=left_branching")
    assert result["scores"]["f1"] == pytest.approx((1 + 1 / 3) / 2)
    assert "published set has 7422" in probe.printed.err
    assert probe("data=wsj10", "data.path=wsj", "trees=mart")["details"]["items"] == 2


def test_discourse_keeps_odd_documents_in_the_denominator(probe, write):
    write("docs/a.dep", scidtb(0, 1, 0, 3))
    write("docs/b.dep", scidtb(0, -1, 2))
    data = ["data=scidtb", "data.path=docs"]
    assert probe(*data, "trees=left_chain")["scores"] == {"uas": 5 / 7}
    assert "a.dep has 2 roots" in probe.printed.err
    assert "b.dep has a unit with no parent" in probe.printed.err
    assert probe(*data, "trees=left_chain", "protocol=paper")["scores"] == {"uas": 1 / 7}
    trees = probe(*data, "trees=cle", "save_trees=out")["config"]["trees"]
    assert (trees["root"], trees["short_arc_bias"]) == ("free", False)
    assert read_conllu("out")[1].words == ("unit 1 .", "unit 2 .", "unit 3 .")


@pytest.mark.parametrize(
    ("settings", "name", "content", "message"),
    [
        ({"format": "conllu"}, "t", "", "holds no sentence"),
        ({"format": "conllu"}, "t", "a\tNN\t0\n", "line 1: .*not UD"),
        ({"format": "conllu"}, "t", conllu("a/0 b/3 c/2"), "line 1: .*cycle"),
        ({"format": "conllu"}, "t", conllu("a/0 b/0"), "2 roots"),
        ({"format": "conllu"}, "t", conllu("a/0 b/_"), "line 2: the head"),
        ({"format": "conllu"}, "t", conllu("a/0") * 2, "line 2: expected word id 2"),
        ({"format": "penn"}, "d/t.txt", PENN, "no .mrg file"),
        ({"format": "penn"}, "d/t.mrg", "( (S (NN a) )", "line 1: .*never closed"),
        ({"format": "penn"}, "d/t.mrg", "( (S (NN a) )\n( (NN b) ))", "line 2: .*unbalanced"),
        ({"format": "penn"}, "d/t.mrg", "((NN a)))", "unbalanced"),
        ({"format": "penn", "section": 23}, "d/wsj_0023.mrg", PENN, "no section 23"),
        ({"format": "penn", "longest": 2}, "d/t.mrg", PENN, "no sentence of at most 2"),
        ({"format": "aste"}, "t", "the $T$ .\nsoup\n1\n", "names no opinion words"),
        ({"format": "aste"}, "t", "a b####[([0], [2], 'POS')]", "line 1: .*not among"),
        ({"format": "scidtb"}, "d/t.txt", "", "no .dep file"),
        ({"format": "scidtb"}, "d/t.dep", "{\n]", "line 2: .*JSON"),
        ({"format": "scidtb"}, "d/t.dep", "[]", "not a SciDTB document"),
        ({"format": "scidtb"}, "d/t.dep", scidtb(0, 9), "each parent must be an id"),
    ],
)
def test_bad_treebanks(write, tmp_path, settings, name, content, message):
    write(name, content)
    with pytest.raises(InputError, match=message):
        treebank_of(path=tmp_path / Path(name).parts[0], **settings)


def test_probes_say_what_they_need(cli, write):
    assert "LDC99T42" in cli("probe", "data=ptb23", "trees=mart", code=1).err
    penn_data = ["data=wsj10", f"data.path={write('t.mrg', PENN)}"]
    assert "trees=mart" in cli("probe", *penn_data, "trees=position", code=1).err
