"""A stream that can be read again without being held in memory."""

import pickle
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Generic, TypeVar

from trees.io.storage import naming

Item = TypeVar("Item")
_HELD_BYTES = 2**24
_BATCH = 256


class Spool(Generic[Item]):
    """A list whose items wait in a temporary file once they are many. Only it reads that file."""

    def __init__(self, items: Iterable[Item] = ()) -> None:
        self._file = tempfile.SpooledTemporaryFile(_HELD_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._batches: list[int] = []  # Where each starts in the file.
        self._latest: list[Item] = []
        for item in items:
            self.append(item)

    def append(self, item: Item) -> None:
        self._latest.append(item)
        if len(self._latest) == _BATCH:
            with naming(Path(tempfile.gettempdir())):
                self._batches.append(self._file.seek(0, 2))
                pickle.dump(self._latest, self._file)
            self._latest = []

    def __iter__(self) -> Iterator[Item]:
        for start in self._batches:
            self._file.seek(start)
            yield from pickle.load(self._file)
        yield from self._latest

    def batches(self, size: int) -> Iterator[list[Item]]:
        """The items, in lists of that size."""
        items = iter(self)
        return iter(lambda: list(islice(items, size)), [])
