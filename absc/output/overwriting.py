"""Whether a path may be written, and the records by which absc knows its earlier output.

A record is the SHA-256 of what was last written to one path. Records are kept away from the
user's folders. Without one, a file counts as the user's, so losing them never loses data.
"""

import logging
import os
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import platformdirs

from absc.paths import cache_dir
from trees.errors import InputError
from trees.io.storage import atomic_path, digest, file_sha256

log = logging.getLogger(__name__)
_RECORDS = "written/v1"


def require_writable(
    *outputs: Path | None,
    inputs: Iterable[str | Path | None] = (),
    overwrite: bool = False,
    option: str = "--overwrite",
) -> None:
    """Raise `InputError` unless every one of these files may be written. It creates nothing.

    Call it before any work, with all of a command's outputs and inputs. Call `record_output` once
    each file is in its place, or the next run will not replace it.

    A file that exists is replaced if it is empty, if it is absc's earlier output and unchanged
    since, or with `overwrite`. An input is never replaced, under whatever name or link.

    Args:
        outputs: files, not folders, with `~` expanded. None is passed over.
        inputs: the files and folders that are read. A folder, such as a run or an encoder, stands
            for every file in it apart from recorded output. None, and names that are not on this
            disk, such as a hub's, are passed over.
        overwrite: also replace files that are not absc's.
        option: how this command's user says `overwrite`, for the error message.
    """
    paths = [path for path in outputs if path is not None]
    sources = [Path(source).expanduser() for source in inputs if source]
    for number, path in enumerate(paths):
        if any(_is_same_output(path, other) for other in paths[:number]):
            raise InputError(f"Two outputs would be written to {path}. Give each its own name.")
        try:
            if path.exists():
                _require_replaceable(path, sources, overwrite, option)
            _require_parent(path)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def record_output(*paths: Path | None) -> None:
    """Note that absc has just written these files, so that a later run may replace them."""
    for path in filter(None, paths):
        content = file_sha256(path)
        for record in _records(path):
            with suppress(OSError):
                with atomic_path(record) as scratch:
                    scratch.write_text(content, encoding="ascii")
                break
        else:
            log.warning("No record of %s can be kept, so replacing it will need overwrite.", path)


def is_earlier_output(path: Path) -> bool:
    """Whether the file holds exactly what absc last wrote to this path."""
    for record in _records(path):
        with suppress(OSError):
            if record.read_bytes() == file_sha256(path).encode():
                return True
    return False


def _records(path: Path) -> list[Path]:
    """The user's state folder serves where the cache is shared, and can only be read."""
    name = digest(os.path.realpath(path))
    return [home / _RECORDS / name for home in (cache_dir(), platformdirs.user_state_path("absc"))]


def _require_replaceable(path: Path, sources: list[Path], overwrite: bool, option: str) -> None:
    if not path.is_file():
        kind = "a folder" if path.is_dir() else "not a plain file"
        raise InputError(f"Cannot write {path}: it is {kind}.")
    is_earlier = is_earlier_output(path)
    for source in sources:
        files = source.rglob("*") if source.is_dir() and not is_earlier else [source]
        if same := next((file for file in files if is_same_file(path, file)), None):
            raise InputError(f"The output {path} would overwrite the input, {same}.")
    if not (overwrite or is_earlier or path.stat().st_size == 0):
        raise InputError(
            f"{path} exists, and is not absc's earlier output or has changed since. "
            f"Choose another name, or replace it with {option}."
        )
    if not os.access(path, os.W_OK):
        raise InputError(f"Cannot write {path}: it is read-only.")
    try:
        path.open("r+b").close()
    except PermissionError as error:  # As on Windows, where Excel locks what it has open.
        raise InputError(f"Cannot write {path}: another program has it open.") from error


def _require_parent(path: Path) -> None:
    """Missing folders are made when the file is, so the nearest one that exists decides."""
    folder = next(parent for parent in path.absolute().parents if os.path.lexists(parent))
    if not folder.is_dir():
        raise InputError(f"Cannot write {path}: {folder} is not a folder.")
    # On Windows, tempfile would try a folder without permission for ever.
    probe = folder / f".{uuid.uuid4().hex}"
    probe.touch(exist_ok=False)
    probe.unlink()


def _is_same_output(path: Path, other: Path) -> bool:
    """Many disks ignore letter case, and files that do not exist yet cannot be compared."""
    names = {os.path.realpath(name).casefold() for name in (path, other)}
    return len(names) == 1 or is_same_file(path, other)


def is_same_file(path: Path, other: Path) -> bool:
    """Whether both exist and are one file or folder, under whatever names."""
    with suppress(OSError):
        return path.samefile(other)
    return False
