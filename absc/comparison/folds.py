"""The runs of a cross-validation, pooled so that each sentence is tested once."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from statistics import fmean
from typing import Any

import numpy as np

from absc.config.settings import without
from absc.metrics import Predictions, classification_scores, ratios
from absc.runs.result import EVALUATION, Result
from trees.io.storage import digest

_OF_FOLD = ("fold", "examples", "sentences")  # Among settings and hashes.


def fold_of(result: Result) -> int | None:
    """The fold that a result was scored on, if any."""
    is_folded = result.task != EVALUATION and result.config["data"].get("folds")
    return result.config["fold"] if is_folded else None


def siblings_key(result: Result) -> str:
    """The same for results that differ in nothing but their fold."""
    parts: list[dict[str, Any]] = [result.experiment, result.data_hashes, result.inputs]
    return digest([without(part, _OF_FOLD) for part in parts])


def pooled(by_fold: Mapping[int, Result]) -> Result:
    """One result for these folds. If any is missing, its `fold` lists those that it has."""
    folds = sorted(by_fold)
    first, *_ = results = [by_fold[fold] for fold in folds]
    predictions = _joined([result.predictions for result in results])
    scores = classification_scores(predictions.predicted, predictions.gold)
    if most_accurate := predictions.predicted_at_best_accuracy:
        scores["accuracy"] = float(np.equal(most_accurate, predictions.gold).mean())
    is_whole = len(folds) == first.config["data"]["folds"]
    details = {
        name: _means([result.details.get(name) or {} for result in results])
        for name in ("validation", "trees")
    }
    changes = {
        "scores": scores | ratios(predictions.counts),
        "predictions": predictions,
        "details": details,
        "caveats": list(dict.fromkeys(chain(*(result.caveats for result in results)))),
        "config": first.config | {"fold": None if is_whole else ",".join(map(str, folds))},
        "ignored": [*first.ignored, "fold"],
    }
    return first.model_copy(update=changes)


def _joined(parts: Sequence[Predictions]) -> Predictions:
    whole = Predictions(labels=parts[0].labels)
    for part in parts:
        start = max(whole.sentence, default=-1) + 1
        whole.sentence += [start + number for number in part.sentence]
        whole.gold += part.gold
        whole.predicted += part.predicted
        whole.predicted_at_best_accuracy += part.predicted_at_best_accuracy
    whole.counts = {
        name: {
            side: [n for part in parts for n in part.counts[name][side]] for side in ("hits", "of")
        }
        for name in _shared([part.counts for part in parts])
    }
    return whole


def _means(figures: Sequence[Mapping[str, float]]) -> dict[str, float]:
    return {name: fmean(each[name] for each in figures) for name in _shared(figures)}


def _shared(mappings: Sequence[Mapping[str, object]]) -> Iterable[str]:
    return (name for name in mappings[0] if all(name in each for each in mappings))
