"""The Python interface. Heavy libraries load only inside the function that needs them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from absc.prediction.predictor import Predictor
    from absc.reports.report import Report


@dataclass(frozen=True)
class RunResult:
    """A finished job. Scores are fractions; choose settings by `validation`, never by `scores`."""

    scores: dict[str, float]
    validation: dict[str, float]  # Empty where there is no validation data.
    caveats: list[str]
    details: dict[str, Any]
    folder: Path


@dataclass(frozen=True)
class Evaluation:
    """A run on labelled data. `details` has `by_class`, `confusion`, `slices` and `alarms`."""

    run: Path
    scores: dict[str, float]
    caveats: list[str]
    details: dict[str, Any]
    wrong: list[dict[str, Any]] | None  # None if an earlier evaluation in `folder` was kept.
    folder: Path | None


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


def evaluate(
    run: str | Path,
    file: str | Path,
    *,
    out: str | Path | None = None,
    split: str | None = None,
    labels: Mapping[Any, str | None] | None = None,
    columns: Mapping[str, str | None] | None = None,
    skip_invalid: bool = False,
    device: str = "auto",
    trees: str | Path | None = None,
    trust_provider: bool = False,
) -> Evaluation | list[Evaluation]:
    """Score a finished run, or give a list for a folder of runs. The last three are as in `load`.

    Args:
        file: labelled examples in any sentiment format, or a corpus such as `arts_laptop`.
        out: the folder for `result.json`, which `report` reads, and for the wrong examples.
        split: of a corpus, `test` (the default) or `validation`.
        labels, columns, skip_invalid: as the `data` settings of these names.
    """
    from absc.evaluation.evaluate import evaluate_runs
    from absc.evaluation.labelled import Source
    from absc.prediction.locating import locate_run

    root = locate_run(run)
    scored = evaluate_runs(
        root,
        Source(file, split, labels, columns, skip_invalid),
        Path(out).expanduser() if out else None,
        lambda folder: load(folder, device=device, trees=trees, trust_provider=trust_provider),
        Path(trees).expanduser() if trees else None,
    )
    found = [
        Evaluation(folder, result["scores"], result["caveats"], result["details"], wrong, target)
        for folder, result, wrong, target in scored
    ]
    return found[0] if found[0].run == root else found


def report(
    folder: str | Path,
    *others: str | Path,
    baseline: str | None = None,
    validation: bool = False,
    slices: bool = False,
) -> "Report":
    """The tables of every result below the folders.

    Args:
        baseline: the row or the tree source to compare with.
        validation: give validation scores, and no test score.
        slices: also score training runs by the aspects in a sentence.
    """
    from absc.reports.report import summarise
    from absc.runs.finding import find_runs

    runs = [run for root in (folder, *others) for run in find_runs(Path(root).expanduser())]
    return summarise(runs, baseline, validation, slices)


def load(
    run: str | Path,
    *,
    device: str = "auto",
    trees: str | Path | None = None,
    trust_provider: bool = False,
    any_language: bool = False,
) -> "Predictor":
    """Open a training run for prediction.

    Args:
        run: its folder, or its name on the Hugging Face hub.
        device: `auto`, `cpu`, `cuda` and so on.
        trees: a CoNLL-U file with trees for the new text, in place of the run's own source.
        trust_provider: import the run's tree provider or model even if it is from outside absc.
        any_language: also label text in a language that the run was not trained on.
    """
    from absc.prediction.locating import locate_run
    from absc.prediction.predictor import Predictor

    return Predictor(locate_run(run), device, trees, trust_provider, any_language=any_language)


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
