"""The three probes: dependency, discourse and constituency."""

from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from absc.probes import paper, scores
from absc.probes.dataset import Treebank
from absc.probes.penn import format_brackets
from absc.probes.scores import Heads
from trees.errors import InputError
from trees.io.conll import write_conllu
from trees.io.storage import atomic_path
from trees.tree import BracketProvider, TreeProvider, checked_parse


@dataclass(frozen=True)
class Outcome:
    scores: dict[str, float]
    details: dict[str, Any]
    predicted: list[Any]  # Sets of spans for constituency, and heads otherwise.


def require_fit(task: str, provider: object) -> None:
    if task == "constituency" and not isinstance(provider, BracketProvider):
        raise InputError("This treebank needs trees=mart, left_branching or right_branching.")
    if task != "constituency" and not isinstance(provider, TreeProvider):
        raise InputError(
            f"{type(provider).__name__} has no parse method, so it gives no dependency trees. "
            "Use a source such as trees=eisner."
        )


def probe(treebank: Treebank, provider: Any, protocol: str, punctuation: bool) -> Outcome:
    if treebank.task == "constituency":
        spans = provider.bracket(treebank.texts)
        pairs = zip(treebank.items, spans, strict=True)
        return Outcome(
            {"f1": fmean(scores.sentence_f1(*pair) for pair in pairs)},
            {"recall_by_tag": scores.recall_by_tag(treebank.items, spans)},
            spans,
        )
    gold = treebank.items
    heads: list[Heads]
    if protocol == "paper":
        heads = paper.parse(provider, gold, normalise=treebank.task == "dependency")
        valid = [paper.mend_chain(own, tree.root) for own, tree in zip(heads, gold, strict=True)]
    else:
        heads = valid = [tree.heads for tree in checked_parse(provider, treebank.texts)]

    if treebank.task == "discourse":
        return _discourse(gold, heads, valid, protocol)

    details = {"by_arc_length": scores.by_arc_length(gold, heads, punctuation)}
    if protocol == "paper" and isinstance(provider, paper.CHAINS):
        details["as_real_tree"] = scores.attachment(gold, valid, punctuation)
    return Outcome(scores.attachment(gold, heads, punctuation), details, valid)


def _discourse(gold: list[Any], heads: list[Heads], valid: list[Heads], protocol: str) -> Outcome:
    details = {}
    if protocol == "paper":
        heads = [paper.scored_units(own) for own in heads]
        details["every_unit_scored"] = {"uas": scores.discourse_uas(gold, valid)}
    details["by_distance"] = scores.by_arc_length(gold, heads, offset=-1)
    return Outcome({"uas": scores.discourse_uas(gold, heads)}, details, valid)


def save_trees(path: Path, task: str, texts: list[tuple[str, ...]], predicted: list[Any]) -> None:
    pairs = zip(texts, predicted, strict=True)
    if task != "constituency":
        write_conllu(path, pairs)
        return
    with atomic_path(path) as scratch:
        lines = (format_brackets(words, spans) + "\n" for words, spans in pairs)
        scratch.write_text("".join(lines), encoding="utf-8")
