"""Signs that a classifier has learnt nothing."""

from collections import Counter
from collections.abc import Mapping
from typing import Any


def alarms(predictions: Mapping[str, Any]) -> list[str]:
    """From a result's `predictions`. Test data of a single class can show neither sign."""
    labels, gold, predicted = (predictions[key] for key in ("labels", "gold", "predicted"))
    if len(set(gold)) < 2:
        return []
    if len(set(predicted)) == 1:
        return [f"predicts one class, {labels[predicted[0]]!r}, for every test example"]
    ((commonest, count),) = Counter(gold).most_common(1)
    hits = sum(first == second for first, second in zip(gold, predicted, strict=True))
    if hits > count:
        return []
    return [
        f"does not beat the majority class: its accuracy is {100 * hits / len(gold):.1f}, and "
        f"always saying {labels[commonest]!r} gives {100 * count / len(gold):.1f}"
    ]
