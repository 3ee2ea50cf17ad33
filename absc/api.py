"""The Python interface for research. A heavy library loads only in the function that needs it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from absc.install import naming_the_install

if TYPE_CHECKING:
    from absc.comparison.report import Report
    from absc.inference.exported import Agreement


@dataclass(frozen=True)
class RunResult:
    """A finished job.

    Attributes:
        scores: the test scores, as fractions. Never choose settings by them.
        validation: the same on validation data, or empty if there was none.
        caveats: what must be said beside the scores.
        details: counts, tree statistics, or a probe's breakdowns.
        folder: where the run is saved.
        corpora: with several corpora, the `scores` and `validation` of each. Those above are
            the first one's.
    """

    scores: dict[str, float]
    validation: dict[str, float]
    caveats: list[str]
    details: dict[str, Any]
    folder: Path
    corpora: dict[str, dict[str, dict[str, float]]] = field(default_factory=dict)


@naming_the_install()
def train(
    settings: Mapping[str, Any] | None = None, *, config_dir: str | Path | None = None
) -> RunResult:
    """Train and score one model.

    Args:
        settings: the command line's names, as in `{"data": "demo", "model.hidden": 64}`.
        config_dir: a folder of your own YAML files, as for `--config-dir`.

    Returns:
        The job's result, at once if the job has finished before.
    """
    return _run("train", settings or {}, config_dir)


@naming_the_install()
def probe(
    settings: Mapping[str, Any] | None = None, *, config_dir: str | Path | None = None
) -> RunResult:
    """Score one tree source on a treebank. The arguments and the result are those of `train`."""
    return _run("probe", settings or {}, config_dir)


@naming_the_install()
def report(
    folder: str | Path,
    *others: str | Path,
    baseline: str | None = None,
    validation: bool = False,
    slices: bool = False,
) -> "Report":
    """Make tables of results.

    Args:
        folder, others: folders of runs, zip archives of them, or folders inside such an archive.
        baseline: the row or the tree source to compare with.
        validation: give validation scores, and no test score.
        slices: also score training runs by the aspects in a sentence.

    Returns:
        A report with a table for each test set and protocol.
    """
    from absc.comparison.report import compare_runs, find_results

    runs = [run for root in (folder, *others) for run in find_results(Path(root).expanduser())]
    return compare_runs(runs, baseline, validation, slices)


@naming_the_install()
def export(
    run: str | Path,
    out: str | Path,
    *,
    scheme: str | None = None,
    check: str | Path | None = None,
    calibrate: str | Path | None = None,
    columns: Mapping[str, str | None] | None = None,
    overwrite: bool = False,
) -> "Agreement":
    """Save a run of `model=span` as ONNX with int8 weights, which predicts with no torch.

    Args:
        run: as for `load`.
        out: the folder to write, which then serves as a run in `load` and `evaluate`.
        scheme: as for `load`. The export keeps only that one.
        check: a file of texts on which to compare the two. The default is the demo corpus.
        calibrate: a labelled file that the run has not learnt, on which to fit its confidence.
        columns: for those files, as the `data` setting of this name.
        overwrite: also replace files in `out` that absc did not write.

    Returns:
        How closely the export follows the run.
    """
    from absc.exporting.exporter import export_run
    from absc.inference.loading import locate_run

    return export_run(
        locate_run(run), Path(out).expanduser(), scheme, check, columns, overwrite, calibrate
    )


def _run(command: str, settings: Mapping[str, Any], config_dir: str | Path | None) -> RunResult:
    from absc.config.compose import from_mapping
    from absc.jobs.runner import create_job, run_job

    composed = from_mapping(command, settings, config_dir)
    job = create_job(command, composed, has_subfolder="output_dir" not in settings)
    result = run_job(job)
    assert result is not None
    corpora = {
        name: {"scores": corpus.scores, "validation": corpus.validation}
        for name, corpus in (result.corpora or {}).items()
    }
    return RunResult(
        result.scores, result.validation, result.caveats, result.details, job.folder, corpora
    )
