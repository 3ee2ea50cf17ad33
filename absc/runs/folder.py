"""A job's folder through its life: planned, running, failed or finished."""

import logging
import shutil
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from absc.config.settings import flatten, shareable, without
from absc.config.sources import encoder_location
from absc.runs.formats import FORMAT, read_versioned
from absc.runs.job import Job
from absc.runs.result import Result, read_result
from trees.errors import InputError
from trees.io.storage import digest, write_json

log = logging.getLogger(__name__)
RESULT, STATUS = "result.json", "job.json"
# The result moves first, so that it never stands beside another job's files.
_OWN_FILES = (RESULT, "model.json", "weights.pt", "encoder", "inputs", "last.ckpt", "logs", STATUS)
_READ_FROM = ("model", "encoder", "pipeline", "path", "train", "dev", "test")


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
    if status.get("settings") == digest(job.experiment) or (job.has_subfolder and not status):
        with suppress(OSError):
            _write_status(job, **{**status, "error": cause})


def _write_status(job: Job, /, **more: Any) -> None:
    status = {"title": job.title, "seed": job.config["seed"], "settings": digest(job.experiment)}
    write_json(job.folder / STATUS, {"format": FORMAT, **status, **more})


class RunFolder:
    """A job's identity is its settings together with the content of all that it reads.

    As a context, it holds the folder against other jobs.
    """

    def __init__(
        self, job: Job, data_hashes: Mapping[str, str], inputs: Mapping[str, str | None]
    ) -> None:
        self.job, self.data_hashes, self.inputs = job, dict(data_hashes), dict(inputs)
        self.path = job.folder
        self.checkpoint = self.path / "last.ckpt"
        settings = shareable(job.experiment)
        self.identity = digest([settings, self.data_hashes, self.inputs])
        shared = digest([without(settings, job.seeded), self.data_hashes, self.inputs])
        self.group = f"{job.title}-{shared[:8]}"
        self.attempt = uuid.uuid4().hex[:12]
        self._lock = FileLock(self.path / ".lock")

    def __enter__(self) -> "RunFolder":
        own = [(self.path / name).resolve() for name in _OWN_FILES]
        for key, value in flatten(self.job.experiment):
            if isinstance(value, str) and key.split(".")[-1] in _READ_FROM:
                source = Path(encoder_location(value)).expanduser().resolve()
                if source.exists() and any(map(source.is_relative_to, own)):
                    raise InputError(f"This job would replace its own {key}. Change output_dir.")
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            log.info("Waiting for the job that is running in %s", self.path)
            self._lock.acquire()
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def finished(self) -> Result | None:
        """This very job's result, unless it is to be run again."""
        with suppress(InputError, FileNotFoundError):
            result = read_result(self.path / RESULT)
            if result["identity"] == self.identity and not self.job.config["rerun"]:
                log.info("Already finished, so skipped (rerun=true runs it again).")
                if (status := read_status(self.path)).pop("error", None):
                    write_json(self.path / STATUS, status)
                return result
        return None

    def begin(self) -> None:
        """Leave only this job's own unfinished work in the folder."""
        status = read_status(self.path)
        if status.get("identity") == self.identity and not (self.path / RESULT).exists():
            self.attempt = status["attempt"]
        elif "identity" in status or (self.path / RESULT).exists():
            self._set_aside()
        elif taken := [name for name in _OWN_FILES[:-1] if (self.path / name).exists()]:
            cause = f"{self.path / taken[0]} is not from a run, and would be overwritten"
            raise InputError(f"{cause}. Choose another output_dir.")
        _write_status(self.job, identity=self.identity, attempt=self.attempt)

    def finish(self, result: Result) -> None:
        write_json(self.path / RESULT, result)
        self.checkpoint.unlink(missing_ok=True)

    def _set_aside(self) -> None:
        archive = self.path / ".replaced" / self.attempt
        archive.mkdir(parents=True)
        for name in _OWN_FILES:
            if (self.path / name).exists():
                shutil.move(self.path / name, archive / name)
        log.warning("The earlier run in this folder was moved to %s", archive)
