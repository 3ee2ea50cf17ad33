"""Where an analysis is written."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TextIO

from absc.output.overwriting import require_writable
from absc.output.tables import require_table
from trees.errors import InputError

PAGE_SUFFIXES = (".html", ".htm")


@dataclass(frozen=True)
class Outputs:
    """The files of the opinions, the counts, the report and the themes, each if it is wanted.

    Attributes:
        stream: takes the opinions as JSON Lines, in place of `out`.
        has_topics: the opinions get their topics, even if nothing else is summed up.
        overwrite: also replace files that absc did not write.
    """

    out: Path | None
    counts: Path | None
    report: Path | None
    themes: Path | None
    stream: TextIO | None
    has_topics: bool
    overwrite: bool

    @classmethod
    def of(
        cls,
        out: str | Path | TextIO | None = None,
        counts: str | Path | None = None,
        report: str | Path | None = None,
        has_topics: bool = False,
        overwrite: bool = False,
        themes: str | Path | None = None,
    ) -> Self:
        """From the arguments of `absc.analyze`."""
        file, stream = (out, None) if isinstance(out, str | Path) else (None, out)
        paths = (
            Path(path).expanduser() if path else None for path in (file, counts, report, themes)
        )
        table, counted, page, saved = paths
        return cls(table, counted, page, saved, stream, has_topics, overwrite)

    @property
    def is_summed_up(self) -> bool:
        return bool(self.has_topics or self.counts or self.report or self.themes)

    @property
    def paths(self) -> list[Path]:
        return list(filter(None, (self.out, self.counts, self.report, self.themes)))

    def check(self, inputs: Iterable[Path]) -> None:
        """Refuse a wrong suffix, and a file that cannot or must not be written."""
        for table in filter(None, (self.out, self.counts)):
            require_table(table)
        if self.report and self.report.suffix.lower() not in PAGE_SUFFIXES:
            raise InputError(f"A report's name must end in .html; got {self.report}.")
        if self.themes and self.themes.suffix.lower() not in (".yaml", ".yml"):
            raise InputError(f"The name of saved themes must end in .yaml; got {self.themes}.")
        require_writable(*self.paths, inputs=inputs, overwrite=self.overwrite)
