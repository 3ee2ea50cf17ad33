"""Accuracy and macro-F1, defined once for training, evaluation and reports."""

import numpy as np
from numpy.typing import ArrayLike

# Results record this, since stored validation scores may average over every class instead.
MACRO_F1_CLASSES = "occurring"


def classification_scores(predicted: ArrayLike, gold: ArrayLike) -> dict[str, float]:
    """`accuracy` and `macro_f1`, given the predicted and the gold class numbers [examples]."""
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
        predicted, gold: class numbers [examples].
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
