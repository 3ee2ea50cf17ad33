"""Chu-Liu/Edmonds: the best tree of any shape with one root."""

from itertools import permutations

import numpy as np

from trees.tree import ROOT, Tree


def chu_liu_edmonds(scores: np.ndarray, root: int | None = None) -> Tree:
    """Find the tree with the highest total score, projective or not.

    Args:
        scores: Arc scores, [dependents, heads].
        root: The root word. By default it is that of the best tree.

    Returns:
        The tree.
    """
    import networkx  # Slow to import, and the default decoder does without it.

    size = len(scores)
    # A bonus above any difference between trees makes the best forest a single tree.
    weights = scores.astype(float) - scores.min()
    weights += size * weights.max() + 1
    graph = networkx.DiGraph()
    graph.add_nodes_from(range(size))
    graph.add_weighted_edges_from(
        (head, word, weights[word, head])
        for head, word in permutations(range(size), 2)
        if word != root
    )
    heads = {word: head for head, word in networkx.maximum_branching(graph).edges}
    return Tree([heads.get(word, ROOT) for word in range(size)])
