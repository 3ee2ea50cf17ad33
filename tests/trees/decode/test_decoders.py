from functools import cache
from itertools import product

import networkx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trees import InputError, RandomTrees, Tree
from trees.decode.cle import chu_liu_edmonds
from trees.decode.eisner import eisner, eisner_batch, eisner_each
from trees.decode.mart import RULES, mart


@cache
def all_trees(size, projective):
    found = []
    for heads in product(range(-1, size), repeat=size):
        if heads.count(-1) != 1:
            continue
        graph = networkx.DiGraph((head, word) for word, head in enumerate(heads))
        arcs = [sorted(arc) for arc in graph.edges]
        crosses = any(a < c < b < d for a, b in arcs for c, d in arcs)
        if networkx.is_arborescence(graph) and not (projective and crosses):
            found.append(heads)
    return found


def total(scores, heads):
    return sum(scores[word, head] for word, head in enumerate(heads) if head >= 0)


@pytest.mark.parametrize(("decode", "projective"), [(eisner, True), (chu_liu_edmonds, False)])
@given(size=st.integers(1, 5), seed=st.integers(0, 999), ties=st.booleans(), fixed=st.booleans())
def test_decoders_reach_the_best_of_all_legal_trees(decode, projective, size, seed, ties, fixed):
    scores = np.random.default_rng(seed).normal(size=(size, size)).round(0 if ties else 9)
    root = seed % size if fixed else None
    legal = [heads for heads in all_trees(size, projective) if not fixed or heads[root] == -1]
    found = decode(scores, root).heads
    assert found in legal
    assert total(scores, found) == pytest.approx(max(total(scores, heads) for heads in legal))


@given(size=st.integers(1, 5), seed=st.integers(0, 999))
def test_eisner_counts_root_scores_and_avoids_forbidden_heads(size, seed):
    scores, roots = np.split(np.random.default_rng(seed).normal(size=(size + 1, size)), [size])
    scores[:, 1::2] = roots[:, 1::2] = -np.inf

    def worth(heads):
        return total(scores, heads) + roots[0, heads.index(-1)]

    assert eisner(scores, root_scores=roots[0]).heads == max(all_trees(size, True), key=worth)


@given(lengths=st.lists(st.integers(1, 5), min_size=1, max_size=4), seed=st.integers(0, 999))
def test_each_sentence_of_a_padded_batch_gets_its_best_tree(lengths, seed):
    batch = np.random.default_rng(seed).normal(size=(len(lengths), 5, 5))
    for scores, size, tree in zip(batch, lengths, eisner_batch(batch, lengths), strict=True):
        legal = all_trees(size, True)
        worth = [total(scores, heads) + scores.diagonal()[heads.index(-1)] for heads in legal]
        assert tree.heads == legal[np.argmax(worth)]


def test_a_tree_accepts_exactly_the_legal_heads():
    accepted = []
    for heads in product(range(-2, 5), repeat=4):
        try:
            accepted.append(Tree(heads).heads)
        except InputError:
            continue
    assert accepted == all_trees(4, False)
    assert len(accepted) == 4**3  # Cayley's formula.


@given(size=st.integers(2, 12), seed=st.integers(0, 999))
def test_distances_are_shortest_paths(size, seed):
    (tree,) = RandomTrees(seed).parse([["w"] * size])
    start = seed % (size - 1)
    paths = networkx.multi_source_dijkstra_path_length(
        networkx.Graph(tree.arcs), {start, start + 1}
    )
    assert tree.distances((start, start + 2)) == [paths[word] for word in range(size)]


def test_random_trees_reach_every_tree():
    found = {RandomTrees(seed).parse([list("abcd")])[0].heads for seed in range(800)}
    assert found == set(all_trees(4, False))


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("right_bias", [True, False])
@given(size=st.integers(1, 10), seed=st.integers(0, 999))
def test_mart_gives_a_full_binary_tree(rule, right_bias, size, seed):
    spans = mart(np.random.default_rng(seed).random((size, size)), rule, right_bias)
    assert len(spans) == size - 1
    assert not any(a < c < b < d for a, b in spans for c, d in spans)


def test_mart_splits_between_groups_and_its_bias_peels_the_next_word():
    groups = np.array([0, 0, 1, 1, 2])
    impact = 1.0 * (groups[:, None] == groups) + 3.0 * np.outer(groups > 0, groups > 0)
    impact[:2, :2] = 4
    assert mart(impact, "as_printed", right_bias=False) == {(0, 5), (0, 2), (2, 5), (2, 4)}
    assert mart(impact, "as_printed", right_bias=True) == {(0, 5), (0, 2), (2, 5), (3, 5)}


def test_decoding_in_batches_gives_each_matrix_its_own_tree():
    generator = np.random.default_rng(0)
    scores = [generator.random((size, size)) for size in (4, 1, 6, 4, 4, 6)]
    roots = [2, 0, None, None, 0, 5]
    assert eisner_each(scores, roots) == list(map(eisner, scores, roots))
