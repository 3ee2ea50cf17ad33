"""Text files as people save them: the one place that settles encodings, line ends and limits."""

import gzip
import logging
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import chardet

from trees.errors import InputError

MAX_FILE_BYTES = 2**30
MAX_LINE_CHARACTERS = 1_000_000
MAX_NESTING = 200
log = logging.getLogger(__name__)


class TextFile:
    """A checked file, perhaps gzipped, that can be read any number of times."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self.suffix = Path(self.path.name.lower().removesuffix(".gz")).suffix
        self._is_gzipped = first_bytes(self.path).startswith(b"\x1f\x8b")
        data = self._unpack() if self._is_gzipped else self.path.read_bytes()
        encoding = chardet.detect(data, prefer_superset=True, max_bytes=len(data) or 1)["encoding"]
        if encoding is None:
            raise InputError(f"{self.path} is not a text file.")
        self.encoding = encoding
        if not (data.isascii() or encoding.lower().startswith("utf")):
            log.warning("%s is not UTF-8, so it is read as %s.", self.path, encoding)

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        try:
            opener = gzip.open if self._is_gzipped else open
            with opener(self.path, "rt", encoding=self.encoding) as stream:
                yield stream
        except UnicodeDecodeError as error:
            cause = f"is not valid {self.encoding} ({error.reason}). Save it as UTF-8."
            raise InputError(f"{self.path} {cause}") from error

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line's number and text, without its ending."""
        with self.open() as file:
            reads = iter(lambda: file.readline(MAX_LINE_CHARACTERS + 1), "")
            for number, read in enumerate(reads, start=1):
                line = read.removesuffix("\n")
                if len(line) > MAX_LINE_CHARACTERS:
                    limit = f"{MAX_LINE_CHARACTERS:,} characters"
                    raise self.error(number, f"the line is over the limit of {limit}.")
                yield number, line.lstrip("\ufeff")  # Joined files keep their marks.

    def error(self, line: int, cause: str) -> InputError:
        return line_error(self.path, line, cause)

    def _unpack(self) -> bytes:
        try:
            with gzip.open(self.path) as stream:
                require_size(self.path, stream.seek(MAX_FILE_BYTES + 1))  # Seeking keeps nothing.
                stream.seek(0)
                return stream.read()
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{self.path} is a damaged gzip file ({error}).") from error


def first_bytes(path: Path) -> bytes:
    """The four that tell a binary format, of a file that exists and is within the limit."""
    if not path.is_file():
        problem = "is not a regular file" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}.")
    require_size(path, path.stat().st_size)
    with path.open("rb") as file:
        return file.read(4)


def require_size(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{path} is over the limit of 1 GiB, packed or unpacked. Split it.")


def line_error(path: Path, line: int, cause: str) -> InputError:
    return InputError(f"{path}, line {line}: {cause}")
