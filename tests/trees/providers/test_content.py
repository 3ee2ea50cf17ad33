import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import trees
from trees import InputError

CONTENT, FUNCTION, MARKS = (
    ["soup", "cold", "7", "%"],
    ["The", "of", "n’t"],
    [",", "-", "-LRB-", "…"],
)


def linked(size, *pairs):
    matrix = 1 - np.eye(size)
    for pair in pairs:
        matrix[pair] = 50
    return matrix


@given(
    words=st.lists(st.sampled_from(CONTENT + FUNCTION + MARKS), min_size=1, max_size=9),
    seed=st.integers(0, 999),
    scale=st.sampled_from([0, 1e-6, 1]),
)
def test_only_the_heaviest_kind_of_word_present_is_ever_a_head(words, seed, scale):
    matrix = scale * np.random.default_rng(seed).normal(size=(len(words), len(words)))
    tree = trees.ContentTrees(None).decode(matrix, words)
    heaviest = next(kind for kind in (CONTENT, FUNCTION, MARKS) if set(kind) & set(words))
    assert words[tree.root] in heaviest
    assert all(words[head] in heaviest for word, head in tree.arcs if words[word] not in MARKS)
    assert trees.ContentTrees(None).decode(1024 * matrix, words) == tree


def test_impact_decides_between_heads():
    words = ["ate", "the", "soup", "with", "spoons"]
    for partner in (0, 2):
        tree = trees.ContentTrees(None).decode(linked(5, (0, 2), (3, 4), (partner, 4)), words)
        assert set(map(frozenset, tree.arcs)) == set(
            map(frozenset, [(0, 2), (1, 2), (3, 4), (partner, 4)])
        )


def test_the_control_is_the_same_decoder_on_nearness():
    words = ["The", "hot", "soup", "of", "the", "day", ",", "and", "the", "bread", "."]
    nearness = np.array([[i != j and 1 / abs(i - j) for j in range(11)] for i in range(11)])
    (tree,) = trees.ContentControl().parse([words])
    assert tree == trees.ContentTrees(None).decode(nearness, words)
    assert tree.heads == (2, 2, -1, 5, 5, 2, 9, 9, 9, 5, 2)


def test_the_language_picks_the_function_words_and_the_fingerprint():
    english, german = trees.ContentControl(), trees.ContentControl("de")
    listed = trees.ContentControl(stop_list=True)
    assert german.parse([["Die", "Suppe", "auch"]])[0].heads == (1, -1, 1)
    assert english.parse([["soup", "made", "it"]])[0].heads[2] == 1
    assert listed.parse([["soup", "made", "it"]])[0].heads == (-1, 0, 0)
    assert len({source.fingerprint for source in (english, german, listed)}) == 3


@pytest.mark.parametrize("language", ["english", "xx", "punctuation", "", None, False])
def test_a_language_with_no_stop_list_is_refused(language):
    with pytest.raises(InputError, match="no stop list"):
        trees.ContentControl(language)


@pytest.mark.parametrize("source", [trees.ContentControl, trees.NoiseTrees])
@pytest.mark.parametrize("size", [0, 513])
def test_sources_with_no_max_length_bound_their_input(source, size):
    with pytest.raises(InputError, match=f"has {size} words, and this source takes 1 to 512"):
        source().parse([["w"] * size])


def test_a_wrong_matrix_is_refused():
    with pytest.raises(InputError, match=r"\(3, 3\) does not fit 2 words"):
        trees.ContentTrees(None).decode(np.ones((3, 3)), ["a", "b"])
    with pytest.raises(InputError, match="finite"):
        trees.ContentTrees(None).decode(np.full((2, 2), np.nan), ["a", "b"])
