"""A job's folder through its life: planned, running, failed or finished."""

import logging
import shutil
import uuid
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from absc.config.encoders import input_location
from absc.config.settings import shareable, without
from absc.runs.card import CARD, is_card
from absc.runs.formats import FORMAT, read_versioned
from absc.runs.job import Job
from absc.runs.result import Evidence, Result, read_result
from trees.errors import InputError
from trees.io.storage import digest, write_json

log = logging.getLogger(__name__)
RESULT, STATUS = "result.json", "job.json"
_MODEL_FILES = ("model.json", "weights.pt", "encoder", "inputs", "last.ckpt", "logs")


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
    status = {"title": job.title, "seed": job.settings.seed, "settings": digest(job.experiment)}
    write_json(job.folder / STATUS, {"format": FORMAT, **status, **more})


class RunFolder:
    """A job's identity is its settings together with the content of all that it reads.

    As a context, it holds the folder against other jobs.
    """

    def __init__(self, job: Job, evidence: Evidence, own_files: Collection[str] = ()) -> None:
        """`own_files` are those that this kind of job writes, beside a saved model's."""
        self.job, self.path = job, job.folder
        self.checkpoint = self.path / "last.ckpt"
        settings, hashes = shareable(job.experiment), [evidence.data_hashes, evidence.inputs]
        self.identity = digest([settings, *hashes])
        self.group = f"{job.title}-{digest([without(settings, job.seeded), *hashes])[:8]}"
        self.attempt = uuid.uuid4().hex[:12]
        self._own_files = list(dict.fromkeys([*_MODEL_FILES, *own_files]))
        self._lock = FileLock(self.path / ".lock")

    def __enter__(self) -> "RunFolder":
        files = [*self._own_files, *read_status(self.path).get("files", [])]
        own = [(self.path / name).resolve() for name in files]
        # An adapted encoder or a parser is the folder itself.
        itself = [self.path.resolve()] * (not set(files) <= set(_MODEL_FILES))
        for key, value in self.job.settings.locations():
            source = input_location(value)
            is_own = any(map(source.is_relative_to, own)) or source in itself
            if source.exists() and is_own:
                raise InputError(f"This job would replace its own {key}. Change output_dir.")
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            log.info("Waiting for the job that is running in %s", self.path)
            self._lock.acquire()
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def result(self) -> Result | None:
        """This very job's result, if it has one."""
        with suppress(InputError, FileNotFoundError):
            if (result := read_result(self.path / RESULT))["identity"] == self.identity:
                return result
        return None

    def clear_failure(self) -> None:
        if (status := read_status(self.path)).pop("error", None):
            write_json(self.path / STATUS, status)

    def begin(self) -> None:
        """Leave only this job's own unfinished work in the folder."""
        status = read_status(self.path)
        if status.get("identity") == self.identity and not (self.path / RESULT).exists():
            self.attempt = status["attempt"]
        else:
            if "identity" in status or (self.path / RESULT).exists():
                self._set_aside(status.get("files", []))
            if taken := [name for name in self._own_files if (self.path / name).exists()]:
                cause = f"{self.path / taken[0]} is not from a run, and would be overwritten"
                raise InputError(f"{cause}. Choose another output_dir.")
        files = [name for name in self._own_files if name not in _MODEL_FILES]
        _write_status(self.job, identity=self.identity, attempt=self.attempt, files=files)

    def finish(self, result: Result) -> None:
        write_json(self.path / RESULT, result)
        self.checkpoint.unlink(missing_ok=True)

    def _set_aside(self, files: list[str]) -> None:
        archive = self.path / ".replaced" / self.attempt
        archive.mkdir(parents=True)
        present = {path.name for path in self.path.iterdir()}
        card = [CARD] * is_card(self.path / CARD)
        # The result moves first, so that it never stands beside another job's files.
        for name in dict.fromkeys([RESULT, *_MODEL_FILES, *files, *card, STATUS]):
            if name in present:
                shutil.move(self.path / name, archive / name)
        log.warning("The earlier run in this folder was moved to %s", archive)
