"""result.json: scores with all that is needed to compare them, and no text or absolute path."""

from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

from absc.config.settings import shareable
from absc.runs.formats import FORMAT, read_versioned

if TYPE_CHECKING:
    from absc.runs.folder import RunFolder

Result = dict[str, Any]
SCORE_NAMES = {
    "accuracy": "Accuracy",
    "macro_f1": "Macro-F1",
    "uas": "UAS",
    "uuas": "UUAS",
    "ned": "NED",
    "f1": "F1",
}
_PAPER_CAVEATS = {
    "sentiment": "paper protocol: chosen on the test set, so the scores are optimistic",
    "dependency": "paper protocol: every system was told the gold root",
    "discourse": "paper protocol: gold root given; root arcs and last units earn nothing",
}
_PACKAGES = ("absc", "torch", "transformers", "pytorch-lightning", "torchmetrics", "spacy", "numpy")
_REQUIRED = ("task", "identity", "names", "config", "data_hashes", "inputs", "scores", "caveats")


def make_result(
    folder: "RunFolder",
    task: str,
    scores: dict[str, float],
    details: dict[str, Any],
    predictions: dict[str, Any] | None = None,
) -> Result:
    job = folder.job
    return {
        "format": FORMAT,
        "task": task,
        "names": job.names,
        "scores": scores,
        "caveats": _caveats(task, job.experiment),
        "details": details,
        "config": shareable(job.config),
        "seeded": job.seeded,
        "versions": {name: _version(name) for name in _PACKAGES},
        "data_hashes": folder.data_hashes,
        "inputs": folder.inputs,
        "identity": folder.identity,
        **({"predictions": predictions} if predictions else {}),
    }


def read_result(path: Path) -> Result:
    return read_versioned(path, (*_REQUIRED, "details", "seeded"))


def describe(scores: dict[str, float]) -> str:
    return ", ".join(f"{SCORE_NAMES[name]} {100 * value:.1f}" for name, value in scores.items())


def _caveats(task: str, experiment: dict[str, Any]) -> list[str]:
    impact = experiment.get("trees", {}).get("impact", {})
    applies = {
        _PAPER_CAVEATS.get(task): experiment["protocol"] == "paper",
        "impact=fast: the trees come from an estimate of the impact": impact.get("method")
        == "fast",
        "punctuation is not scored": task == "dependency" and not experiment["punctuation"],
        "the demo corpus is model-labelled": experiment["data"].get("source") == "bundled",
    }
    return [caveat for caveat, holds in applies.items() if caveat and holds]


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:  # A bare checkout.
        return None
