"""Every score, defined once for training, evaluation, probes and reports."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from math import fsum

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel

from absc.document import Document, Opinion
from trees.tree import Span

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
REWRITES = ("original", "target_reversed", "others_reversed", "opposite_added")  # Of ARTS.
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
# For each score, its `hits` and its cases (`of`) by sentence, so that a report can resample them.
Counts = dict[str, dict[str, list[int | float]]]


class Predictions(BaseModel):
    """What a result keeps of its test set, with none of the text. A probe has only counts.

    Attributes:
        gold, predicted: each example's class, as an index into `labels`.
        sentence: the number of each example's sentence.
        predicted_at_best_accuracy: under the paper protocol, those of the most accurate checkpoint.
        words: each example's length.
        rewrite: on ARTS, each example's index into `REWRITES`.
        counts, control_counts: those behind the other scores, and behind a probe's control.
    """

    labels: list[str] = []
    gold: list[int] = []
    predicted: list[int] = []
    sentence: list[int] = []
    predicted_at_best_accuracy: list[int] = []
    words: list[int] = []
    rewrite: list[int] = []
    counts: Counts = {}
    control_counts: Counts = {}

    def slices(self) -> dict[str, np.ndarray]:
        """A mask [examples] for each slice of the test set that is not empty."""
        if self.rewrite:  # A rewrite labels its target alone, however many aspects it has.
            masks = {name: np.equal(self.rewrite, kind) for kind, name in enumerate(REWRITES)}
        else:
            labelled, _ = np.unique([self.sentence, self.gold], axis=1)
            aspects = np.bincount(self.sentence)[self.sentence]
            masks = {
                "one_aspect": aspects == 1,
                "several_aspects": aspects > 1,
                "disagreeing": np.bincount(labelled)[self.sentence] > 1,
            }
        words = np.array(self.words)
        masks["short"] = words <= _SHORT
        masks["medium"] = (words > _SHORT) & (words <= _LONG)
        masks["long"] = words > _LONG
        return {name: mask for name, mask in masks.items() if mask.any()}

    def slice_scores(self) -> dict[str, dict[str, float]]:
        """The size, accuracy and macro-F1 of each slice."""
        gold, predicted = np.array(self.gold), np.array(self.predicted)
        return {
            name: {"examples": int(at.sum()), **classification_scores(predicted[at], gold[at])}
            for name, at in self.slices().items()
        }

    def confusion(self) -> np.ndarray:
        """The confusion matrix [gold, predicted]."""
        matrix = np.zeros((len(self.labels), len(self.labels)), dtype=int)
        np.add.at(matrix, (self.gold, self.predicted), 1)
        return matrix

    def class_scores(self) -> dict[str, dict[str, float]]:
        """Each label's precision, recall, F1 and number of examples. A share of nothing is 0."""
        matrix = self.confusion()
        counts = np.stack([matrix.diagonal(), matrix.sum(axis=1), matrix.sum(axis=0)], axis=1)
        return {
            label: {
                "precision": hits / max(predicted, 1),
                "recall": hits / max(gold, 1),
                "f1": 2 * hits / max(gold + predicted, 1),
                "examples": gold,
            }
            for label, (hits, gold, predicted) in zip(self.labels, counts.tolist(), strict=True)
        }

    def alarms(self) -> list[str]:
        """Signs that the classifier has learnt nothing. Test data of one class can show none."""
        if len(set(self.gold)) < 2:
            return []
        if len(set(self.predicted)) == 1:
            only = self.labels[self.predicted[0]]
            return [f"predicts one class, {only!r}, for every test example"]
        ((majority, count),) = Counter(self.gold).most_common(1)
        accuracy, baseline = np.equal(self.gold, self.predicted).mean(), count / len(self.gold)
        if accuracy > baseline:
            return []
        return [
            f"does not beat the majority class: its accuracy is {100 * accuracy:.1f}, and "
            f"always saying {self.labels[majority]!r} gives {100 * baseline:.1f}"
        ]


