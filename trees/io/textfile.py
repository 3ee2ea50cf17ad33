"""Reading of users' text files: encodings, line endings and size limits."""

import gzip
import logging
import sys
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TextIO

import chardet

from trees.errors import InputError

MAX_FILE_BYTES = 2**30
MAX_LINE_CHARACTERS = 1_000_000
MAX_NESTING = 200
log = logging.getLogger(__name__)


class TextFile:
    """A text file in any common encoding, perhaps gzipped, that can be read any number of times.

    Args:
        path: The file.
        encoding: Its encoding, if that is known. The file is then streamed, and may have any size.

    Attributes:
        suffix: Its suffix in lower case, without any `.gz`.
        encoding: Its given or detected encoding.

    Raises:
        InputError: It is missing, too large, not text, or not valid in its encoding.
    """

    def __init__(self, path: str | Path, encoding: str | None = None) -> None:
        self.path = Path(path).expanduser()
        self.suffix = Path(self.path.name.lower().removesuffix(".gz")).suffix
        self._is_gzipped = first_bytes(self.path).startswith(b"\x1f\x8b")
        self._longest_line = sys.maxsize - 2 if encoding else MAX_LINE_CHARACTERS
        self.encoding = encoding or self._detect_encoding()

    def _detect_encoding(self) -> str:
        require_size(self.path, self.path.stat().st_size)
        data = self._unpack() if self._is_gzipped else self.path.read_bytes()
        encoding = chardet.detect(data, prefer_superset=True, max_bytes=len(data) or 1)["encoding"]
        if encoding is None:
            raise InputError(f"{self.path} is not a text file.")
        encoding = "utf-8" if _is_damaged_utf8(data, encoding) else encoding
        try:
            data.decode(encoding)
        except UnicodeDecodeError as error:
            line = data[: error.start].decode(encoding, "replace").count("\n") + 1
            cause = f"the file is {encoding}, but the byte {data[error.start]:#04x} is not."
            raise self.error(line, f"{cause} Retype that character.") from error
        if not (data.isascii() or encoding.lower().startswith("utf")):
            log.warning("%s is not UTF-8, so it is read as %s.", self.path, encoding)
        return encoding

    def open(self, keep_ends: bool = False) -> TextIO:
        """Open the text as a stream. Line endings become line feeds, unless `keep_ends` is set."""
        opener = gzip.open if self._is_gzipped else open
        return opener(self.path, "rt", encoding=self.encoding, newline="" if keep_ends else None)

    def read(self, characters: int = -1) -> str:
        """Read that many `characters` from the start, or by default the whole text."""
        with self.open() as stream:
            return stream.read(characters)

    def lines(self, keep_ends: bool = False) -> Iterator[tuple[int, str]]:
        """Read the file line by line.

        Args:
            keep_ends: Whether each line keeps its ending, as written.

        Yields:
            Each line's number, counted from 1, and its text.
        """
        with self.open(keep_ends) as file:
            reads = iter(partial(file.readline, self._longest_line + 2), "")
            for number, line in enumerate(reads, start=1):
                if len(line) > self._longest_line and line[self._longest_line] not in "\r\n":
                    limit = f"{MAX_LINE_CHARACTERS:,} characters"
                    raise self.error(number, f"the line is over the limit of {limit}.")
                line = line.lstrip("\ufeff")  # Joined files keep their marks.
                yield number, line if keep_ends else line.removesuffix("\n")

    def error(self, line: int, cause: str) -> InputError:
        """Build an error that names this file, a `line` number and the `cause`."""
        return line_error(self.path, line, cause)

    def _unpack(self) -> bytes:
        try:
            with gzip.open(self.path) as stream:
                require_size(self.path, stream.seek(MAX_FILE_BYTES + 1))  # Seeking keeps nothing.
                stream.seek(0)
                return stream.read()
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{self.path} is a damaged gzip file ({error}).") from error


def _is_damaged_utf8(data: bytes, detected: str) -> bool:
    """Whether UTF-8 explains half of what is not ASCII. chardet gives up at one bad byte."""
    if data.isascii() or detected.lower().startswith("utf"):
        return False
    text = data.decode("utf-8", "replace")
    return 2 * text.count("\ufffd") <= len(text) - len(text.encode("ascii", "ignore"))


def first_bytes(path: Path) -> bytes:
    """Read the bytes that tell the format of a file, which must exist."""
    if not path.is_file():
        problem = "is not a regular file" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}.")
    with path.open("rb") as file:
        return file.read(16)


def require_size(path: Path, size: int, limit: int | None = None) -> None:
    """Raise `InputError` if `size`, the packed or unpacked bytes of `path`, is over the limit."""
    if size > (limit or MAX_FILE_BYTES):
        most = f"{(limit or 2**30) // 2**30} GiB"
        raise InputError(f"{path} is over the limit of {most}, packed or unpacked. Split it.")


def line_error(path: Path, line: int, cause: str) -> InputError:
    """Build an error that names a file, a `line` number and the `cause`."""
    return InputError(f"{path}, line {line}: {cause}")
