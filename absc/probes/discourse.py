"""The discourse probe: dependency trees over a document's units, on SciDTB."""

import json
import logging
from itertools import zip_longest
from pathlib import Path
from typing import Any

from absc.metrics import Counts, count, ratios
from absc.probes import paper
from absc.probes.base import (
    NO_HEAD,
    GoldTree,
    Heads,
    Probe,
    ProbeScores,
    ScoringRules,
    by_arc_length,
)
from trees.errors import InputError
from trees.io.textfile import TextFile
from trees.tree import ROOT, checked_parse

log = logging.getLogger(__name__)
_PAPER_CAVEAT = "paper protocol: gold root given; root arcs and last units earn nothing"


def scidtb_files(folder: Path) -> list[Path]:
    if files := sorted(folder.glob("*.dep")):
        return files
    raise InputError(f"{folder} holds no .dep file. Give a SciDTB folder, such as test/gold.")


def read_scidtb(path: Path) -> list[GoldTree]:
    """One document, whose "words" are its discourse units."""
    file = TextFile(path)
    try:
        _, *nodes = json.loads("\n".join(line for _, line in file.lines()))["root"]
        units = tuple(node["text"].strip().replace("<S>", "").strip() for node in nodes)
        parents = [int(node["parent"]) for node in nodes]
        in_order = [node["id"] for node in nodes] == list(range(1, len(nodes) + 1))
    except json.JSONDecodeError as error:
        raise file.error(error.lineno, f"this is not valid JSON ({error.msg}).") from error
    except (KeyError, TypeError, ValueError, AttributeError, RecursionError) as error:
        cause = "a `root` list of nodes with `id`, `parent` and `text`"
        raise InputError(f"{path} is not a SciDTB document, which is {cause}.") from error
    if not in_order or 0 not in parents or max(parents) > len(nodes):
        cause = "ids must count up from 0, each parent must be an id, and one must be 0"
        raise InputError(f"{path}: {cause}.")
    if parents.count(0) > 1:
        log.warning("%s has %d roots; each counts.", path.name, parents.count(0))
    if min(parents) < 0:
        log.warning("%s has a unit with no parent, which no system can get right.", path.name)
    heads = tuple(parent - 1 if parent >= 0 else NO_HEAD for parent in parents)
    return [GoldTree(units, heads, (False,) * len(units))]


class Discourse(Probe):
    """UAS over a document's elementary discourse units."""

    name = "discourse"
    spans = True

    def score(self, gold: list[GoldTree], provider: Any, rules: ScoringRules) -> ProbeScores:
        details = {}
        if rules.paper:
            parsed = paper.parse(provider, gold, normalise=False)
            heads, valid = list(map(_as_the_paper_scores, parsed)), paper.mend_chains(gold, parsed)
            details["every_unit_scored"] = ratios(_attachment(gold, valid))
        else:
            heads = valid = [
                tree.heads for tree in checked_parse(provider, [g.words for g in gold])
            ]
        details["by_distance"] = by_arc_length(gold, heads, offset=-1)
        caveats = [_PAPER_CAVEAT] if rules.paper else []
        return ProbeScores(_attachment(gold, heads), valid, details, caveats)


def _as_the_paper_scores(heads: Heads) -> Heads:
    """The heads, with root arcs and the last unit counted as wrong."""
    return [NO_HEAD if head == ROOT else head for head in heads[:-1]]


def _attachment(gold: list[GoldTree], predicted: list[Heads]) -> Counts:
    """Over all gold units, even where fewer heads are given."""
    documents = (
        zip_longest(tree.heads, heads) for tree, heads in zip(gold, predicted, strict=True)
    )
    return count([{"uas": [ours == head >= ROOT for head, ours in units]} for units in documents])
