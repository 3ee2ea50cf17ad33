"""Aspect-based sentiment classification with interchangeable tree sources."""

from typing import TYPE_CHECKING, Any

from absc.api import Evaluation, RunResult, evaluate, load, probe, report, train
from absc.document import Document, Opinion
from trees.errors import InputError

if TYPE_CHECKING:
    from absc.models.base import Model, View

__all__ = [
    "Document",
    "Evaluation",
    "InputError",
    "Model",
    "Opinion",
    "RunResult",
    "View",
    "evaluate",
    "load",
    "probe",
    "report",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in ("Model", "View"):  # These need torch, so they load on first use.
        raise AttributeError(f"module 'absc' has no attribute {name!r}")
    from absc.models import base

    return getattr(base, name)
