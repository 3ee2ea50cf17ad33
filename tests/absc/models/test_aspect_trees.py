"""Tree sources that give each aspect its own tree."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import absc
from absc.corpora.truncation import Truncator
from absc.document import Document, Dropped, Opinion
from absc.models.sources import GoldOpinionTrees, Sources, opinion_tree
from absc.testing import ProviderContract
from trees import InputError, RightChain, Tree
from trees.tree import checked_parse_around

STAR = {"_target_": f"{__name__}.Star"}
TRIPLETS = [
    f"the {thing} {filler} was {word} but bread {other}####"
    f"[([1], [4], '{label}'), ([6], [7], '{opposite}')]"
    for thing in ("soup", "wine", "staff")
    for filler in "abcdef"
    for word, label, other, opposite in [
        ("great", "POS", "cold", "NEG"),
        ("rude", "NEG", "good", "POS"),
    ]
]


class Star:
    """Every word hangs from the aspect's first word."""

    def parse_around(self, sentences, aspects):
        return [
            Tree([-1 if word == start else start for word in range(len(words))])
            for words, (start, _) in zip(sentences, aspects, strict=True)
        ]


class TestStar(ProviderContract):
    @pytest.fixture
    def provider(self):
        return Star()


def gold_trees(examples):
    return Sources(None, GoldOpinionTrees()).trees_of(examples)


def test_opinion_words_hang_from_the_aspect_and_the_chain_passes_them_by():
    tree = opinion_tree(8, (2, 4), {0, 5, 6})
    assert tree.heads == (3, 2, 3, -1, 3, 3, 3, 4)
    assert [word for word, label in enumerate(tree.labels) if label == "opinion"] == [0, 5, 6]


@given(st.lists(st.integers(0, 9), min_size=3, max_size=3, unique=True).map(sorted))
def test_with_no_opinion_the_distances_are_those_of_position(edges):
    start, end, size = edges
    (chain,) = RightChain().parse([["word"] * size])
    assert opinion_tree(size, (start, end), ()).distances((start, end)) == chain.distances(
        (start, end)
    )


def test_gold_trees_hold_every_opinion_of_an_aspect_and_none_of_anothers():
    text = "Hot soups, tasty too, but rude staff"
    opinions = (
        Opinion(4, 8, "positive", opinion_spans=((0, 3),)),  # The aspect ends inside a word.
        Dropped(4, 8, "positive", opinion_spans=((11, 16),)),
        Opinion(31, 36, "negative", opinion_spans=((26, 30),)),
    )
    whole = Document(text, opinions).examples()
    examples = [*whole, Truncator(max_words=3).truncate(whole[1])]
    linked = [
        [word for word, label in zip(example.words, tree.labels, strict=True) if label == "opinion"]
        for example, tree in zip(examples, gold_trees(examples), strict=True)
    ]
    assert linked == [["Hot", "tasty"], ["rude"], ["rude"]]


def test_each_distinct_pair_is_parsed_once_and_a_wrong_tree_is_named():
    class Short:
        def parse_around(self, sentences, aspects):
            assert aspects == [(0, 1), (1, 2)]
            return [Tree([-1]), Tree([-1])]

    with pytest.raises(InputError, match=r"Short.parse_around must give a Tree of 2 words"):
        checked_parse_around(Short(), [["a", "b"]] * 3, [(0, 1), (1, 2), (0, 1)])


def test_a_saved_run_gives_each_aspect_of_a_long_text_its_tree(bert, tmp_path):
    settings = {"trees": STAR, "impact.model": bert, "vectors.model": bert, "logger": "csv"}
    settings |= {"model.hidden": 4, "trainer.max_epochs": 1, "output_dir": tmp_path}
    model = absc.load(absc.train(settings).folder, trust_provider=True)
    text = "The soup was cold. We liked the bread."
    assert model.predict(text, "soup").tree.heads == (1, -1, *[1] * 8)
    assert model.predict(text, "bread").tree.heads == (*[8] * 8, -1, 8)


def test_the_opinion_probe_takes_such_a_source_and_a_treebank_refuses_it(write, tmp_path):
    saved = tmp_path / "trees.conllu"
    settings = {"trees": STAR, "logger": "csv", "output_dir": tmp_path / "probe"}
    pairs = {"data": "opinions", "data.path": write("pairs.txt", TRIPLETS[0]), "save_trees": saved}
    assert absc.probe(settings | pairs).details["mean_distance"] == 1
    assert saved.read_text().count("\tsoup\t") == 2
    with pytest.raises(InputError, match="builds each tree around an aspect"):
        absc.probe(settings | {"data": "treebank", "data.path": saved})


def test_every_score_from_gold_opinions_says_that_it_is_an_oracles(train, cli, write):
    data = write("triplets.txt", "\n".join(TRIPLETS))
    result = train("data=custom", f"data.train={data}", "trees=gold_opinions")
    assert GoldOpinionTrees.caveat in result["caveats"]
    assert GoldOpinionTrees.caveat in absc.evaluate("run", data).caveats
    assert "is an oracle" in cli("report", "run").out
    assert json.loads(Path("run/model.json").read_text())["recipe"]["trees"] == {
        "tree_source": "gold_opinions"
    }
    with pytest.raises(InputError, match="this text has none"):
        absc.load("run").predict("The soup was cold.", "soup")


def test_gold_opinions_refuse_a_corpus_that_marks_none(cli, small):
    assert "this text has none" in cli("train", *small, "trees=gold_opinions", code=1).err
