"""The finished part of a prediction, kept so that an interrupted one continues."""

import json
import logging
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from absc.document import Evidence, Opinion
from trees.errors import InputError
from trees.io.storage import naming

log = logging.getLogger(__name__)

_FORMAT = 3
_LOCK = "progress.lock"
_STORED = [field.name for field in fields(Opinion) if field.name not in ("tree", "weights")]


class Progress:
    """The opinions of each finished chunk, as a JSON file in `folder`."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._chunks = folder, 0

    def step(self, predict: Callable[[], list[list[Opinion]]]) -> list[list[Opinion]]:
        """The next chunk's opinions, as stored or else from `predict`. No tree is stored."""
        self._chunks += 1
        path = self._folder / f"{self._chunks}.json"
        with suppress(FileNotFoundError, ValueError):  # A kill can cut a file short.
            return [list(map(_restored, group)) for group in json.loads(path.read_bytes())]
        groups = predict()
        stored = [[{name: getattr(o, name) for name in _STORED} for o in g] for g in groups]
        with naming(path):
            path.parent.mkdir(exist_ok=True)
            path.write_text(json.dumps(stored, default=asdict), encoding="ascii")
        return groups


def _restored(stored: dict[str, Any]) -> Opinion:
    """An opinion from JSON, which has made lists of its tuples and objects of its evidence."""
    stored["opinion_spans"] = tuple(map(tuple, stored["opinion_spans"]))
    if stored["evidence"]:
        stored["evidence"] = [Evidence(**word) for word in stored["evidence"]]
    return Opinion(**stored)


def progress_folder(output: Path) -> Path:
    """Where the work on `output` is kept. It is an error if something else has that name."""
    folder = output.with_name(f"{output.name}.partial")
    names = [path.name for path in folder.iterdir()] if folder.is_dir() else []
    is_ours = all(re.fullmatch(rf"{_LOCK}|drafts|v\d+-[0-9a-f]{{32}}", name) for name in names)
    if folder.is_symlink() or folder.is_file() or not is_ours or names == ["drafts"]:
        raise InputError(f"The progress of {output} is kept in {folder}. Move what is there.")
    return folder


@contextmanager
def keeping_progress(folder: Path, identity: str) -> Iterator[Progress]:
    """The progress in `folder`, which is removed when the block finishes.

    Args:
        folder: from `progress_folder`.
        identity: a hash of all that the results depend on. Progress under another is not used.
    """
    try:
        lock = FileLock(folder / _LOCK).acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another `absc predict` is at work in {folder}.") from None
    is_finished = False
    try:
        with lock:
            if (chunks := folder / f"v{_FORMAT}-{identity}").exists():
                log.info("Continuing from the progress in %s", folder)
            elif any(folder.glob("v*")):
                log.warning("The run, input or options have changed, so the work starts again.")
            yield Progress(chunks)
        is_finished = True
    finally:
        # Windows cannot remove a folder while its lock is open.
        if is_finished or not any(folder.glob("v*")):
            shutil.rmtree(folder)
