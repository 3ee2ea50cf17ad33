"""GloVe and word2vec text files, indexed once and read a word at a time."""

import codecs
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from statistics import multimode
from typing import BinaryIO

import torch
from filelock import FileLock
from torch import Tensor

from absc import paths
from absc.vectors.embeddings import StaticVectors
from trees.errors import InputError, first_line
from trees.io.storage import atomic_path, file_sha256
from trees.io.textfile import MAX_LINE_CHARACTERS

_GLOVE_REPOSITORY, _GLOVE_FILE = "stanfordnlp/glove", "glove.840B.300d.txt"


class FileVectors(StaticVectors):
    """The vectors of a GloVe or word2vec text file."""

    def __init__(self, path: str) -> None:
        self._path = Path(path).expanduser()
        if not self._path.is_file():
            raise InputError(f"The vector file {self._path} does not exist.")
        with self._path.open("rb") as file:
            head = [line.split() for _, _, line in islice(self._lines(file), 20)]
        has_header = bool(head) and len(head[0]) == 2 and all(map(bytes.isdigit, head[0]))
        self._promised = int(head[0][0]) if has_header else None
        # Some words hold spaces, so go by the commonest width for the size.
        self.size = int(head[0][1]) if has_header else _commonest_size(head)
        if self.size < 1 or len(head) <= has_header:
            raise InputError(f"{self._path} is not a GloVe or word2vec text file.")
        self.fingerprint = file_sha256(self._path)

    def lookup(self, words: Sequence[str]) -> dict[str, Tensor]:
        vectors = {}
        with self._path.open("rb") as file:
            for word in words:
                forms = (word.lower().encode(), word.encode())
                if place := next((self._index[f] for f in forms if f in self._index), None):
                    file.seek(place[1])
                    vectors[word] = self._vector(place[0], file.readline())
        return vectors

    def first_words(self, count: int) -> list[str]:
        """The words of the first lines, which are usually the most frequent."""
        with self._path.open("rb") as file:
            lines = islice(self._lines(file), count)
            return [line.split()[0].decode(errors="replace") for _, _, line in lines]

    @cached_property
    def _index(self) -> dict[bytes, tuple[int, int]]:
        """The line number and byte offset of each word."""
        index: dict[bytes, tuple[int, int]] = {}
        count = 0
        with self._path.open("rb") as file:
            for number, offset, line in islice(self._lines(file), self._promised is not None, None):
                count += 1
                if line.count(b" ") == self.size:  # Much faster than splitting.
                    word = line[: line.index(b" ")]
                else:
                    word, *values = line.rsplit(None, self.size)
                    if len(values) < self.size or _ends_in_number(word):
                        raise self._error(number)
                index.setdefault(word, (number, offset))
        if self._promised not in (None, count):
            raise InputError(
                f"{self._path} has {count} vectors, but its header promises {self._promised}."
            )
        return index

    def _lines(self, file: BinaryIO) -> Iterator[tuple[int, int, bytes]]:
        """The number, offset and content of each line that is not blank."""
        offset = 0
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS), b""), 1):
            if b"\0" in line or b"\r" in line.rstrip() or len(line) == MAX_LINE_CHARACTERS:
                raise InputError(
                    f"{self._path}, line {number}: this is not a UTF-8 line of one word and its "
                    "numbers. Unpack an archive, and convert binary vectors to text."
                )
            if content := line.removeprefix(codecs.BOM_UTF8).strip():
                yield number, offset, content
            offset += len(line)

    def _vector(self, number: int, line: bytes) -> Tensor:
        try:
            vector = torch.tensor([float(value) for value in line.split()[-self.size :]])
        except ValueError as error:
            raise self._error(number) from error
        if len(vector) != self.size or not vector.isfinite().all():
            raise self._error(number)
        return vector

    def _error(self, line: int) -> InputError:
        cause = f"expected a word and {self.size} finite numbers. The file may be cut off."
        return InputError(f"{self._path}, line {line}: {cause}")


def _commonest_size(rows: list[list[bytes]]) -> int:
    return max(multimode(map(len, rows)), default=0) - 1


def _ends_in_number(word: bytes) -> bool:
    """A word with spaces, or a line with too many numbers?"""
    return bool(re.search(rb"\s-?\d\.\d{3,}$", word))


def glove_vectors(path: str | None = None, revision: str | None = None) -> FileVectors:
    """GloVe 840B, from `path`, the data folder, or its makers' copy on the Hugging Face hub.

    `revision` is a commit, tag or branch of that copy. Each is kept in a folder of its own.
    """
    if path is not None:
        return FileVectors(str(path))
    target = paths.data_dir() / "glove" / (revision or "") / _GLOVE_FILE
    if not target.exists():
        with FileLock(target.with_suffix(".lock")):
            if not target.exists():
                _unpack(_download(target.with_suffix(".zip"), revision), target)
    return FileVectors(str(target))


def _download(archive: Path, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        if not archive.exists():
            hf_hub_download(
                _GLOVE_REPOSITORY, archive.name, revision=revision, local_dir=archive.parent
            )
    except Exception as error:  # The hub's errors and its HTTP client's share no base class.
        raise InputError(
            f"Cannot download {archive.name} from {_GLOVE_REPOSITORY} on the Hugging Face hub "
            f"({first_line(error)}). Fetch it another way and put it at {archive}."
        ) from error
    return archive


def _unpack(archive: Path, target: Path) -> None:
    try:
        with (
            zipfile.ZipFile(archive) as packed,
            packed.open(target.name) as source,
            atomic_path(target) as scratch,
            scratch.open("wb") as sink,
        ):
            shutil.copyfileobj(source, sink)
    except (zipfile.BadZipFile, zlib.error, KeyError) as error:
        raise InputError(f"{archive} is damaged. Delete it to download it again.") from error
