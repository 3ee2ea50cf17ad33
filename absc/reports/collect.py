"""Finding results and reading them, with a line for each that cannot be shown."""

from collections.abc import Iterable
from pathlib import Path

from absc.reports.entries import Entry, control_of, entry_of
from absc.reports.naming import name_all
from absc.reports.resampling import resample
from absc.reports.systems import Comparison, System
from absc.runs.folder import RESULT, read_status
from absc.runs.result import EVALUATION, read_result
from trees.errors import InputError
from trees.io.storage import digest


def collect(
    folders: Iterable[Path], validation_only: bool, with_slices: bool
) -> tuple[list[Comparison], list[str]]:
    """The comparisons, and a line for each run that failed, is missing or was left out."""
    shelf, problems, controls = _Shelf(with_slices), [], []
    for folder in folders:
        try:
            result = read_result(folder / RESULT)
            if error := read_status(folder).get("error"):
                problems.append(f"{folder}: shows an earlier result, as its rerun failed: {error}")
            if not result["scores"]:
                continue
            found = entry_of(result)
            if not (entry := found.on_validation() if validation_only else found):
                if found.model and found.task != EVALUATION:
                    problems.append(f"{folder}: left out, as it has no validation scores")
            elif not shelf.add(entry):
                problems.append(f"{folder}: left out, as a repeat of another run")
            elif control := control_of(entry, result):
                controls.append(control)
        except FileNotFoundError:
            problems.append(_unfinished(folder))
        except InputError as error:
            problems.append(str(error))
        except (LookupError, TypeError, AttributeError, ValueError):
            problems.append(f"{folder / RESULT} is damaged, or was not written by absc.")
    for control in controls:
        if not shelf.shows(control):
            shelf.add(control)

    comparisons = shelf.comparisons()
    name_all(comparisons)
    for comparison in comparisons:
        seeds = {seed for system in comparison.systems for seed in system.runs}
        for system in comparison.systems:
            if absent := ", ".join(map(str, sorted(seeds - system.runs.keys()))):
                name = f"{comparison.title}: {system.label}"
                problems.append(f"{name} has no result for seed {absent}")
    return comparisons, problems


class _Shelf:
    """Entries by their table, their row and their seed."""

    def __init__(self, with_slices: bool) -> None:
        self._with_slices = with_slices
        self._tables: dict[str, dict[str, System]] = {}

    def add(self, entry: Entry) -> bool:
        """False if its place is taken."""
        resampled = resample(entry.predictions, self._with_slices or entry.task == EVALUATION)
        rows = self._tables.setdefault(digest(entry.conditions), {})
        system = rows.setdefault(digest([entry.model, entry.trees, entry.settings]), System())
        system.resampled.setdefault(entry.seed, resampled)
        return system.runs.setdefault(entry.seed, entry) is entry

    def shows(self, entry: Entry) -> bool:
        """Whether its table has these very predictions under its name already."""
        rows = self._tables[digest(entry.conditions)].values()
        twins = [row.runs[entry.seed] for row in rows if entry.seed in row.runs]
        return any(twin.trees == entry.trees and twin.scores == entry.scores for twin in twins)

    def comparisons(self) -> list[Comparison]:
        return [Comparison([*rows.values()]) for rows in self._tables.values()]


def _unfinished(folder: Path) -> str:
    status = read_status(folder)
    state = "unfinished" if "identity" in status else "missing"
    return f"{folder}: " + (f"failed: {status['error']}" if "error" in status else state)
