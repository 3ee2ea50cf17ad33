import networkx
import numpy as np
import pytest

import trees
from trees import Graph, InputError, Tree
from trees.tree import checked_parse, checked_parse_around

WORDS = ["The", "soup", "was", "cold", "."]


@pytest.mark.parametrize("seed", range(10))
def test_distances_are_shortest_paths(seed):
    generator = np.random.default_rng(seed)
    weights = generator.random((7, 7)) * (generator.random((7, 7)) < 0.2)
    links = networkx.MultiGraph()
    links.add_nodes_from(range(7))
    links.add_weighted_edges_from((i, j, 1 / w) for (i, j), w in np.ndenumerate(weights) if w)
    shortest = networkx.multi_source_dijkstra_path_length(links, {2, 3})
    expected = [shortest.get(word, np.inf) for word in range(7)]
    assert Graph(weights).distances((2, 4)) == pytest.approx(expected)


def test_a_tree_as_a_graph_keeps_its_distances():
    tree = trees.RandomTrees().tree(WORDS * 2)
    assert Graph(tree.weights).distances((3, 5)) == tree.distances((3, 5))


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (np.ones((2, 3)), r"must be \[words, words\], not \[2, 3\]"),
        ([1, 2], r"not \[2\]"),
        ([[1, 2], [3]], "an array of numbers"),
        ([[0, -1], [1, 0]], r"\[0, 1\] is -1"),
        ([[0, 1], [np.nan, 0]], r"\[1, 0\] is nan"),
        ([[np.inf]], "is inf"),
    ],
)
def test_bad_weights_are_named(weights, message):
    with pytest.raises(InputError, match=message):
        Graph(weights)


class Complete:
    def __init__(self, extra=0):
        self.extra, self.parsed = extra, 0

    def parse(self, sentences):
        self.parsed += len(sentences)
        return [Graph(np.ones((len(words) + self.extra,) * 2)) for words in sentences]


@pytest.mark.parametrize(
    ("extra", "graphs", "message"),
    [(1, True, "must give a Graph of 2 words; got Graph of 3"), (0, False, "needs a real tree")],
)
def test_a_source_that_will_not_do_is_stopped_after_one_sentence(extra, graphs, message):
    source = Complete(extra)
    with pytest.raises(InputError, match=message):
        checked_parse(source, [("word", str(n)) for n in range(500)], graphs)
    assert source.parsed == 1


def test_the_impact_graph_is_the_matrix_with_its_rows_scaled(bert, tmp_path):
    masking = trees.PerturbedMasking(bert)
    source, impact = trees.ImpactGraph(trees.CachedImpact(masking, tmp_path)), masking.impact(WORDS)
    with pytest.raises(InputError, match="needs a real tree"):
        checked_parse(source, [WORDS])
    assert not list(tmp_path.iterdir())
    np.testing.assert_allclose(
        source.parse([WORDS])[0].weights, impact / impact.max(1)[:, None], 1e-5
    )


class Star:
    def parse_around(self, sentences, aspects):
        pairs = zip(sentences, aspects, strict=True)
        return [Tree([-1 if n == hub else hub for n in range(len(w))]) for w, (hub, _) in pairs]


def test_an_ensemble_votes_and_follows_the_aspect_if_a_member_does():
    ensemble = trees.Ensemble(chain=trees.LeftChain(), star=Star())
    (graph,) = checked_parse_around(ensemble, [WORDS[:3]], [(0, 1)], graphs=True)
    assert graph.weights.tolist() == [[0, 1, 0.5], [1, 0, 0.5], [0.5, 0.5, 0]]
    with pytest.raises(InputError, match="brackets is no source"):
        trees.Ensemble(chain=trees.LeftChain(), brackets=trees.LeftBranching())


def test_the_graphs_of_a_texts_sentences_are_joined_by_one_link():
    (graph,) = trees.BySentence(Complete()).parse([["Good", ".", "Bad", "!"]])
    assert graph.distances((1, 2)) == [1, 0, 2, 3]
