"""The count of what reading did to a file."""

import logging
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from trees.errors import InputError
from trees.io.textfile import line_error

log = logging.getLogger(__name__)


@dataclass
class Tally:
    """What was dropped or changed in a file, so that nothing happens silently."""

    path: Path
    skip_invalid: bool = False
    counts: Counter[str] = field(default_factory=Counter)
    _first_lines: dict[str, int] = field(default_factory=dict)

    def note(self, line: int, event: str) -> None:
        self.counts[event] += 1
        self._first_lines.setdefault(event, line)

    def drop(self, line: int, reason: str) -> str:
        """Count what is left out, and give the reason back for its document or aspect."""
        self.note(line, f"dropped: {reason}")
        return reason

    def reject(self, line: int, reason: str, cause: str) -> str:
        """An example that cannot be used: an error, unless the user chose to skip those."""
        if not self.skip_invalid:
            advice = "To skip such examples, use data.skip_invalid=true or --skip-invalid."
            raise self.error(line, f"{cause} {advice}")
        return self.drop(line, reason)

    def error(self, line: int, cause: str) -> InputError:
        return line_error(self.path, line, cause)

    def lines(self) -> list[str]:
        return [
            f"{count} {event} (first at line {self._first_lines[event]})"
            for event, count in self.counts.items()
        ]

    def warn(self) -> None:
        for line in self.lines():
            log.warning("%s: %s", self.path.name, line)
