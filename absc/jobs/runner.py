"""The one runner of every job."""

from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

from absc.config.compose import Composed
from absc.output.overwriting import require_writable
from absc.runs.folder import OVERWRITE
from absc.runs.job import Job, JobConfig
from absc.runs.result import RESULT, STATUS, Result, read_status
from trees.errors import InputError, first_line
from trees.io.storage import digest

Command = tuple[type[JobConfig], Callable[[Job[Any]], Result | None]]


def create_job(command: str, composed: Composed, has_subfolder: bool) -> Job:
    """A job, with its settings validated. Nothing validates them again."""
    config_class, _ = _command(command)
    config_class.settle(composed)
    config = config_class.read(composed.settings)
    for group in sorted(config.unused() & composed.named & composed.choices.keys()):
        if composed.settings[group] is not None:
            raise InputError(
                f"With these settings, model={composed.choices['model']} reads no {group}, so "
                f"{group}={composed.choices[group]} would change nothing. Leave it out."
            )
    return Job(command, config, composed, has_subfolder)


def run_job(job: Job) -> Result | None:
    """Run a job, and return its result. `induce` has neither a result nor a folder."""
    config, (_, function) = job.config, _command(job.command)
    outputs, has_folder = config.outputs(), job.command != "induce"
    try:
        require_writable(
            *outputs, inputs=config.inputs(), overwrite=config.overwrite, option=OVERWRITE
        )
        if has_folder:  # Whose these two files are is decided once the folder is held.
            require_writable(job.folder / RESULT, job.folder / STATUS, *outputs, overwrite=True)
        return function(job)
    except Exception as error:
        if has_folder and isinstance(error, OSError) and error.errno and not error.filename:
            error.filename = str(job.folder)  # A library's failed write names no file.
        if has_folder:
            _record_failure(job, first_line(error))
        raise


def _record_failure(job: Job, cause: str) -> None:
    # A folder that holds another job is left alone, and a full disk must not hide the cause.
    status = read_status(job.folder)
    is_unclaimed = job.has_subfolder and not (job.folder / STATUS).exists()
    if status.get("settings") == digest(job.experiment) or is_unclaimed:
        with suppress(OSError):
            job.write_status(**status | {"error": cause})


def _command(name: str) -> Command:
    """A command's config and function. Each is imported late, as some need Lightning."""
    module = import_module(f"absc.jobs.{name}")
    return getattr(module, f"{name.capitalize()}Config"), getattr(module, name)
