"""Text files as people save them: the one place that settles encodings, line ends and limits."""

import codecs
import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from trees.errors import InputError

MAX_FILE_BYTES = 2**30
MAX_LINE_CHARACTERS = 1_000_000
MAX_NESTING = 200
_BLOCK = 2**20
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # Before UTF-16, whose mark it starts with.
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_BINARY = {
    b"PK\x03\x04": "a workbook or zip archive. Save it as CSV, or unpack it",
    b"\xd0\xcf\x11\xe0": "an Excel workbook. Save it as CSV",
    b"\x1f\x8b": "compressed. Unpack it",
    b"PAR1": "a Parquet file. Export it as CSV or JSON Lines",
}
log = logging.getLogger(__name__)


class TextFile:
    """A checked file that can be read any number of times, a line at a time."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        if not self.path.is_file():
            problem = "is not a regular file" if self.path.exists() else "does not exist"
            raise InputError(f"{self.path} {problem}.")
        if self.path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{self.path} is over the limit of 1 GiB. Split it.")
        self.encoding = self._detect_encoding()

    def open(self) -> TextIO:
        return self.path.open(encoding=self.encoding)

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
        return InputError(f"{self.path}, line {line}: {cause}")

    def _detect_encoding(self) -> str:
        with self.path.open("rb") as file:
            head = file.read(4096)
        for magic, advice in _BINARY.items():
            if head.startswith(magic):
                raise InputError(f"{self.path} is {advice}.")
        stated = next((name for mark, name in _MARKS.items() if head.startswith(mark)), None)
        if not stated and b"\0" in head:
            even, odd = head[::2].count(0), head[1::2].count(0)
            if min(even, odd) * 4 > max(even, odd) or max(even, odd) < len(head) / 20:
                raise InputError(f"{self.path} is not a text file: it holds NUL bytes.")
            stated = "utf-16-le" if odd > even else "utf-16-be"

        encoding = stated or "utf-8"
        line, has_non_ascii = self._first_bad_line(encoding)
        if line is None:
            return encoding
        # Sound UTF-8 beside bad bytes is a damaged or mixed file, not a legacy one.
        if not stated and not has_non_ascii:
            legacy = _declared_encoding(head) or "windows-1252"
            if self._first_bad_line(legacy)[0] is None:
                log.warning("%s is not UTF-8, so it is read as %s.", self.path, legacy)
                return legacy
        raise self.error(line, f"the bytes are not valid {encoding}. Save the file as UTF-8.")

    def _first_bad_line(self, encoding: str) -> tuple[int | None, bool]:
        """Where decoding first fails, and whether anything beyond ASCII decodes well."""
        marker = "\udfff"  # No sound decoding yields a lone surrogate.
        codecs.register_error("mark", lambda error: (marker, error.end))
        first, line, has_non_ascii = None, 1, False
        with self.path.open(encoding=encoding, errors="mark") as file:
            while block := file.read(_BLOCK):
                if first is None and marker in block:
                    first = line + block.count("\n", 0, block.index(marker))
                line += block.count("\n")
                has_non_ascii |= not block.replace(marker, "").isascii()
        return first, has_non_ascii


def _declared_encoding(head: bytes) -> str | None:
    """The legacy encoding that an XML declaration names, unless Windows-1252 covers it."""
    match = re.match(rb"""\s*<\?xml[^>]*encoding=["']([\w-]+)""", head)
    try:
        name = codecs.lookup(match[1].decode()).name if match else "utf-8"
        "".encode(name)
    except LookupError:
        return None
    return None if name.startswith(("utf", "iso8859-1", "ascii")) and name != "iso8859-15" else name
