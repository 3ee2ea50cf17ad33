"""All the tables of a set of runs."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from absc.reports.collect import collect
from absc.reports.pairing import answers_to
from absc.reports.render import FORMATS
from absc.reports.summary import tabulate
from absc.reports.tables import Table
from trees.errors import InputError, require_choice
from trees.io.storage import atomic_path


@dataclass(frozen=True)
class Report:
    tables: list[Table]
    problems: list[str]

    def __str__(self) -> str:
        return self.render("text")

    def _repr_markdown_(self) -> str:
        return self.render("markdown")

    def render(self, format: str) -> str:
        """As `text`, `markdown`, `latex` or `csv`."""
        require_choice("format", format, FORMATS)
        return FORMATS[format][0](self.tables, self.problems)

    def plot(self, path: str | Path) -> None:
        from absc.reports.plot import plot_tables

        plot_tables(self.tables, Path(path))

    def write(self, folder: Path) -> None:
        """In every format at once."""
        for format, (_, suffix) in FORMATS.items():
            with atomic_path(folder / f"report{suffix}") as scratch:
                scratch.write_text(self.render(format), encoding="utf-8")
        if self.tables:
            self.plot(folder / "report.png")
        else:
            (folder / "report.png").unlink(missing_ok=True)


def summarise(
    folders: Iterable[Path],
    baseline: str | None = None,
    validation: bool = False,
    slices: bool = False,
) -> Report:
    """`baseline` is a row's label or a tree source. With `validation`, no test score shows."""
    comparisons, problems = collect(dict.fromkeys(folders), validation, slices)
    systems = [system for comparison in comparisons for system in comparison.systems]
    if baseline is not None and not any(answers_to(system, baseline) for system in systems):
        labels = ", ".join(sorted({system.label for system in systems}))
        raise InputError(f"No row is called {baseline!r}. The rows are: {labels}.")
    return Report([tabulate(comparison, baseline) for comparison in comparisons], problems)
