"""A job's folder: holding it, skipping finished work, and setting earlier work aside."""

import logging
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from absc.config.base import Config
from absc.config.encoders import ENCODER_FOLDER, input_location
from absc.config.settings import shareable
from absc.metrics import Predictions
from absc.output.overwriting import is_same_file, require_writable
from absc.runs.card import CARD, is_card, write_card
from absc.runs.job import Job
from absc.runs.result import (
    MODEL,
    RESULT,
    STATUS,
    CorpusResult,
    Result,
    find_result,
    package_versions,
    read_status,
)
from absc.runs.tracking import Tracker, open_tracker, without_folders
from trees.errors import InputError
from trees.io.storage import digest, file_sha256

log = logging.getLogger(__name__)

OVERWRITE = "overwrite=true"
_MODEL_FILES = (MODEL, "weights.pt", ENCODER_FOLDER, "inputs", "last.ckpt", "logs")
_TOKENIZER_FILES = (
    *("tokenizer*.json", "special_tokens_map.json", "added_tokens.json"),
    *("*vocab.*", "merges.txt", "*.model", "bpe.codes", "dict.txt"),
)


class RunFolder:
    """A context that holds a job's folder against other jobs.

    A job's identity is its settings together with the content of all that it reads.

    Args:
        data_hashes, inputs: hashes of the data, and of the encoders, vectors and tree source.
        files: what this kind of job writes, apart from a saved model's files.
    """

    def __init__(
        self,
        job: Job,
        data_hashes: dict[str, str],
        inputs: dict[str, str | None],
        files: Sequence[str] = (),
    ) -> None:
        self.job, self.path, self.checkpoint = job, job.folder, job.folder / "last.ckpt"
        self.tracker = Tracker()
        self._data_hashes, self._inputs, self._files = data_hashes, inputs, list(files)
        hashes: list[object] = [data_hashes, inputs]
        settings = shareable(job.experiment)
        self._without_tokenizers = digest([settings, *hashes])
        if encoders := local_encoders(job.config):
            hashes.append({name: _tokenizer_hash(path) for name, path in encoders.items()})
        self._identity = digest([settings, *hashes])
        # Where a path follows the seed, so do the hashes.
        group = [job.without_seed(settings), *([] if job.templates else hashes)]
        self._group = f"{job.title}-{digest(group)[:8]}"
        self._lock = FileLock(self.path / ".lock")

    def __enter__(self) -> Self:
        files = [*self._files, *read_status(self.path).get("files", [])]
        written = [self.path / name for name in (*_MODEL_FILES, *files, RESULT, STATUS)]
        for key, value in self.job.config.locations():
            source = input_location(value)
            is_written = any(is_same_file(a, b) for a in (source, *source.parents) for b in written)
            # An adapted encoder or a parser is the folder itself.
            if source.exists() and (is_written or (files and is_same_file(source, self.path))):
                raise InputError(f"This job would replace its own {key}. Change output_dir.")
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            log.info("Waiting for the job that is running in %s", self.path)
            self._lock.acquire()
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def finished(self, is_complete: Callable[[Path], bool]) -> Result | None:
        """This very job's result if it can be skipped, and None if the job is free to run.

        Args:
            is_complete: whether a folder with that result holds all else that was asked for.
        """
        config, result = self.job.config, find_result(self.path)
        is_done = result and not config.rerun and self._is_ours(result.identity)
        if is_done and is_complete(self.path):
            log.info("Already finished, so skipped (rerun=true runs it again).")
            status = read_status(self.path)
            if status.pop("error", None):
                self.job.write_status(**status)
            return result
        in_the_way = [self.path / name for name in self._foreign_files()]
        if in_the_way and not config.overwrite:
            cause = f"{in_the_way[0]} is not from a run, and would be overwritten"
            raise InputError(f"{cause}. Choose another output_dir, or set {OVERWRITE}.")
        require_writable(*filter(Path.is_file, in_the_way), inputs=config.inputs(), overwrite=True)
        return None

    def began_per_aspect(self) -> bool:
        """Whether it continues a fit of an earlier release, and so must keep to those batches."""
        status = read_status(self.path)
        is_ours = status.get("identity") in (self._identity, self._without_tokenizers)
        return is_ours and self.checkpoint.exists() and status.get("began_per_aspect", True)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Leave only this job's unfinished work in the folder, and open its `tracker`.

        Costly steps that write nothing come first, so that their failure spares an earlier run.
        """
        job, status = self.job, read_status(self.path)
        attempt, per_aspect = uuid.uuid4().hex[:12], self.began_per_aspect()
        if not (self.path / RESULT).exists() and self._is_ours(status.get("identity")):
            attempt = status["attempt"]  # So that a resumed job keeps its W&B run.
        else:
            self._set_aside([*self._earlier_files(), *self._foreign_files()], attempt)
        job.write_status(
            identity=self._identity, attempt=attempt, files=self._files, began_per_aspect=per_aspect
        )
        settings = without_folders(job.composed.settings)
        with open_tracker(
            job.config.logger,
            self.path,
            id=attempt,
            group=self._group,
            name=f"{job.title}-seed-{job.config.seed}",
            job_type=job.command,
            tags=[f"protocol={job.experiment['protocol']}"] if "protocol" in settings else [],
            config={**settings, "output_dir": job.root.name, "names": job.names},
        ) as self.tracker:
            yield

    def finish(
        self,
        task: str,
        details: dict[str, Any],
        scores: dict[str, float] | None = None,
        predictions: Predictions | None = None,
        caveats: Sequence[str] = (),
        row: dict[str, str] | None = None,
        corpora: dict[str, CorpusResult] | None = None,
    ) -> Result:
        """Write the result, which marks the job as finished. The arguments are its fields."""
        job = self.job
        result = Result(
            task=task,
            names=job.names,
            row=row or {},
            scores=scores or {},
            caveats=list(dict.fromkeys([*caveats, *job.config.caveats()])),
            details=details,
            config=shareable(job.composed.settings),
            seeded=job.composed.seeded,
            templates=shareable(job.templates) or None,
            ignored=sorted(job.ignored),
            versions=package_versions(),
            commits=job.config.commits(),
            data_hashes=self._data_hashes,
            inputs=self._inputs,
            identity=self._identity,
            predictions=predictions or Predictions(),
            corpora=corpora,
        )
        if (self.path / MODEL).exists():
            write_card(self.path, result)
        self.tracker.log_result(result)
        result.write(self.path)
        self.checkpoint.unlink(missing_ok=True)
        return result

    def _is_ours(self, identity: str | None) -> bool:
        if identity == self._without_tokenizers != self._identity:
            log.warning("The run here is too old to show whether its local tokenizer has changed.")
        return identity in (self._identity, self._without_tokenizers)

    def _earlier_files(self) -> list[str]:
        """The names of what a run that began here may have written. Its result comes first."""
        status = read_status(self.path)
        if "identity" not in status and not find_result(self.path):
            return []
        card = [CARD] if is_card(self.path / CARD) else []
        return [RESULT, *_MODEL_FILES, *status.get("files", []), *card, STATUS]

    def _foreign_files(self) -> list[str]:
        """The names that this job writes, and that something other than a run has taken."""
        names = [RESULT, *_MODEL_FILES, *self._files]
        if not read_status(self.path):
            names.append(STATUS)
        earlier = self._earlier_files()
        return [name for name in names if name not in earlier and (self.path / name).exists()]

    def _set_aside(self, names: list[str], attempt: str) -> None:
        """Move these in order, so that a result never stands beside another job's files."""
        if not names:
            return
        archive = self.path / ".replaced" / attempt
        archive.mkdir(parents=True)
        present = {path.name for path in self.path.iterdir()}
        for name in dict.fromkeys(names):
            if name in present:
                (self.path / name).rename(archive / name)
        log.warning("What this job replaces was moved to %s", archive)


def local_encoders(config: Config) -> dict[str, Path]:
    """The folder of each encoder on this disk, by the name of the setting that leads to it."""
    folders = {name: input_location(value) for name, value in config.locations()}
    for name, folder in folders.items():
        is_moved = f"{name.removesuffix('path')}encoder" in folders
        if (folder / "parser.json").is_file() and not is_moved:
            from trees.distill.saved import read_recipe

            folders[name] = Path(read_recipe(folder).encoder)
    return {name: folder for name, folder in folders.items() if (folder / "config.json").is_file()}


def _tokenizer_hash(encoder: Path) -> str:
    files = {file for pattern in _TOKENIZER_FILES for file in encoder.glob(pattern)}
    return digest([(file.name, file_sha256(file)) for file in sorted(files) if file.is_file()])
