"""Agreement between predicted and gold structure. All scores are fractions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import Any

from absc.probes.penn import GoldBrackets
from absc.probes.treebanks import GoldTree
from trees.errors import InputError
from trees.tree import ROOT, Span

Heads = Sequence[int]


def attachment(gold: list[GoldTree], predicted: list[Heads], punctuation: bool) -> dict[str, float]:
    """UAS, UUAS and NED, pooled over words."""
    hits = []
    for tree, word, head in _words(gold, predicted, punctuation):
        parent = tree.heads[word]
        is_child = 0 <= head < len(tree.heads) and tree.heads[head] == word
        is_grandparent = parent != ROOT and tree.heads[parent] == head
        undirected = head == parent or is_child
        hits.append((head == parent, undirected, undirected or is_grandparent))
    if not hits:
        raise InputError("Every word is punctuation, so punctuation=false leaves none to score.")
    return dict(zip(("uas", "uuas", "ned"), map(fmean, zip(*hits, strict=True)), strict=True))


def by_arc_length(
    gold: list[GoldTree], predicted: list[Heads], punctuation: bool = True, offset: int = 0
) -> dict[str, Any]:
    """Accuracy on the gold arcs of each length plus `offset`, root arcs left out."""
    return _rates(
        (abs(tree.heads[word] - word) + offset, head == tree.heads[word])
        for tree, word, head in _words(gold, predicted, punctuation)
        if tree.heads[word] >= 0
    )


def discourse_uas(gold: list[GoldTree], predicted: list[Heads]) -> float:
    """Over all gold units, even where fewer heads are given."""
    hits = sum(head == tree.heads[word] >= ROOT for tree, word, head in _words(gold, predicted))
    return hits / sum(len(tree.heads) for tree in gold)


def sentence_f1(gold: GoldBrackets, predicted: set[Span]) -> float:
    """Unlabelled, without one-word spans and the whole sentence."""
    wanted = {span for _, span in gold.constituents if _is_informative(span, gold)}
    found = {span for span in predicted if _is_informative(span, gold)}
    return 2 * len(wanted & found) / (len(wanted) + len(found)) if wanted or found else 1.0


def recall_by_tag(gold: list[GoldBrackets], predicted: list[set[Span]]) -> dict[str, Any]:
    return _rates(
        (tag, span in spans)
        for tree, spans in zip(gold, predicted, strict=True)
        for tag, span in tree.constituents
        if _is_informative(span, tree)
    )


def _is_informative(span: Span, tree: GoldBrackets) -> bool:
    return 1 < span[1] - span[0] < len(tree.words)


def _words(
    gold: list[GoldTree], predicted: list[Heads], punctuation: bool = True
) -> Iterator[tuple[GoldTree, int, int]]:
    for tree, heads in zip(gold, predicted, strict=True):
        for word, head in enumerate(heads):
            if punctuation or not tree.is_punctuation[word]:
                yield tree, word, head


def _rates(outcomes: Iterable[tuple[Any, bool]]) -> dict[str, Any]:
    groups = defaultdict(list)
    for key, hit in outcomes:
        groups[key].append(hit)
    return {
        str(key): {"rate": fmean(groups[key]), "of": len(groups[key])} for key in sorted(groups)
    }
