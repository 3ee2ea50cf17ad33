"""Aspect-based sentiment classification with interchangeable tree sources."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from absc.api import RunResult, export, probe, report, train
from absc.install import naming_the_install
from trees.errors import InputError

if TYPE_CHECKING:
    from absc.analysis.pipeline import analyze
    from absc.analysis.result import Analysis
    from absc.document import Document, Evidence, Opinion
    from absc.evaluation.differences import Differences, compare
    from absc.evaluation.evaluate import Evaluation, evaluate
    from absc.inference.loading import load
    from absc.models.base import Model, View

# These libraries report to their makers unless told not to, and read the switch on import.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("WANDB_ERROR_REPORTING", "false")

__version__ = "0.1.0"
__all__ = [
    "Analysis",
    "Differences",
    "Document",
    "Evaluation",
    "Evidence",
    "InputError",
    "Model",
    "Opinion",
    "RunResult",
    "View",
    "analyze",
    "compare",
    "evaluate",
    "export",
    "load",
    "probe",
    "report",
    "train",
]
# These need numpy or torch, so they load on first use.
_HOMES = {
    "Analysis": "analysis.result",
    "analyze": "analysis.pipeline",
    "Differences": "evaluation.differences",
    "compare": "evaluation.differences",
    "Evaluation": "evaluation.evaluate",
    "evaluate": "evaluation.evaluate",
    "load": "inference.loading",
    "Document": "document",
    "Evidence": "document",
    "Opinion": "document",
    "Model": "models.base",
    "View": "models.base",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'absc' has no attribute {name!r}")
    with naming_the_install():
        return getattr(import_module(f"absc.{_HOMES[name]}"), name)
