"""How much of exact's trees each method and precision keeps, on PUD. Matrices stay in the cache.

Induced trees are mostly a chain, so the figure to read is that for arcs between non-neighbours.
"""

import argparse
from collections.abc import Callable, Sequence

import numpy as np

from absc.config.data import TreebankConfig
from absc.probes.base import GoldTree
from absc.probes.paper import eisner_scores
from absc.probes.treebank import load_treebank
from benchmarks.impact_choices import CHOICES, add_choices, build
from trees.decode.eisner import eisner
from trees.impact.cache import CachedImpact
from trees.providers.baselines import RightChain
from trees.providers.content import ContentControl, ContentTrees
from trees.providers.induced import InducedTrees
from trees.tree import Tree


def _under_gold_root(impact: CachedImpact, gold: list[GoldTree]) -> list[Tree]:
    pairs = zip(impact.matrices([tree.words for tree in gold]), gold, strict=True)
    return [eisner(eisner_scores(matrix, tree.root), tree.root) for matrix, tree in pairs]


SOURCES: dict[str, Callable[[CachedImpact, list[GoldTree]], list[Tree]]] = {
    "eisner": lambda impact, gold: InducedTrees(impact).parse([tree.words for tree in gold]),
    "eisner, paper protocol": _under_gold_root,
    "content": lambda impact, gold: ContentTrees(impact).parse([tree.words for tree in gold]),
}


def arcs(trees: Sequence[Tree], shortest: int) -> set[tuple[int, ...]]:
    """The undirected arcs of at least that length, each with its sentence's number."""
    return {
        (number, *sorted(arc))
        for number, tree in enumerate(trees)
        for arc in tree.arcs
        if abs(arc[0] - arc[1]) >= shortest
    }


def kept(candidates: Sequence[Tree], exact: Sequence[Tree], shortest: int) -> float:
    """The share of exact's arcs of at least that length that `candidates` also have."""
    return len(arcs(candidates, shortest) & arcs(exact, shortest)) / len(arcs(exact, shortest))


def correlation(candidates: list[np.ndarray], exact: list[np.ndarray]) -> float:
    """Pearson's correlation between two lists of matrices, over all entries off the diagonals."""
    entries = [
        np.concatenate([m[~np.eye(len(m), dtype=bool)] for m in x]) for x in (candidates, exact)
    ]
    return float(np.corrcoef(np.stack(entries))[0, 1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_choices(parser, default=list(CHOICES))
    parser.add_argument("--every", type=int, default=10, help="a multiple of 10 has exact shipped")
    options = parser.parse_args()
    treebank = load_treebank(
        TreebankConfig(format="conllu", public="pud/PUD.conllu", every=options.every)
    )
    gold, texts, reference = treebank.items, treebank.texts, build("exact/float32", options.device)
    exact = {name: source(reference, gold) for name, source in SOURCES.items()}

    def row(name: str, candidates: list[list[Tree]], last: str = "") -> None:
        pairs = zip(candidates, exact.values(), strict=True)
        cells = "".join(f"{kept(*pair, 2):16.1%} /{kept(*pair, 1):7.1%}" for pair in pairs)
        print(f"{name:22}{cells}{last}", flush=True)

    print(f"{len(texts)} sentences. Exact's arcs that are kept: between non-neighbours / all.")
    print(f"{'':22}{''.join(f'{name:>25}' for name in SOURCES)}  Correlation")
    counts = (f"{len(arcs(trees, 2)):16} /{len(arcs(trees, 1)):7}" for trees in exact.values())
    print(f"{'Arcs':22}{''.join(counts)}")
    row("A chain", [RightChain().parse(texts)] * len(SOURCES))
    row("content_control", [ContentControl().parse(texts)] * len(SOURCES))
    for choice in options.only:
        impact = build(choice, options.device)
        pearson = correlation(impact.matrices(texts), reference.matrices(texts))
        row(choice, [source(impact, gold) for source in SOURCES.values()], f"{pearson:13.4f}")


if __name__ == "__main__":
    main()
