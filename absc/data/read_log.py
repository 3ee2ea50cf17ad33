"""What reading a file dropped, changed or refused, so that nothing happens silently."""

import logging
import shlex
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from absc.data.labels import is_conflict
from absc.document import REPEAT, Document, Dropped, Opinion
from trees.errors import InputError
from trees.tree import Span

log = logging.getLogger(__name__)
Entry = TypeVar("Entry")
DISPUTED = "a span given with different labels"
_DISPUTED_TUPLES = "with different labels on one aspect, which only model=span uses"
_MERGED = "merged: a span given several times with one label"
_MERGED_TUPLES = "merged into one example: an aspect with several opinions"


class AspectError(InputError):
    """An aspect cannot be found in its text. `kind` is the cause without the details."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


@dataclass
class ReadLog:
    """The events of one pass over a file, each with its count and its first line.

    Attributes:
        as_settings: the user gave the file in a job's settings, so advice is spelt as those are.
        place: what a row's number counts: `line`, or `record` where a format has no lines.
    """

    path: Path
    skip_invalid: bool = False
    as_settings: bool = False
    place: str = "line"
    counts: Counter[str] = field(default_factory=Counter)
    _first_lines: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._version = self._stat()

    def uncounted(self) -> "ReadLog":
        """A log for a look ahead, which stops at no bad row and leaves these counts alone."""
        return ReadLog(self.path, True, self.as_settings, self.place)

    def columns_option(self, pairs: str) -> str:
        """How this user says `text=NAME`."""
        if self.as_settings:
            return f"'data.columns={{{pairs.replace('=', ':')}}}'"
        return f"--columns {shlex.quote(pairs)}"

    def require_unchanged(self) -> None:
        """Stop if the file was written to since it was opened, as rows of both would mix."""
        if self._stat() != self._version:
            raise InputError(f"{self.path} changed while it was being read. Try again.")

    @contextmanager
    def reading(self) -> Iterator[None]:
        """A pass over the file. If that changes, this is the cause of whatever went wrong."""
        try:
            yield
        except (ValueError, OSError) as error:
            self.require_unchanged()
            if isinstance(error, UnicodeDecodeError):
                cause = f"starts as {error.encoding}, but has a byte that is not"
                raise InputError(f"{self.path} {cause}.") from error
            raise
        self.require_unchanged()

    def _stat(self) -> tuple[int, ...] | None:
        with suppress(OSError):
            status = self.path.stat()
            return status.st_size, status.st_mtime_ns
        return None

    def note(self, line: int, event: str) -> None:
        self.counts[event] += 1
        self._first_lines.setdefault(event, line)

    def drop(self, line: int, reason: str) -> str:
        """Count what is left out, and give the reason back for its document or opinion."""
        self.note(line, f"dropped: {reason}")
        return reason

    def reject(self, line: int, reason: str, cause: str) -> str:
        """Raise an error for an unusable example, or drop it if the user chose to skip those."""
        if not self.skip_invalid:
            option = "data.skip_invalid=true" if self.as_settings else "--skip-invalid"
            raise self.error(line, f"{cause} To skip such rows, use {option}.")
        return self.drop(line, reason)

    def opinion(
        self,
        line: int,
        aspect: Span | None,
        label: str | None,
        opinion_spans: tuple[Span, ...] = (),
        category: str | None = None,
    ) -> Opinion:
        """An opinion. One with an implicit aspect is counted, as it gives a classifier nothing."""
        if not aspect and (opinion_spans or category):
            self.note(line, "with an implicit aspect (a NULL target), which only model=span uses")
        elif not aspect:
            self.drop(line, "NULL target")
        start, end = aspect or (None, None)
        return Opinion(start, end, label, line, opinion_spans, category)

    def parse(
        self,
        document: Document,
        entries: Iterable[Entry],
        parse: Callable[[Document, Entry], Opinion],
        as_one: bool = False,
    ) -> Document:
        """The document with an opinion for each entry. It is skipped if bad ones leave it none.

        Args:
            as_one: one bad entry skips the whole text. With an opinion missing, it would teach a
                tagger that those words hold none.
        """
        opinions, reason = [], None
        before = self.counts.copy(), self._first_lines.copy()
        for entry in entries:
            try:
                opinions.append(parse(document, entry))
            except AspectError as error:
                if as_one:
                    self.counts, self._first_lines = before
                    reason = self.reject(document.line, f"a whole text ({error.kind})", str(error))
                    return replace(document, skipped=reason)
                reason = self.reject(document.line, error.kind, str(error))
        has_aspect = any(opinion.start is not None for opinion in opinions)
        return replace(document, opinions=tuple(opinions), skipped=None if has_aspect else reason)

    def merge_repeats(self, document: Document) -> Document:
        """Let the first opinion on an aspect stand for all. It is dropped if the labels differ."""
        if len(document.opinions) < 2:
            return document
        marked, by_aspect = list(document.opinions), defaultdict(list)
        for index, opinion in enumerate(marked):
            if opinion.start is not None:
                # `conflict` is dropped by itself later, and outvotes no other label.
                by_aspect[opinion.offsets, is_conflict(opinion.label or "")].append(index)
        for index, *repeats in by_aspect.values():
            first = marked[index]
            is_tuple = bool(first.opinion_spans or first.category)
            if any(marked[repeat].label != first.label for repeat in repeats):
                self.note(first.line, _DISPUTED_TUPLES if is_tuple else f"dropped: {DISPUTED}")
                marked[index] = Dropped.of(first, DISPUTED)
            elif repeats:
                self.note(first.line, _MERGED_TUPLES if is_tuple else _MERGED)
            for repeat in repeats:
                marked[repeat] = Dropped.of(marked[repeat], REPEAT)
        return replace(document, opinions=tuple(marked))

    def error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.path}, {self.place} {line}: {cause}")

    def lines(self) -> list[str]:
        return [
            f"{count} {event} (first at {self.place} {self._first_lines[event]})"
            for event, count in self.counts.items()
        ]

    def warn(self, with_folder: bool = False) -> None:
        """Log the events. The file's folder tells it from others of its name."""
        name = Path(*self.path.parts[-2:]) if with_folder else self.path.name
        for line in self.lines():
            log.warning("%s: %s", name, line)
