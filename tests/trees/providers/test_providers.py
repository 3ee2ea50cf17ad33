import conllu
import numpy as np
import pytest

import trees
from absc.testing import ProviderContract
from trees import InputError, Tree
from trees.io.conll import write_conllu
from trees.tree import checked_parse

SENTENCES = ProviderContract.sentences


@pytest.fixture(
    params=[
        *("left", "right", "random", "eisner", "cle", "fast", "conllu"),
        *("noise", "content", "content_control"),
        *("impact_graph", "ensemble", "attention", "attention_graph"),
        pytest.param("spacy", marks=pytest.mark.real),
    ]
)
def provider(request, bert, tmp_path):
    def impact(method="exact"):
        return trees.CachedImpact(trees.PerturbedMasking(bert, method), tmp_path)

    def induced(decoder, method="exact"):
        return trees.InducedTrees(impact(method), decoder)

    file = tmp_path / "trees.conllu"
    write_conllu(file, [(words, [-1] + [0] * (len(words) - 1)) for words in SENTENCES])
    return {
        "left": trees.LeftChain,
        "right": trees.RightChain,
        "random": trees.RandomTrees,
        "eisner": lambda: induced("eisner"),
        "cle": lambda: induced("cle"),
        "fast": lambda: induced("eisner", "fast"),
        "noise": trees.NoiseTrees,
        "content": lambda: trees.ContentTrees(impact()),
        "content_control": trees.ContentControl,
        "impact_graph": lambda: trees.ImpactGraph(impact()),
        "ensemble": lambda: trees.Ensemble(a=induced("eisner"), b=trees.RandomTrees()),
        "attention": lambda: trees.AttentionTrees(bert, 2, 1),
        "attention_graph": lambda: trees.AttentionTrees(bert, graph=True),
        "conllu": lambda: trees.ConlluTrees(file),
        "spacy": lambda: trees.SpacyTrees(request.getfixturevalue("english")),
    }[request.param]()


class TestBuiltInProviders(ProviderContract):
    """On the `provider` above."""


@pytest.mark.real
def test_spacy_really_parses(english):
    (tree,) = trees.SpacyTrees(english).parse(SENTENCES[:1])
    assert tree == Tree([1, 2, -1, 2, 2])
    assert tree.labels == ("det", "nsubj", "ROOT", "acomp", "punct")


@pytest.mark.parametrize("labels", [None, ("det", "root")])
def test_labels_survive_conllu(tmp_path, labels):
    write_conllu(tmp_path / "t", [(["The", "soup"], Tree([1, -1], labels))])
    assert trees.ConlluTrees(tmp_path / "t").parse([["The", "soup"]])[0].labels == labels
    with pytest.raises(InputError, match="2 words cannot have 1 labels"):
        Tree([1, -1], ["det"])


def test_given_trees_cannot_parse_new_text():
    with pytest.raises(InputError, match="this text has none"):
        trees.GivenTrees().parse(SENTENCES)


def test_a_missing_pipeline_gets_the_fix():
    with pytest.raises(InputError, match="python -m spacy download xx_absent_sm"):
        trees.SpacyTrees("xx_absent_sm")


def test_root_rules_and_the_short_arc_bias():
    impact = np.array([[0, 1.0, 1.2], [5, 0, 6], [9, 1, 0]])

    def heads(**options):
        return trees.InducedTrees(None, "cle", **options).decode(impact).heads

    assert heads(root="most_affected").index(-1) == 1
    assert heads(root="most_influential").index(-1) == 0
    assert heads(root="most_influential", short_arc_bias=False) == (-1, 2, 0)
    impact = np.array([[0, 1.0, 1.2], [0, 0, 6], [0, 9, 0]])
    assert heads(short_arc_bias=False) == (2, 2, -1)
    assert heads(short_arc_bias=True) == (1, 2, -1)  # 1.0 x 3/4 beats 1.2 x 2/4.


def test_outside_trees_report_the_mismatched_word(tmp_path):
    write_conllu(tmp_path / "t", [(["The", "soup", "was", "Cold", "."], [1, 2, -1, 2, 2])])
    with pytest.raises(InputError, match=r"2 of 2 sentences.*word 4 is 'Cold' and not 'cold'"):
        trees.ConlluTrees(tmp_path / "t").parse(SENTENCES[:2])


def test_the_conllu_package_reads_what_we_write(tmp_path):
    write_conllu(tmp_path / "t", [(["New York", "#", "é"], [2, 0, -1])])
    (sentence,) = conllu.parse((tmp_path / "t").read_text(encoding="utf-8"))
    assert [(t["form"], t["head"]) for t in sentence] == [("New York", 3), ("#", 1), ("é", 0)]


def test_a_provider_that_breaks_the_contract_is_named():
    class Short:
        def parse(self, sentences):
            return [Tree([-1]) for _ in sentences]

    with pytest.raises(InputError, match="Short.parse must give a Tree of 5 words"):
        checked_parse(Short(), SENTENCES)
