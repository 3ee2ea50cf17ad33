from itertools import product

import numpy as np
import pytest

from trees import InducedTrees, InputError, Tree
from trees.impact.margins import arc_losses, relative_margins
from trees.tree import ROOT


def projective_trees(size, root):
    for heads in product(*([ROOT] if word == root else range(size) for word in range(size))):
        try:
            arcs = Tree(heads).arcs
        except InputError:
            continue
        spans = [sorted(arc) for arc in arcs] + [(-1, root)]
        if not any(a < c < b < d for (a, b), (c, d) in product(spans, repeat=2)):
            yield arcs


@pytest.mark.parametrize(("size", "root"), [(2, 0), (2, 1), (5, 0), (5, 2), (5, 4)])
def test_losses_match_the_enumeration_of_every_tree(size, root):
    scores = np.random.default_rng(root).normal(size=(size, size))
    best = np.full((size, size), -np.inf)
    for arcs in projective_trees(size, root):
        for arc in arcs:
            best[arc] = max(best[arc], sum(scores[other] for other in arcs))
    np.testing.assert_allclose(arc_losses(scores, root), best.max() - best, atol=1e-9)


def test_an_error_below_an_entrys_margin_leaves_the_tree_alone():
    impact, decode = (
        np.random.default_rng(0).random((6, 6)) * (1 - np.eye(6)),
        InducedTrees(None).decode,
    )
    safe, changes = relative_margins(impact), {0.99: 0, 3: 0}
    for entry, sign, times in product(map(tuple, np.argwhere(impact)), (-1, 1), changes):
        wrong = impact.copy()
        wrong[entry] *= 1 + sign * times * safe[entry]
        changes[times] += decode(wrong) != decode(impact)
    assert changes[0.99] == 0
    assert changes[3] > 15
