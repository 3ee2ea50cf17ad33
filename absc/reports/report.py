"""All the tables of a set of runs."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from absc.output.paths import record_output, require_writable
from absc.reports.collect import collect
from absc.reports.pairing import answers_to
from absc.reports.render import FORMATS
from absc.reports.summary import tabulate
from absc.reports.tables import Table
from absc.runs.folder import RESULT, STATUS
from trees.errors import InputError, require_choice
from trees.io.storage import atomic_path


@dataclass(frozen=True)
class Report:
    tables: list[Table]
    problems: list[str]
    inputs: list[Path] = field(default_factory=list, repr=False, compare=False)

    def __str__(self) -> str:
        return self.render("text")

    def _repr_markdown_(self) -> str:
        return self.render("markdown")

    def render(self, format: str) -> str:
        """As `text`, `markdown`, `latex` or `csv`."""
        require_choice("format", format, FORMATS)
        return FORMATS[format][0](self.tables, self.problems)

    def plot(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Draw the tables. With `overwrite`, it may replace a file that absc did not write."""
        from absc.reports.plot import plot_tables

        path = Path(path).expanduser()
        require_writable(path, inputs=self.inputs, overwrite=overwrite, option="overwrite=True")
        plot_tables(self.tables, path)
        record_output(path)

    def write(self, folder: str | Path, *, overwrite: bool = False) -> None:
        """In every format at once. `overwrite` is as in `plot`."""
        *texts, picture = files = report_files(Path(folder).expanduser())
        require_writable(*files, inputs=self.inputs, overwrite=overwrite, option="overwrite=True")
        for format, path in zip(FORMATS, texts, strict=True):
            with atomic_path(path) as scratch:
                scratch.write_text(self.render(format), encoding="utf-8")
            record_output(path)
        if self.tables:
            self.plot(picture, overwrite=overwrite)
        else:
            picture.unlink(missing_ok=True)


def report_files(folder: Path) -> list[Path]:
    """What `Report.write` writes: a file for each format, and last the picture."""
    suffixes = [suffix for _, suffix in FORMATS.values()]
    return [folder / f"report{suffix}" for suffix in (*suffixes, ".png")]


def summarise(
    folders: Iterable[Path],
    baseline: str | None = None,
    validation: bool = False,
    slices: bool = False,
) -> Report:
    """`baseline` is a row's label or a tree source. With `validation`, no test score shows."""
    runs = list(dict.fromkeys(folders))
    comparisons, problems = collect(runs, validation, slices)
    systems = [system for comparison in comparisons for system in comparison.systems]
    if baseline is not None and not any(answers_to(system, baseline) for system in systems):
        labels = ", ".join(sorted({system.label for system in systems}))
        raise InputError(f"No row is called {baseline!r}. The rows are: {labels}.")
    tables = [tabulate(comparison, baseline) for comparison in comparisons]
    return Report(tables, problems, [run / name for run in runs for name in (RESULT, STATUS)])
