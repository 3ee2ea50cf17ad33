"""The finished part of a prediction, kept so that an interrupted one continues."""

import json
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock, Timeout

from trees.errors import InputError

log = logging.getLogger(__name__)
_FORMAT = 1
_JOURNAL, _LOCK, _DRAFTS = "progress.jsonl", "progress.lock", "drafts"


class Progress:
    """A journal in JSON Lines: the format and the job's identity, then a line for each step.

    Attributes:
        drafts: a folder in which to write outputs until they are whole.
        steps: how many steps have been recalled or recorded.
    """

    def __init__(self, journal: BinaryIO, identity: str, drafts: Path) -> None:
        self._journal, self.drafts, self.steps = journal, drafts, 0
        header = {"format": _FORMAT, "identity": identity}
        if self._read() == header:
            log.info("Continuing from the progress in %s", drafts.parent)
            return
        if journal.tell():
            log.warning("The run, input or options have changed, so the prediction starts again.")
        journal.seek(0)
        journal.truncate()
        self._write(header)

    def recall(self) -> Any:
        """The result of the next step, or None if that step is still to be done."""
        result = self._read()
        self.steps += result is not None
        return result

    def record(self, result: object) -> None:
        """Keep the result, a JSON value, of the step that could not be recalled."""
        self._write(result)
        self.steps += 1

    def _read(self) -> Any:
        start = self._journal.tell()
        line = self._journal.readline()
        try:
            if line.endswith(b"\n"):
                return json.loads(line)
        except ValueError:
            pass
        self._journal.seek(start)  # A kill can cut the last line short.
        self._journal.truncate()
        return None

    def _write(self, value: object) -> None:
        self._journal.write(json.dumps(value).encode() + b"\n")
        self._journal.flush()


def progress_folder(output: Path) -> Path:
    """Where the work on `output` is kept. It is an error if something else has that name."""
    folder = output.with_name(f"{output.name}.partial")
    names = {path.name for path in folder.iterdir()} if folder.is_dir() else set()
    is_ours = names <= {_JOURNAL, _LOCK, _DRAFTS} and names != {_DRAFTS}
    if folder.is_symlink() or folder.is_file() or not is_ours:
        raise InputError(f"The progress of {output} is kept in {folder}. Move what is there.")
    return folder


@contextmanager
def keeping_progress(folder: Path, identity: str) -> Iterator[Progress]:
    """The progress in `folder`, which is removed when the block finishes.

    Args:
        folder: from `progress_folder`.
        identity: of all that the results depend on. Progress under another one is discarded.
    """
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / _LOCK).acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another `absc predict` is at work in {folder}.") from None
    with lock, (folder / _JOURNAL).open("a+b") as journal:
        shutil.rmtree(folder / _DRAFTS, ignore_errors=True)
        (folder / _DRAFTS).mkdir()
        journal.seek(0)
        progress = Progress(journal, identity, folder / _DRAFTS)
        try:
            yield progress
        except InputError:
            if not progress.steps:
                shutil.rmtree(folder)
            raise
        shutil.rmtree(folder / _DRAFTS)
    shutil.rmtree(folder)
