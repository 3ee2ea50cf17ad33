"""Scores as counts for each sentence, from which a report can pair two rows."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from math import fsum
from statistics import fmean
from typing import Any

Counts = dict[str, dict[str, list[Any]]]  # score -> {"hits": [sentences], "of": [sentences]}


def count(sentences: Sequence[Mapping[str, Sequence[float]]]) -> Counts:
    """Each sentence gives, for each score, what each of its cases earned, from 0 to 1.

    A score with no case in any sentence is left out, since it is not 0.
    """
    return {
        name: {
            "hits": [sum(earned[name]) for earned in sentences],
            "of": [len(earned[name]) for earned in sentences],
        }
        for name in sentences[0]
        if any(earned[name] for earned in sentences)
    }


def ratios(counts: Counts) -> dict[str, float]:
    return {name: fsum(own["hits"]) / sum(own["of"]) for name, own in counts.items()}


def rates(outcomes: Iterable[tuple[Any, bool]]) -> dict[str, Any]:
    """The share of hits under each key."""
    groups = defaultdict(list)
    for key, hit in outcomes:
        groups[key].append(hit)
    return {
        str(key): {"rate": fmean(groups[key]), "of": len(groups[key])} for key in sorted(groups)
    }
