"""The Python interface. Heavy libraries load only inside the function that needs them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from absc.prediction.predictor import Predictor
    from absc.reports.summary import Report


@dataclass(frozen=True)
class RunResult:
    """A finished job. Scores are fractions; choose settings by `validation`, never by `scores`."""

    scores: dict[str, float]
    validation: dict[str, float]  # Empty where there is no validation data.
    caveats: list[str]
    details: dict[str, Any]
    folder: Path


def train(
    settings: Mapping[str, Any] | None = None, *, config_dir: str | Path | None = None
) -> RunResult:
    """Train and score one model, or return the result of that job if it has finished.

    Args:
        settings: the command line's names, as in `{"data": "demo", "model.hidden": 64}`.
        config_dir: a folder of your own YAML files, as for `--config-dir`.
    """
    return _run("train", settings or {}, config_dir)


def probe(
    settings: Mapping[str, Any] | None = None, *, config_dir: str | Path | None = None
) -> RunResult:
    """Score one tree source on a treebank. The arguments are those of `train`."""
    return _run("probe", settings or {}, config_dir)


def report(folder: str | Path, *, baseline: str | None = None) -> "Report":
    """The tables of every result below `folder`. `baseline` names the row to compare with."""
    from absc.reports.collect import find_runs
    from absc.reports.summary import summarise

    return summarise(find_runs(Path(folder).expanduser()), baseline)


def load(
    run: str | Path,
    *,
    device: str = "auto",
    trees: str | Path | None = None,
    trust_provider: bool = False,
) -> "Predictor":
    """Open a training run for prediction.

    Args:
        run: its folder, or its name on the Hugging Face hub.
        device: `auto`, `cpu`, `cuda` and so on.
        trees: a CoNLL-U file with trees for the new text, in place of the run's own source.
        trust_provider: import the run's tree provider or model even if it is from outside absc.
    """
    from absc.prediction.locating import locate_run
    from absc.prediction.predictor import Predictor

    return Predictor(locate_run(run), device, trees, trust_provider)


def _run(command: str, settings: Mapping[str, Any], config_dir: str | Path | None) -> RunResult:
    from absc.config.compose import from_mapping
    from absc.tasks.jobs import to_job

    composed = from_mapping(command, settings, config_dir)
    job = to_job(command, composed, has_subfolder="output_dir" not in settings)
    return _typed(job.settings.execute(job), job.folder)


def _typed(result: Any, folder: Path) -> RunResult:
    details = result["details"]
    validation = details.get("validation", {})
    return RunResult(result["scores"], validation, result["caveats"], details, folder)
