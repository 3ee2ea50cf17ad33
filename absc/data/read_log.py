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
from absc.document import Document, Opinion
from trees.errors import InputError
from trees.tree import Span

log = logging.getLogger(__name__)
Entry = TypeVar("Entry")
# Why an opinion gives a classifier no example, although a model of tuples can use it.
IMPLICIT = "NULL target"
DISPUTED = "a span given with different labels"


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
        if aspect:
            return Opinion(*aspect, label, line, None, opinion_spans, category)
        if opinion_spans or category:
            self.note(line, "with an implicit aspect (a NULL target), which only model=span uses")
        else:
            self.drop(line, IMPLICIT)
        return Opinion(None, None, label, line, IMPLICIT, opinion_spans, category)

    def parse_all(
        self, document: Document, entries: Iterable[Entry], parse: Callable[[Entry], Opinion]
    ) -> Document:
        """The document with an opinion for each entry, or skipped whole if one entry is bad.

        With an opinion missing, it would teach a tagger that those words hold none.
        """
        counts, first_lines = self.counts.copy(), self._first_lines.copy()
        try:
            return replace(document, opinions=self.mark_repeats(map(parse, entries)))
        except AspectError as error:
            self.counts, self._first_lines = counts, first_lines
            reason = self.reject(document.line, f"a whole text ({error.kind})", str(error))
            return replace(document, skipped=reason)

    def parse_each(
        self, line: int, entries: Iterable[Entry], parse: Callable[[Entry], Opinion]
    ) -> tuple[tuple[Opinion, ...], str | None]:
        """Parse a text's entries. Each bad one is rejected by itself, so the counts are true.

        Returns:
            The opinions, and why the text is skipped if bad entries left it with no aspect.
        """
        opinions, reason = [], None
        for entry in entries:
            try:
                opinions.append(parse(entry))
            except AspectError as error:
                reason = self.reject(line, error.kind, str(error))
        has_aspect = any(opinion.start is not None for opinion in opinions)
        return tuple(opinions), None if has_aspect else reason

    def mark_repeats(self, opinions: Iterable[Opinion]) -> tuple[Opinion, ...]:
        """Let the first opinion on an aspect stand for all. It is dropped if the labels differ."""
        marked, by_aspect = list(opinions), defaultdict(list)
        for index, opinion in enumerate(marked):
            if opinion.start is not None:
                # `conflict` is dropped by itself later, and outvotes no other label.
                by_aspect[opinion.offsets, is_conflict(opinion.label or "")].append(index)
        for index, *repeats in by_aspect.values():
            first = marked[index]
            if any(marked[repeat].label != first.label for repeat in repeats):
                if first.opinion_spans or first.category:
                    self.note(
                        first.line,
                        "with different labels on one aspect, which only model=span uses",
                    )
                else:
                    self.drop(first.line, DISPUTED)
                marked[index] = replace(first, dropped=DISPUTED)
            elif repeats and (first.opinion_spans or first.category):
                self.note(first.line, "merged into one example: an aspect with several opinions")
            elif repeats:
                self.note(first.line, "merged: a span given several times with one label")
            for repeat in repeats:
                marked[repeat] = replace(marked[repeat], is_repeat=True)
        return tuple(marked)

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
