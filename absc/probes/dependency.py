"""The dependency probe: do a source's arcs agree with a treebank's?"""

import logging
from pathlib import Path
from typing import Any

from absc.metrics import Counts, count, ratios
from absc.probes import paper
from absc.probes.base import GoldTree, Heads, Probe, ProbeScores, ScoringRules, by_arc_length, rates
from trees.errors import InputError
from trees.io.conll import ParsedSentence, read_conllu
from trees.tree import ROOT, checked_parse

log = logging.getLogger(__name__)
SHORT_SENTENCE_WORDS = 10
_NON_WORD_TAGS = {",", ".", ":", "``", "''", "-LRB-", "-RRB-", "$", "#", "HYPH", "NFP"}


def read_treebank(path: Path) -> list[GoldTree]:
    return [
        GoldTree(s.words, s.tree.heads, s.is_punctuation, s.tree.labels) for s in read_conllu(path)
    ]


def read_wsj10_u(path: Path) -> list[GoldTree]:
    """The short sentences of a converted Penn Treebank, without their punctuation."""
    stripped = [tree for parsed in read_conllu(path) if (tree := _without_punctuation(parsed))]
    short = [tree for tree in stripped if len(tree.words) <= SHORT_SENTENCE_WORDS]
    if not short:
        raise InputError(f"{path} has no sentence of at most {SHORT_SENTENCE_WORDS} words.")
    log.info("%s: kept the %d short sentences of %d.", path.name, len(short), len(stripped))
    return short


def _without_punctuation(parsed: ParsedSentence) -> GoldTree | None:
    kept = [
        word
        for word, tag in enumerate(parsed.fine_tags)
        if not parsed.is_punctuation[word] and tag not in _NON_WORD_TAGS
    ]
    if not kept:
        return None
    words, tree = tuple(parsed.words[word] for word in kept), parsed.tree.over(kept)
    return GoldTree(words, tree.heads, (False,) * len(kept), tree.labels)


class Dependency(Probe):
    """Attachment scores: UAS, UUAS and NED, and the recall of gold edges."""

    name = "dependency"

    def score(self, gold: list[GoldTree], provider: Any, rules: ScoringRules) -> ProbeScores:
        if not rules.punctuation and all(all(tree.is_punctuation) for tree in gold):
            cause = "Every word is punctuation, so punctuation=false leaves none to score."
            raise InputError(cause)
        if rules.paper:
            heads = paper.parse(provider, gold, normalise=True)
            valid = paper.mend_chains(gold, heads)
        else:
            heads = valid = [
                tree.heads for tree in checked_parse(provider, [g.words for g in gold])
            ]
        details = {
            "by_arc_length": by_arc_length(gold, heads, rules.punctuation),
            "by_relation": by_relation(gold, heads, rules.punctuation),
        }
        if rules.paper and isinstance(provider, paper.CHAINS):
            details["as_real_tree"] = ratios(agreement(gold, valid, rules.punctuation))
        caveats = ["paper protocol: every system was told the gold root"] if rules.paper else []
        if not rules.punctuation:
            caveats.append("punctuation is not scored")
        return ProbeScores(agreement(gold, heads, rules.punctuation), valid, details, caveats)


def agreement(gold: list[GoldTree], predicted: list[Heads], punctuation: bool) -> Counts:
    """The counts behind every score of the dependency probe."""
    pairs = zip(gold, predicted, strict=True)
    return count([_attachment(*pair, punctuation) | _edges(*pair) for pair in pairs])


def by_relation(gold: list[GoldTree], predicted: list[Heads], punctuation: bool) -> dict[str, Any]:
    """Accuracy on the words of each gold relation. A subtype, as in `nmod:poss`, is dropped."""
    return rates(
        (tree.relations[word].partition(":")[0], head == tree.heads[word])
        for tree, heads in zip(gold, predicted, strict=True)
        if tree.relations
        for word, head in tree.scored(heads, punctuation)
    )


def _attachment(tree: GoldTree, heads: Heads, punctuation: bool) -> dict[str, list[bool]]:
    hits: dict[str, list[bool]] = {"uas": [], "uuas": [], "ned": []}
    for word, head in tree.scored(heads, punctuation):
        parent = tree.heads[word]
        is_child = head >= 0 and tree.heads[head] == word
        is_grandparent = parent != ROOT and tree.heads[parent] == head
        hits["uas"].append(head == parent)
        hits["uuas"].append(head == parent or is_child)
        hits["ned"].append(head == parent or is_child or is_grandparent)
    return hits


def _edges(tree: GoldTree, heads: Heads) -> dict[str, list[bool]]:
    """Recall of the gold edges between words, in either direction, and likeness to a chain."""
    edges = [
        (abs(word - parent), heads[word] == parent or heads[parent] == word)
        for word, parent in enumerate(tree.heads)
        if parent >= 0 and not tree.is_punctuation[word] and not tree.is_punctuation[parent]
    ]
    return {
        "edges": [hit for _, hit in edges],
        "far_edges": [hit for length, hit in edges if length > 1],
        "chain_share": [abs(word - head) == 1 for word, head in enumerate(heads) if head >= 0],
    }
