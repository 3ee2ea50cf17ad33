"""One run's scores on resamplings of whole test sentences, which every run shares."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from absc.metrics import class_counts, macro_f1
from absc.runs.slices import slices

_RESAMPLES = 400


@dataclass(frozen=True)
class Resampled:
    values: np.ndarray  # [1 + resamples]. The first is of the test set as it is.
    sentences: int
    examples: int | None = None  # Of a slice.


def resample(predictions: Mapping[str, Any], with_slices: bool) -> dict[str, Resampled]:
    """From a result's `predictions`. A slice's score is named as in `disagreeing/accuracy`."""
    found = {
        name: _ratio(np.array(counts["hits"], float), np.array(counts["of"], float))
        for name, counts in predictions.get("counts", {}).items()
    }
    if "gold" not in predictions:
        return found
    gold, sentence = np.array(predictions["gold"]), np.array(predictions["sentence"])
    predicted = np.array(predictions["predicted"])
    # The paper protocol takes its accuracy from another checkpoint than its F1.
    is_right = gold == np.array(predictions.get("predicted_at_best_accuracy", predicted))
    found["accuracy"] = _accuracy(is_right, sentence)
    found["macro_f1"] = _macro_f1(gold, predicted, sentence)
    for name, mask in slices(predictions).items() if with_slices else ():
        _, own = np.unique(sentence[mask], return_inverse=True)
        part = _accuracy(is_right[mask], own)
        found[f"{name}/accuracy"] = Resampled(part.values, part.sentences, int(mask.sum()))
    return found


def _accuracy(is_right: np.ndarray, sentence: np.ndarray) -> Resampled:
    return _ratio(np.bincount(sentence, is_right), np.bincount(sentence).astype(float))


def _macro_f1(gold: np.ndarray, predicted: np.ndarray, sentence: np.ndarray) -> Resampled:
    hits, occurrences = class_counts(predicted, gold, sentence)
    weights = _weights(len(hits))
    return Resampled(macro_f1(weights @ hits, weights @ occurrences), len(hits))


def _ratio(hits: np.ndarray, of: np.ndarray) -> Resampled:
    """Both are [sentences]."""
    weights = _weights(len(hits))
    return Resampled(weights @ hits / np.maximum(weights @ of, 1), len(hits))


@lru_cache(maxsize=16)
def _weights(sentences: int) -> np.ndarray:
    """[1 + resamples, sentences]: how often each sentence is drawn."""
    chances = np.full(sentences, 1 / sentences)
    draws = np.random.default_rng(0).multinomial(sentences, chances, _RESAMPLES)
    return np.vstack([np.ones(sentences), draws])
