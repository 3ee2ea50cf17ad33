"""Accuracy and macro-F1."""

from torch import Tensor
from torchmetrics.functional.classification import multiclass_accuracy, multiclass_f1_score


def classification_scores(predicted: Tensor, gold: Tensor, classes: int) -> dict[str, float]:
    """Both arguments are [examples]. The F1 of a class that never occurs counts as 0."""
    return {
        "accuracy": multiclass_accuracy(predicted, gold, classes, average="micro").item(),
        "macro_f1": multiclass_f1_score(predicted, gold, classes, average="none").mean().item(),
    }
