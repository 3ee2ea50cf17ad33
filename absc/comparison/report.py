"""The report of a set of runs: finding their results, and the tables that they make."""

import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from absc.comparison.bootstrap import resample
from absc.comparison.comparing import is_called, table_of
from absc.comparison.entries import Comparison, Entry, System, control_of, entry_of
from absc.comparison.folds import fold_of, pooled, siblings_key
from absc.comparison.layout import Section, sections
from absc.comparison.naming import name_all
from absc.comparison.pivot import pivot
from absc.comparison.render import FORMATS, RENDERERS, comma_separated
from absc.comparison.tables import Table
from absc.output.overwriting import record_output, require_writable
from absc.runs.result import (
    EVALUATION,
    RESULT,
    STATUS,
    Result,
    StoredPath,
    find_runs,
    read_result,
    read_status,
)
from trees.errors import InputError, require_choice
from trees.io.storage import atomic_path, digest

_REPEAT = "left out, as a repeat of another run"


@dataclass(frozen=True)
class Report:
    """The tables of a set of runs, and a line on each run that failed or is missing."""

    tables: list[Table]
    problems: list[str]
    inputs: list[Path] = field(default_factory=list, repr=False, compare=False)
    layout: Section | None = None  # What `pivot` shows in place of the tables.

    def __str__(self) -> str:
        return self.render("text")

    def _repr_markdown_(self) -> str:
        return self.render("markdown")

    def render(self, format: str) -> str:
        """The report as `text`, `markdown`, `latex` or `csv`."""
        require_choice("format", format, FORMATS)
        if format == "csv":
            return comma_separated(self.tables)
        shown = [self.layout] if self.layout else [s for t in self.tables for s in _sections(t)]
        return RENDERERS[format](shown, self.problems)

    def pivot(
        self,
        rows: str = "trees",
        columns: str = "data",
        scores: Sequence[str] = (),
        holm: bool = False,
    ) -> "Report":
        """The same report as one table for a paper, with means, spreads and significance marks.

        Args:
            rows, columns: each `trees`, `model`, `data` or a setting, such as `impact.model`. The
                rows are grouped by any other of those three that varies.
            scores: those to show, such as `macro_f1`. The default is the first table's first.
            holm: correct the marks for the number of comparisons, by Holm's method.

        Returns:
            A report that shows that table. Its CSV and its plot are unchanged.
        """
        return replace(self, layout=pivot(self.tables, rows, columns, scores, holm))

    def plot(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Draw the tables. With `overwrite`, it may replace a file that absc did not write."""
        from absc.comparison.plot import plot_tables

        path = Path(path).expanduser()
        require_writable(path, inputs=self.inputs, overwrite=overwrite, option="overwrite=True")
        plot_tables(self.tables, path)
        record_output(path)

    def write(self, folder: str | Path, *, overwrite: bool = False) -> None:
        """Write every format into a folder. `overwrite` is as in `plot`."""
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


def _sections(table: Table) -> list[Section]:
    grids = [pivot([table], "model", "trees", ())] if table.is_grid else []
    return sections(table) + grids


def report_files(folder: Path) -> list[Path]:
    """What `Report.write` writes: a file for each format, and last the picture."""
    return [folder / f"report{suffix}" for suffix in (*FORMATS.values(), ".png")]


def find_results(root: Path) -> Sequence[StoredPath]:
    """The runs below a folder, or in a zip archive or a folder inside one.

    A `results.zip` also stands in for the folder that holds it, so `results/study` can name
    `results/results.zip/study`.
    """
    if runs := find_runs(root):
        return runs
    for home in (root, *root.parents):
        for archive in filter(zipfile.is_zipfile, (home, home / "results.zip")):
            top, inside = zipfile.Path(archive), root.relative_to(home)
            files = (Path(n) for n in top.root.namelist() if "/." not in f"/{n.removeprefix('./')}")
            folders = sorted({file.parent for file in files if file.name in (RESULT, STATUS)})
            if folders := [folder for folder in folders if folder.is_relative_to(inside)]:
                return [top.joinpath(*folder.parts) for folder in folders]
    if not root.is_dir():
        raise InputError(f"{root} is not a folder, or a zip archive of runs.")
    raise InputError(f"{root} holds no run: there is no {RESULT} in it or below it.")


def compare_runs(
    folders: Iterable[StoredPath],
    baseline: str | None = None,
    validation: bool = False,
    slices: bool = False,
) -> Report:
    """The report of these runs. `absc.report` explains the arguments."""
    runs = list({str(folder): folder for folder in folders}.values())
    comparisons, problems = collect(runs, validation, slices)
    systems = [system for comparison in comparisons for system in comparison.systems]
    if baseline is not None and not any(is_called(system, baseline) for system in systems):
        labels = ", ".join(sorted({system.label for system in systems}))
        raise InputError(f"No row is called {baseline!r}. The rows are: {labels}.")
    tables = [table_of(comparison, baseline) for comparison in comparisons]
    inputs = [run / name for run in runs if isinstance(run, Path) for name in (RESULT, STATUS)]
    return Report(tables, problems, inputs)


def collect(
    folders: Iterable[StoredPath], validation_only: bool, with_slices: bool
) -> tuple[list[Comparison], list[str]]:
    """The comparisons, and a line for each run that failed, is missing or was left out."""
    tables, problems, controls = _Tables(with_slices), [], []
    folded: dict[str, tuple[StoredPath, dict[int, Result]]] = {}

    def place(folder: StoredPath, result: Result) -> None:
        whole = entry_of(result)
        if not (entry := whole.on_validation() if validation_only else whole):
            if whole.model and whole.task != EVALUATION and not result.validation:
                problems.append(f"{folder}: left out, as it has no validation scores")
        elif not tables.add(entry):
            problems.append(f"{folder}: {_REPEAT}")
        elif control := control_of(entry, result):
            controls.append(control)

    for folder in folders:
        try:
            result = read_result(folder)
            if error := read_status(folder).get("error"):
                problems.append(f"{folder}: shows an earlier result, as its rerun failed: {error}")
            for each in result.by_corpus() if result.scores else ():
                if (fold := fold_of(each)) is None:
                    place(folder, each)
                    continue
                _, by_fold = folded.setdefault(siblings_key(each), (folder, {}))
                if by_fold.setdefault(fold, each) is not each:
                    problems.append(f"{folder}: {_REPEAT}")
        except FileNotFoundError:
            problems.append(_unfinished(folder))
        except InputError as error:
            problems.append(str(error))
        except (LookupError, TypeError, AttributeError, ValueError):
            problems.append(f"{folder / RESULT} is damaged, or was not written by absc.")
    for folder, by_fold in folded.values():
        place(folder, result := pooled(by_fold))
        if lacking := [n for n in range(result.config["data"]["folds"]) if n not in by_fold]:
            problems.append(
                f"{folder}: its cross-validation lacks fold {', '.join(map(str, lacking))}"
            )
    for control in controls:
        if not tables.shows(control):
            tables.add(control)

    comparisons = tables.comparisons()
    name_all(comparisons)
    for comparison in comparisons:
        seeds = {seed for system in comparison.systems for seed in system.runs}
        for system in comparison.systems:
            if absent := ", ".join(map(str, sorted(seeds - system.runs.keys()))):
                name = f"{comparison.title}: {system.label}"
                problems.append(f"{name} has no result for seed {absent}")
    return comparisons, problems


class _Tables:
    """Entries by their table, their row and their seed."""

    def __init__(self, with_slices: bool) -> None:
        self._with_slices = with_slices
        self._tables: dict[str, dict[str, System]] = {}

    def add(self, entry: Entry) -> bool:
        """Add an entry, and return False if its place is taken."""
        resampled = resample(entry.predictions, self._with_slices or entry.task == EVALUATION)
        rows = self._rows(entry)
        system = rows.setdefault(digest([entry.model, entry.trees, entry.settings]), System())
        system.resampled.setdefault(entry.seed, resampled)
        return system.runs.setdefault(entry.seed, entry) is entry

    def shows(self, entry: Entry) -> bool:
        """Whether its table has these very predictions under its name already."""
        rows = self._rows(entry).values()
        same_seed = [row.runs[entry.seed] for row in rows if entry.seed in row.runs]
        return any(
            other.trees == entry.trees and other.scores == entry.scores for other in same_seed
        )

    def _rows(self, entry: Entry) -> dict[str, System]:
        """Those of its table. Runs of one seed are paired, so they must have had the same data."""
        rows = self._tables.setdefault(digest(entry.conditions), {})
        if any(row.runs.get(entry.seed, entry).fold != entry.fold for row in rows.values()):
            entry.conditions["#data"] = entry.fold
            return self._rows(entry)
        return rows

    def comparisons(self) -> list[Comparison]:
        return [Comparison([*rows.values()]) for rows in self._tables.values()]


def _unfinished(folder: StoredPath) -> str:
    status = read_status(folder)
    state = "unfinished" if "identity" in status else "missing"
    return f"{folder}: " + (f"failed: {status['error']}" if "error" in status else state)
