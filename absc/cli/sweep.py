"""What surrounds a sweep: its plan before the first job, and its report after the last."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from absc.cli.console import Abort
from absc.comparison.render import COLUMNS, records
from absc.comparison.report import compare_runs, report_files
from absc.config.compose import overrides_of, resolve
from absc.jobs.runner import create_job
from absc.output.overwriting import require_writable
from absc.runs.folder import OVERWRITE
from absc.runs.job import Job
from absc.runs.result import RESULT, STATUS
from absc.runs.tracking import open_tracker, without_folders
from trees.errors import InputError

log = logging.getLogger(__name__)
_REPORT = "report"
_planned: list[Job] = []


class PlanSweep(Callback):
    """Validates every job and marks its folder, so that a report can list what never ran."""

    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        try:
            every_job = _jobs(config)
            jobs = [job for job in every_job if job.command != "induce"]
            _require_outputs(every_job, jobs[0].root / _REPORT if jobs else None)
            for job in jobs:
                if not (job.folder / STATUS).exists() and not (job.folder / RESULT).exists():
                    job.write_status()
        except Exception as error:
            raise Abort from error
        _planned.extend(jobs)


def _require_outputs(jobs: list[Job], report: Path | None) -> None:
    """No job may write over what another reads or writes. Each is later checked alone, too."""
    outputs = [path for job in jobs for path in job.config.outputs()]
    inputs = {path for job in jobs for path in job.config.inputs()}
    if report:
        outputs += report_files(report)
    require_writable(*outputs, inputs=inputs, overwrite=True)


def _jobs(config: DictConfig) -> list[Job]:
    if not config.hydra.sweeper._target_.endswith("BasicSweeper"):
        return []  # Other sweepers choose their jobs as they go.
    loader = GlobalHydra.instance().config_loader()
    params = OmegaConf.to_container(config.hydra.sweeper.params or OmegaConf.create())
    stated = [f"{key}={values}" for key, values in cast(dict, params).items()]
    overrides = OverridesParser.create(loader).parse_overrides(stated + overrides_of(config.hydra))
    (sweep,) = BasicSweeper.split_arguments(overrides, None)
    command, jobs = config.hydra.job.config_name, {}
    for arguments in sweep:
        composed = loader.load_configuration(command, arguments, RunMode.RUN)
        jobs[tuple(arguments)] = create_job(command, resolve(composed, composed.hydra), True)
    if command != "induce":
        _require_effect({arguments: job.folder for arguments, job in jobs.items()})
    return list(jobs.values())


def _require_effect(folders: dict[tuple[str, ...], Path]) -> None:
    """Refuse a swept setting that no job reads, as its rows would repeat one job's scores."""
    for first, *others in map(dict.fromkeys, zip(*folders, strict=True)):
        at_first = {folder for arguments, folder in folders.items() if first in arguments}
        if others and at_first == set(folders.values()):
            swept = ",".join([first, *(other.partition("=")[2] for other in others)])
            raise InputError(
                f"{swept} would give the same job each time: it changes no score here."
            )


@contextmanager
def reporting() -> Iterator[None]:
    """Report from the files, since jobs may run elsewhere and a failure skips Hydra's own hook."""
    _planned.clear()
    try:
        yield
    except Exception:
        _report()
        raise
    _report()


def _report() -> None:
    if not _planned:
        return
    report = compare_runs(job.folder for job in _planned)
    print(f"\n{report}", end="", flush=True)
    first = _planned[0]
    folder, overwrite = first.root / _REPORT, first.config.overwrite
    try:
        require_writable(*report_files(folder), overwrite=overwrite, option=OVERWRITE)
    except InputError as error:  # The results are safe, and `absc report` can make it again.
        log.warning("The report above was not saved. %s", error)
    else:
        report.write(folder, overwrite=overwrite)
        log.info("The report is in %s", folder)
    if report.tables:
        identity = {"name": "report", "job_type": "report"}
        with open_tracker(first.config.logger, folder, **identity) as tracker:
            tracker.log_table("summary", COLUMNS, without_folders(records(report.tables)))
