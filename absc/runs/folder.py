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
from absc.output.paths import is_same_file, require_writable
from absc.runs.card import CARD, is_card
from absc.runs.formats import FORMAT, read_versioned
from absc.runs.job import Job
from absc.runs.result import Evidence, Result, read_result
from absc.runs.tokenizers import differs_from_copies, local_encoders, tokenizer_digest
from trees.errors import InputError
from trees.io.storage import digest, write_json

log = logging.getLogger(__name__)
RESULT, STATUS = "result.json", "job.json"
OVERWRITE = "overwrite=true"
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


def require_outputs(job: Job) -> None:
    """Refuse a folder that cannot be written, and other outputs that may not be."""
    settings = job.settings
    # Whose these two are is decided once the folder is held.
    require_writable(job.folder / RESULT, job.folder / STATUS, *job.outputs, overwrite=True)
    require_writable(
        *job.outputs, inputs=settings.inputs(), overwrite=settings.overwrite, option=OVERWRITE
    )


def record_failure(job: Job, cause: str) -> None:
    status = read_status(job.folder)
    # A folder that holds another job is left alone, and a full disk must not hide the cause.
    is_unclaimed = job.has_subfolder and not (job.folder / STATUS).exists()
    if status.get("settings") == digest(job.experiment) or is_unclaimed:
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
        settings = shareable(job.experiment)
        hashes: list[object] = [evidence.data_hashes, evidence.inputs]
        self._encoders = local_encoders(job.settings)
        self._tokenizers = {name: tokenizer_digest(path) for name, path in self._encoders.items()}
        self._without_tokenizers = digest([settings, *hashes])
        if self._tokenizers:
            hashes.append(self._tokenizers)
        self.identity = digest([settings, *hashes])
        self.group = f"{job.title}-{digest([without(settings, job.seeded), *hashes])[:8]}"
        self.attempt = uuid.uuid4().hex[:12]
        self._own_files = list(dict.fromkeys([*_MODEL_FILES, *own_files]))
        self._lock = FileLock(self.path / ".lock")

    def __enter__(self) -> "RunFolder":
        files = [*self._own_files, *read_status(self.path).get("files", [])]
        written = [self.path / name for name in (*files, RESULT, STATUS)]
        # An adapted encoder or a parser is the folder itself.
        fills_folder = not set(files) <= set(_MODEL_FILES)
        for key, value in self.job.settings.locations():
            source = input_location(value)
            homes = (source, *source.parents)
            is_written = any(is_same_file(home, path) for home in homes for path in written)
            if source.exists() and (
                is_written or (fills_folder and is_same_file(source, self.path))
            ):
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
            if self._is_this_job((result := read_result(self.path / RESULT))["identity"]):
                return result
        return None

    def confirm(self) -> None:
        """Note that the result here stands: with no failure, and for these tokenizers."""
        status = read_status(self.path)
        confirmed = {key: value for key, value in status.items() if key != "error"}
        if self._tokenizers and status.get("identity") == self._without_tokenizers:
            confirmed["tokenizers"] = self._tokenizers
        if confirmed != status:
            write_json(self.path / STATUS, confirmed)

    def require_free(self) -> None:
        """Refuse a folder in which something that no run wrote is in this job's way."""
        settings = self.job.settings
        paths = [self.path / name for name in self._in_the_way()]
        if paths and not settings.overwrite:
            cause = f"{paths[0]} is not from a run, and would be overwritten"
            raise InputError(f"{cause}. Choose another output_dir, or set {OVERWRITE}.")
        require_writable(*filter(Path.is_file, paths), inputs=settings.inputs(), overwrite=True)

    def begin(self) -> None:
        """Leave only this job's own unfinished work in the folder."""
        status = read_status(self.path)
        if not (self.path / RESULT).exists() and self._is_this_job(status.get("identity")):
            self.attempt = status["attempt"]
        else:
            self.require_free()
            self._set_aside([*self._earlier_run(), *self._in_the_way()])
        files = [name for name in self._own_files if name not in _MODEL_FILES]
        _write_status(self.job, identity=self.identity, attempt=self.attempt, files=files)

    def finish(self, result: Result) -> None:
        write_json(self.path / RESULT, result)
        self.checkpoint.unlink(missing_ok=True)

    def _is_this_job(self, identity: str | None) -> bool:
        """An identity may leave the tokenizers out. What the folder keeps of them then decides."""
        if identity == self.identity:
            return True
        if identity != self._without_tokenizers:
            return False
        if confirmed := read_status(self.path).get("tokenizers"):
            return confirmed == self._tokenizers
        if not (self.path / RESULT).exists():  # Its copies are not whole yet.
            return True
        return not any(differs_from_copies(path, self.path) for path in self._encoders.values())

    def _earlier_run(self) -> list[str]:
        """The names of what a run that began here may have written. Its result comes first."""
        status = read_status(self.path)
        if "identity" not in status:
            try:
                read_result(self.path / RESULT)
            except (InputError, FileNotFoundError):
                return []
        card = [CARD] if is_card(self.path / CARD) else []
        return [RESULT, *_MODEL_FILES, *status.get("files", []), *card, STATUS]

    def _in_the_way(self) -> list[str]:
        """The names that this job writes, and that something other than a run has taken."""
        names = [RESULT, *self._own_files]
        if not read_status(self.path):
            names.append(STATUS)
        earlier = self._earlier_run()
        return [name for name in names if name not in earlier and (self.path / name).exists()]

    def _set_aside(self, names: list[str]) -> None:
        """In the order given, so that a result never stands beside another job's files."""
        if not names:
            return
        archive = self.path / ".replaced" / self.attempt
        archive.mkdir(parents=True)
        present = {path.name for path in self.path.iterdir()}
        for name in dict.fromkeys(names):
            if name in present:
                shutil.move(self.path / name, archive / name)
        log.warning("What this job replaces was moved to %s", archive)
