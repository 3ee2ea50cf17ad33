"""Content hashes, atomic writes, and a cache of arrays."""

import hashlib
import io
import json
import logging
import os
import re
import uuid
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from trees.errors import InputError

log = logging.getLogger(__name__)
_reported_folders: set[Path] = set()


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Write a file so that it appears whole or not at all.

    Args:
        path: The file. Its folder is created if need be.

    Yields:
        A temporary path to write to, which replaces `path` only if the block finishes.
    """
    scratch = path.with_name(f".{uuid.uuid4().hex}.partial{path.suffix}")
    try:
        with naming(path, scratch):
            path.parent.mkdir(parents=True, exist_ok=True)
            yield scratch
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
            scratch.replace(path)
    finally:
        with suppress(OSError):
            scratch.unlink()


@contextmanager
def naming(path: Path, scratch: Path | None = None) -> Iterator[None]:
    """Give `path` to an `OSError` that names no file, as for a full disk, or names `scratch`."""
    try:
        yield
    except OSError as error:
        if error.errno and (error.filename is None or str(error.filename) == str(scratch)):
            raise OSError(error.errno, os.strerror(error.errno), str(path)) from error
        raise


def write_json(path: Path, value: object) -> None:
    """Write `value` to `path` atomically: indented, but with each list of integers on one line."""
    text = json.dumps(value, indent=2)
    text = re.sub(r"\[\n[\d,\s]+\]", lambda match: "".join(match[0].split()), text)
    with atomic_path(path) as scratch:
        scratch.write_text(text + "\n", encoding="utf-8")


@contextmanager
def reading(path: Path | zipfile.Path, newest: int) -> Iterator[dict[str, Any]]:
    """The content of a stored JSON file. If the block finds it malformed, the error says so.

    Args:
        newest: The latest version of its format that can be read.
    """
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is damaged: it is not valid JSON.") from error
    try:
        if (version := content["format"]) > newest:
            raise InputError(f"{path} has format {version}, from a later absc. Upgrade to read it.")
        yield content
    except InputError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise InputError(f"{path} is damaged, or was not written by absc.") from error


class Cache:
    """A folder of arrays that processes share, each under a name such as `v1/ab12.npz`.

    A folder that cannot be written is still read, and new entries last as long as this object.

    Args:
        folder: Where the entries are. It is created with the first one.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._unsaved: dict[str, np.ndarray] = {}

    def get(self, name: str) -> np.ndarray | None:
        """The array stored under `name`, or None if it is absent or damaged."""
        if name in self._unsaved:
            return self._unsaved[name]
        path = self.folder / name
        try:
            content = path.read_bytes()
        except OSError:
            return None
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                return np.load(io.BytesIO(archive.read(f"{path.stem}.npy")))
        except Exception:  # Damage can surface from zipfile, zlib or numpy's header parser.
            log.warning("The cache entry %s is damaged and will be recomputed.", path)
            with suppress(OSError):
                path.unlink()
            return None

    def put(self, name: str, array: np.ndarray) -> None:
        """Store `array` under `name`, in an archive that holds its CRC-32."""
        self._unsaved[name], path = array, self.folder / name
        with self.writing():
            with atomic_path(path) as scratch:
                np.savez(scratch, allow_pickle=False, **{path.stem: array})
            del self._unsaved[name]

    @contextmanager
    def lock(self, name: str, wait: bool = True) -> Iterator[None]:
        """Hold a lock that keeps other processes from doing the same work.

        The block must first check whether the work is done, since the lock file is then removed.

        Args:
            name: The lock file, within the folder.
            wait: Whether to wait for a lock that is held, or to raise `filelock.Timeout`.
        """
        path = self.folder / name
        with ExitStack() as held:
            with self.writing():
                held.enter_context(FileLock(path).acquire(blocking=wait))
            yield
            with suppress(OSError):
                path.unlink()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Abandon the block if it cannot write, with one warning for all caches in one folder."""
        try:
            yield
        except Timeout:
            raise
        except OSError as error:
            if self.folder.parent not in _reported_folders:
                _reported_folders.add(self.folder.parent)
                log.warning(
                    "Cannot write to the cache %s (%s). It is only read, and new work is not kept.",
                    self.folder, error.strerror,
                )  # fmt: skip


def digest(value: object) -> str:
    """128 bits of the SHA-256 of a JSON value. Stored keys depend on this: never change it."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def folder_digest(folder: Path) -> str:
    """A hash of the names and content of all files below `folder` that are not hidden."""
    names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))
    files = [name for name in names if "/." not in f"/{name}" and (folder / name).is_file()]
    return digest([(name, file_sha256(folder / name)) for name in files])


def file_sha256(path: Path) -> str:
    """The SHA-256 of a file in hexadecimal. An unchanged file is read once in a process."""
    status = path.stat()
    return _file_sha256(path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@cache
def _file_sha256(path: Path, *_version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
