"""One model's predictions on labelled examples, and all that is counted from them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from tqdm import tqdm

from absc.evaluation.labelled import Labelled
from absc.fitting.metrics import Counts, extraction_counts, ratios
from absc.metrics import classification_scores
from absc.models.model import Found, View
from absc.prediction.predictor import Prediction, Predictor
from absc.runs.alarms import alarms
from absc.runs.result import EVALUATION, Outcome
from absc.runs.slices import slice_scores


def score(model: Predictor, data: Labelled) -> tuple[Outcome, list[Prediction]]:
    """The outcome holds no text. There is a prediction for each example."""
    labels, examples = model.labels, data.examples
    stream = model.predict_examples(examples)
    found = list(tqdm(stream, "Predicting", len(examples), unit=" examples", delay=1, smoothing=0))
    predictions: dict[str, Any] = {
        "labels": labels,
        "gold": [labels.index(str(example.label)) for example in examples],
        "predicted": [labels.index(prediction.label) for prediction in found],
        "sentence": data.sentences,
        "words": [len(example.words) for example in examples],
    }
    gold, predicted = np.array(predictions["gold"]), np.array(predictions["predicted"])
    counts: Counts = {}
    if data.rewrites:  # Only a target is labelled, so finding the other aspects would cost points.
        predictions["rewrite"] = data.rewrites.kinds
        counts = {"ars": data.rewrites.robustness((gold == predicted).tolist())}
    elif model.finds_aspects:
        counts = _extraction(model, data)
    if counts:
        predictions["counts"] = counts

    confusion = np.zeros((len(labels), len(labels)), dtype=int)
    np.add.at(confusion, (gold, predicted), 1)
    details = {
        "examples": len(examples),
        "by_class": _by_class(labels, confusion),
        "confusion": confusion.tolist(),
        "slices": slice_scores(predictions),
        "alarms": alarms(predictions),
    }
    absent = [labels[number] for number in np.setdiff1d(predicted, gold)]
    caveats = [f"no example is {label!r}, which counts as 0 in macro-F1" for label in absent]
    scores = classification_scores(predicted, gold) | ratios(counts)
    return Outcome(EVALUATION, scores, details, predictions, caveats), found


def _extraction(model: Predictor, data: Labelled) -> Counts:
    texts = {document.text: document for document in data.documents if not document.skipped}
    found = {
        document.text: list(map(_as_found, own))
        for document, own in model.predict_documents(texts.values(), extract=True)
    }
    return extraction_counts([d for d in data.documents if d.sentence], found, model.labels)


def _as_found(prediction: Prediction) -> Found:
    view = View(prediction.words, prediction.span, None, prediction.tree)
    return Found((prediction.start, prediction.end), view, list(prediction.probabilities.values()))


def _by_class(labels: Sequence[str], confusion: np.ndarray) -> dict[str, dict[str, float]]:
    """`confusion` is [gold, predicted]. A share of nothing is 0."""
    counts = (confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0))
    return {
        label: {
            "precision": hits / max(given, 1),
            "recall": hits / max(gold, 1),
            "f1": 2 * hits / max(gold + given, 1),
            "examples": gold,
        }
        for label, hits, gold, given in zip(labels, *(c.tolist() for c in counts), strict=True)
    }
