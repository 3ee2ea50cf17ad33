"""What every task says of itself, and the one runner that serves them all."""

import logging
from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar

from absc.runs.folder import RunFolder, record_failure, require_outputs
from absc.runs.job import Job, JobSettings
from absc.runs.result import Evidence, Outcome, Result, make_result
from absc.runs.tracking import Tracker, track
from trees.errors import first_line

log = logging.getLogger(__name__)


class Work(ABC):
    """A task whose data is read and checked, with all that is costly still to do."""

    evidence: Evidence
    own_files: ClassVar[tuple[str, ...]] = ()  # What it writes, beside a saved model's files.

    def is_complete(self, folder: Path) -> bool:
        """Whether a folder that holds this job's result has all else that was asked for."""
        return True

    def warm_up(self) -> None:  # noqa: B027
        """The costly steps that write nothing in the folder. If they fail, an earlier run stays."""

    @abstractmethod
    def run(self, folder: RunFolder, tracker: Tracker) -> Outcome: ...

    def describe(self, folder: Path, result: Result) -> None:  # noqa: B027
        """Write what needs the result, just before the result itself marks the job as finished."""


class Task(JobSettings):
    """Its fields are its command's settings. The runner owns the folder, skipping and tracking."""

    @abstractmethod
    def prepare(self) -> Work: ...

    def objective(self, result: Result) -> float | None:
        """What a tuner may maximise. It is never a score on test data."""
        return None

    def execute(self, job: Job) -> Result:
        try:
            require_outputs(job)
            work = self.prepare()
            with RunFolder(job, work.evidence, work.own_files) as folder:
                return self._finished(work, folder) or _run(work, folder)
        except Exception as error:
            record_failure(job, first_line(error))
            raise

    def _finished(self, work: Work, folder: RunFolder) -> Result | None:
        if self.rerun or not (result := folder.result()) or not work.is_complete(folder.path):
            return None
        log.info("Already finished, so skipped (rerun=true runs it again).")
        folder.confirm()
        return result


def _run(work: Work, folder: RunFolder) -> Result:
    folder.require_free()
    work.warm_up()
    folder.begin()
    with track(folder.job, folder.attempt, folder.group) as tracker:
        result = make_result(folder.job, work.evidence, folder.identity, work.run(folder, tracker))
        work.describe(folder.path, result)
        tracker.log_result(result)
        folder.finish(result)
    return result
