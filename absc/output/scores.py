"""Scores by the names that people read."""

from collections.abc import Mapping

SCORE_NAMES = {
    "accuracy": "Accuracy",
    "macro_f1": "Macro-F1",
    "span_f1": "Span F1",
    "pair_f1": "Span-and-label F1",
    "ars": "ARS",
    "uas": "UAS",
    "uuas": "UUAS",
    "ned": "NED",
    "f1": "F1",
    "edges": "Edges",
    "far_edges": "Far edges",
    "chain_share": "Chain share",
    "nearer": "Opinion nearer",
    "nearer_far": "Far opinion nearer",
}


def describe(scores: Mapping[str, float]) -> str:
    return ", ".join(f"{SCORE_NAMES[name]} {100 * value:.1f}" for name, value in scores.items())
