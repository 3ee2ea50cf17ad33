"""The paper protocol of the probes: every system is told the gold root.

All of it is plain head arrays, some of them not even trees, so that no provider sees gold data.
"""

import numpy as np
from scipy.special import logsumexp

from absc.probes.base import NO_HEAD, GoldTree, Heads
from trees.providers.baselines import LeftChain, RightChain
from trees.providers.induced import DECODERS, InducedTrees
from trees.tree import ROOT, TreeProvider, checked_parse

CHAINS = (LeftChain, RightChain)


def parse(provider: TreeProvider, gold: list[GoldTree], normalise: bool) -> list[Heads]:
    """Heads under the gold root. `normalise` applies to Eisner on words, not on spans."""
    texts = [tree.words for tree in gold]
    if isinstance(provider, InducedTrees):
        matrices = provider.impact.matrices(texts)
        if normalise and provider.decoder == "eisner":
            matrices = [eisner_scores(m, tree.root) for m, tree in zip(matrices, gold, strict=True)]
        decode = DECODERS[provider.decoder]
        return [decode(m, tree.root).heads for m, tree in zip(matrices, gold, strict=True)]
    reroot = _broken_chain if isinstance(provider, CHAINS) else _turn_path
    parsed = checked_parse(provider, texts)
    return [reroot(unrooted.heads, tree.root) for unrooted, tree in zip(parsed, gold, strict=True)]


def eisner_scores(impact: np.ndarray, root: int) -> np.ndarray:
    """[dependents, heads]: the normalisation in the authors' code, which the paper omits."""
    impact = impact.astype(float)
    log_totals = np.logaddexp(0, logsumexp(impact, axis=1))
    log_totals[root] = np.log(len(impact) + np.e)
    return np.exp(impact - log_totals[None, :])


def mend_chains(gold: list[GoldTree], parsed: list[Heads]) -> list[Heads]:
    """The paper's chains as real trees: the end word hangs from the root word."""
    pairs = zip(gold, parsed, strict=True)
    return [[tree.root if head == NO_HEAD else head for head in heads] for tree, heads in pairs]


def _broken_chain(heads: Heads, root: int) -> Heads:
    """Only the gold root moves, which leaves the chain's end word with no head."""
    moved = [NO_HEAD if head == ROOT else head for head in heads]
    moved[root] = ROOT
    return moved


def _turn_path(heads: Heads, root: int) -> Heads:
    """The same undirected tree, hung from another word."""
    turned, word, above = list(heads), root, ROOT
    while word != ROOT:
        turned[word], above, word = above, word, heads[word]
    return turned
