"""result.json: scores with all that is needed to compare them, and no text or absolute path."""

from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any

from absc.config.settings import Settings, shareable, without
from absc.metrics import MACRO_F1_CLASSES
from absc.runs.formats import FORMAT, read_versioned
from absc.runs.job import Job
from absc.runs.released import complete_result, with_current_macro_f1
from trees.errors import InputError

Result = dict[str, Any]
EVALUATION = "evaluation"  # The task of a result that `absc evaluate` wrote.
_PACKAGES = ("absc", "torch", "transformers", "pytorch-lightning", "torchmetrics", "spacy", "numpy")
_REQUIRED = ("task", "identity", "names", "config", "data_hashes", "inputs", "scores", "caveats")


@dataclass(frozen=True)
class Evidence:
    """The content of all that a job reads, as hashes. With its settings, this is its identity."""

    data_hashes: dict[str, str]
    inputs: dict[str, str | None]


@dataclass(frozen=True)
class Outcome:
    """What a task's work found. `caveats` are those that its settings do not already bring."""

    task: str
    scores: dict[str, float]
    details: dict[str, Any] = field(default_factory=dict)
    predictions: dict[str, Any] | None = None
    caveats: list[str] = field(default_factory=list)
    row: dict[str, str] = field(default_factory=dict)  # Its `model` and `trees` in a report.


def make_result(job: Job, evidence: Evidence, identity: str, outcome: Outcome) -> Result:
    return {
        "format": FORMAT,
        "task": outcome.task,
        "names": job.names,
        "row": outcome.row,
        "scores": outcome.scores,
        "macro_f1_classes": MACRO_F1_CLASSES,
        "caveats": list(dict.fromkeys([*outcome.caveats, *job.settings.caveats()])),
        "details": outcome.details,
        "config": shareable(job.config),
        "seeded": job.seeded,
        "ignored": sorted(job.settings.ignored()),
        "versions": {name: _version(name) for name in _PACKAGES},
        "commits": job.settings.commits(),
        **vars(evidence),
        "identity": identity,
        **({"predictions": outcome.predictions} if outcome.predictions else {}),
    }


def read_result(path: Path) -> Result:
    result = read_versioned(path, (*_REQUIRED, "details", "seeded"))
    try:
        return with_current_macro_f1(result if "ignored" in result else complete_result(result))
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise InputError(f"{path} is damaged, or was not written by absc.") from error


def experiment_of(result: Result) -> Settings:
    """The settings that could change its scores."""
    return without(result["config"], result["ignored"])


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:  # A bare checkout.
        return None
