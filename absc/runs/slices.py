"""The parts of a test set that are scored apart."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from absc.metrics import classification_scores

REWRITES = ("original", "target_reversed", "others_reversed", "opposite_added")
_SHORT, _LONG = 15, 30
SLICE_NAMES = {
    "one_aspect": "One aspect",
    "several_aspects": "Several aspects",
    "disagreeing": "Disagreeing aspects",
    **{name: name.replace("_", " ").capitalize() for name in REWRITES},
    "short": f"Up to {_SHORT} words",
    "medium": f"{_SHORT + 1} to {_LONG} words",
    "long": f"Over {_LONG} words",
}


def slices(predictions: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """A mask [examples] for each slice that has any, from a result's `predictions`."""
    if "rewrite" in predictions:  # A rewrite labels its target alone, however many aspects it has.
        rewrite = np.array(predictions["rewrite"])
        masks = {name: rewrite == number for number, name in enumerate(REWRITES)}
    else:
        sentence = np.array(predictions["sentence"])
        labelled, _ = np.unique([sentence, predictions["gold"]], axis=1)
        aspects, labels = np.bincount(sentence)[sentence], np.bincount(labelled)[sentence]
        masks = {
            "one_aspect": aspects == 1,
            "several_aspects": aspects > 1,
            "disagreeing": labels > 1,
        }
    if "words" in predictions:
        words = np.array(predictions["words"])
        masks["short"] = words <= _SHORT
        masks["medium"] = (words > _SHORT) & (words <= _LONG)
        masks["long"] = words > _LONG
    return {name: mask for name, mask in masks.items() if mask.any()}


def slice_scores(predictions: Mapping[str, Any]) -> dict[str, dict[str, float]]:
    """The size, accuracy and macro-F1 of each slice of a result's `predictions`."""
    gold, predicted = np.array(predictions["gold"]), np.array(predictions["predicted"])
    return {
        name: {"examples": int(mask.sum()), **classification_scores(predicted[mask], gold[mask])}
        for name, mask in slices(predictions).items()
    }