def classification_scores(predicted: ArrayLike, gold: ArrayLike) -> dict[str, float]:
    """`accuracy` and `macro_f1`, given the predicted and the gold classes [examples]."""
    predicted, gold = np.asarray(predicted), np.asarray(gold)
    hits, occurrences = class_counts(predicted, gold, np.zeros_like(gold))
    return {
        "accuracy": float(np.mean(predicted == gold)),
        "macro_f1": float(macro_f1(hits, occurrences)[0]),
    }


def class_counts(
    predicted: np.ndarray, gold: np.ndarray, group: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The counts behind macro-F1, for each group of examples.

    Args:
        predicted, gold: classes [examples].
        group: the number of each example's group, such as its sentence [examples].

    Returns:
        Each class's true positives, and its occurrences in the gold and the predictions together.
        Both are [groups, classes].
    """
    hits, occurrences = np.zeros((2, group.max() + 1, max(predicted.max(), gold.max()) + 1))
    np.add.at(hits, (group, gold), predicted == gold)
    np.add.at(occurrences, (group, gold), 1)
    np.add.at(occurrences, (group, predicted), 1)
    return hits, occurrences


def macro_f1(hits: np.ndarray, occurrences: np.ndarray) -> np.ndarray:
    """The mean F1 [groups] of the classes that occur, as in scikit-learn, from `class_counts`."""
    f1 = 2 * hits / np.maximum(occurrences, 1)
    return f1.sum(axis=-1) / np.maximum(np.count_nonzero(occurrences, axis=-1), 1)


def count(sentences: Sequence[Mapping[str, Sequence[float]]]) -> Counts:
    """The counts of sentences that give, for each score, each case's credit from 0 to 1.

    A score with no case in any sentence is left out, since it is undefined.
    """
    return {
        name: {
            "hits": [sum(credits[name]) for credits in sentences],
            "of": [len(credits[name]) for credits in sentences],
        }
        for name in sentences[0]
        if any(credits[name] for credits in sentences)
    }


def extraction_counts(
    documents: Iterable[Document], predicted: Mapping[str, list[Opinion]]
) -> Counts:
    """The counts behind `span_f1` and `pair_f1`, for which both offsets must be exact.

    Args:
        documents: the gold. An aspect with no usable label is gold for `span_f1` only.
        predicted: the opinions that a model found, by text.
    """
    aspects: dict[str, list[Opinion]] = defaultdict(list)
    for document in documents:
        if not document.skipped:  # A table repeats a text for each of its aspects.
            aspects[document.text] += document.aspects
    spans, pairs = [], []
    for text, gold in aspects.items():
        guesses = predicted.get(text, [])
        spans.append(_f1_cases({o.offsets for o in gold}, {o.offsets for o in guesses}))
        pairs.append(_f1_cases(_labelled_spans(gold), _labelled_spans(guesses)))
    return count([{"span_f1": s, "pair_f1": p} for s, p in zip(spans, pairs, strict=True)])


def _labelled_spans(opinions: Iterable[Opinion]) -> set[tuple[Span, str]]:
    return {(o.offsets, o.label) for o in opinions if o.label and not o.dropped}


def _f1_cases(gold: set, predicted: set) -> list[bool]:
    """F1 is the share, of all gold and all predicted tuples, that the other side has too."""
    return [item in predicted for item in gold] + [item in gold for item in predicted]


def ratios(counts: Counts) -> dict[str, float]:
    """The scores that these counts give."""
    return {name: fsum(count["hits"]) / sum(count["of"]) for name, count in counts.items()}


def sentence_numbers(keys: Iterable[str]) -> list[int]:
    """The same number for equal keys, counted from 0 in order of appearance."""
    numbers: dict[str, int] = {}
    return [numbers.setdefault(key, len(numbers)) for key in keys]


def describe(scores: Mapping[str, float]) -> str:
    """Scores in percent, as in `Accuracy 77.9, Macro-F1 65.2`."""
    return ", ".join(f"{SCORE_NAMES[name]} {100 * value:.1f}" for name, value in scores.items())
