"""One aspect of one text, and the count of what reading did to a file."""

import logging
from collections import Counter
from dataclasses import dataclass, field

from trees.io.textfile import TextFile
from trees.tree import Span

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Example:
    words: tuple[str, ...]
    aspect: Span
    label: str | None = None
    line: int = 0

    @property
    def aspect_words(self) -> tuple[str, ...]:
        return self.words[slice(*self.aspect)]

    @property
    def sentence(self) -> str:
        """The same for all examples of one text, however it was split or capitalised."""
        return "".join(self.words).casefold()


@dataclass
class Tally:
    """What was dropped or changed in a file, so that nothing happens silently."""

    file: TextFile
    skip_invalid: bool = False
    counts: Counter[str] = field(default_factory=Counter)
    _first_lines: dict[str, int] = field(default_factory=dict)

    def note(self, line: int, event: str) -> None:
        self.counts[event] += 1
        self._first_lines.setdefault(event, line)

    def reject(self, line: int, kind: str, cause: str) -> None:
        """An example that cannot be used: an error, unless the user chose to skip those."""
        if not self.skip_invalid:
            advice = "To skip such examples, use data.skip_invalid=true or --skip-invalid."
            raise self.file.error(line, f"{cause} {advice}")
        self.note(line, f"dropped: {kind}")

    def lines(self) -> list[str]:
        return [
            f"{count} {event} (first at line {self._first_lines[event]})"
            for event, count in self.counts.items()
        ]

    def warn(self) -> None:
        for line in self.lines():
            log.warning("%s: %s", self.file.path.name, line)
