"""A job's folder through its life: planned, running, failed or finished."""

import logging
import shutil
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from absc.runs.formats import FORMAT, read_versioned
from absc.runs.job import Job
from absc.runs.result import Result, read_result
from absc.settings import shareable, without_seeds
from trees.errors import InputError
from trees.storage import digest, write_json

log = logging.getLogger(__name__)
RESULT, STATUS = "result.json", "job.json"
# The result moves first, so that it never stands beside another job's files.
_OWN_FILES = (RESULT, "model.json", "weights.pt", "encoder", "inputs", "last.ckpt", "logs", STATUS)


def read_status(folder: Path) -> dict[str, Any]:
    """What job.json says, or nothing if it is absent or damaged."""
    try:
        return read_versioned(folder / STATUS, ("title", "seed", "settings"))
    except (InputError, FileNotFoundError):
        return {}


def plan(job: Job) -> None:
    """Announce a job, so that a report can tell if it never ran."""
    if not (job.folder / STATUS).exists() and not (job.folder / RESULT).exists():
        _write_status(job)


def record_failure(job: Job, cause: str) -> None:
    status = read_status(job.folder)
    # A folder that holds another job is left alone, and a full disk must not hide the cause.
    if status.get("settings") == digest(job.experiment) and not (job.folder / RESULT).exists():
        with suppress(OSError):
            write_json(job.folder / STATUS, {**status, "error": cause})


def _write_status(job: Job, **more: str) -> None:
    status = {"title": job.title, "seed": job.config["seed"], "settings": digest(job.experiment)}
    write_json(job.folder / STATUS, {"format": FORMAT, **status, **more})


class RunFolder:
    """A job's identity is its settings together with the content of all that it reads."""

    def __init__(
        self, job: Job, data_hashes: Mapping[str, str], inputs: Mapping[str, str | None]
    ) -> None:
        self.job, self.data_hashes, self.inputs = job, dict(data_hashes), dict(inputs)
        self.path = job.folder
        self.checkpoint = self.path / "last.ckpt"
        settings = shareable(job.experiment)
        self.identity = digest([settings, self.data_hashes, self.inputs])
        shared = digest([without_seeds(settings), self.data_hashes, self.inputs])
        self.group = f"{job.title}-{shared[:8]}"
        self.attempt = uuid.uuid4().hex[:12]
        self.path.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=self.path).close()  # Fail now if nothing can be written.

    def finished(self) -> Result | None:
        """This very job's result, unless it is to be run again."""
        with suppress(InputError, FileNotFoundError):
            result = read_result(self.path / RESULT)
            if result["identity"] == self.identity and not self.job.config["rerun"]:
                log.info("Already finished, so skipped (rerun=true runs it again).")
                return result
        return None

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Hold the folder, which then has only this job's own unfinished work in it."""
        with ExitStack() as held:
            try:
                held.enter_context(FileLock(self.path / ".lock").acquire(blocking=False))
            except Timeout as error:
                raise InputError(f"Another job is running in {self.path}.") from error
            status = read_status(self.path)
            if status.get("identity") == self.identity and not (self.path / RESULT).exists():
                self.attempt = status["attempt"]
            else:
                self._set_aside(is_run="identity" in status)
            _write_status(self.job, identity=self.identity, attempt=self.attempt)
            yield

    def finish(self, result: Result) -> None:
        write_json(self.path / RESULT, result)
        self.checkpoint.unlink(missing_ok=True)

    def _set_aside(self, is_run: bool) -> None:
        if not is_run and not (self.path / RESULT).exists():
            taken = [name for name in _OWN_FILES[1:-2] if (self.path / name).exists()]
            if taken:
                cause = f"{self.path / taken[0]} is not from a run, and would be overwritten"
                raise InputError(f"{cause}. Choose another output_dir.")
            return
        archive = self.path / ".replaced" / self.attempt
        archive.mkdir(parents=True)
        for name in _OWN_FILES:
            if (self.path / name).exists():
                shutil.move(self.path / name, archive / name)
        log.warning("The earlier run in this folder was moved to %s", archive)
