"""A paper's table: a report's rows across its tables, laid out by any two of its settings."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import PurePath

from absc.comparison.bootstrap import holm_rejects
from absc.comparison.entries import is_of_trees
from absc.comparison.layout import Section, alarms, mean_and_spread
from absc.comparison.tables import SystemScores, Table, score_name
from absc.config.settings import Settings
from trees.errors import InputError, require_choice

AXES = ("model", "trees", "data")
_MISSING = "missing"
_OF_TRAINING_DATA = ("data", "other_data", "train_share")


@dataclass(frozen=True, eq=False)
class _Cell:
    table: Table
    row: SystemScores

    @cached_property
    def against(self) -> str | None:
        """The name of what its significance mark compares it with, if anything."""
        if not self.row.baseline:
            return None
        other = next(row for row in self.table.rows if row.label == self.row.baseline.against)
        if other.trees != self.row.trees and other.family == self.row.family:
            return other.trees
        # Among tree sources, a mark on one model's baseline would read as an effect of its trees.
        is_baseline = other.trees == self.row.trees and len(self.table.sources) > 1
        return None if is_baseline and other.family != self.row.family else other.label

    def setting(self, name: str) -> str | None:
        """The value of a setting as the command line names it, if this row's runs read it."""
        known = self.row.first_run.implied | self.row.first_run.conditions | self.row.settings
        return next((str(known[key]) for key in known if _is_named(key, name)), None)

    def text(self, score: str, is_marked: bool, with_seeds: bool) -> str:
        text = mean_and_spread(self.row, score) + (" †" if is_marked else "")
        return f"{text} (n={self.row.seeds})" if with_seeds else text


def pivot(
    tables: Sequence[Table], rows: str, columns: str, scores: Sequence[str], holm: bool = False
) -> Section:
    """Lay all the tables' rows out as one table. `Report.pivot` explains the arguments."""
    if rows == columns:
        raise InputError(f"The rows and the columns cannot both be {rows}.")
    if not tables:
        raise InputError("None of these runs has scores to lay out.")
    cells = [_Cell(table, row) for table in tables for row in table.rows]
    scores = scores or tables[0].scores[:1]
    for score in scores:
        require_choice("A score", score, list(dict.fromkeys(s for c in cells for s in c.row.means)))
    settings = [axis for axis in (rows, columns) if axis not in AXES]
    for name in settings:
        if name.startswith("#") or not any(cell.setting(name) for cell in cells):
            raise InputError(
                f"No run here reads {name!r}. The rows and the columns take trees, model, data, "
                "or a setting such as impact.model."
            )

    places, baselines = _places(cells, settings), {cell.against for cell in cells}
    names = {
        axis: sorted(
            dict.fromkeys(p[axis] for p in places),
            key=lambda n: (n not in baselines, _size(n) if axis in settings else 0),
        )
        for axis in places[0]
    }
    others = [axis for axis in AXES if axis not in (rows, columns)]
    leading = [*(axis for axis in others if len(names[axis]) > 1), rows]
    lines: dict[tuple[str, ...], dict[str, _Cell]] = defaultdict(dict)
    for place, cell in zip(places, cells, strict=True):
        lines[tuple(place[axis] for axis in leading)][place[columns]] = cell

    seeds = Counter(cell.row.seeds for cell in cells).most_common(1)[0][0]
    marks, heads = _marks(cells, scores, holm), list(product(names[columns], scores))
    header = [f"{name} {score_name(s)}" if len(scores) > 1 else name for name, s in heads]
    grid = [[*(axis.capitalize() if axis in AXES else axis for axis in leading), *header]]
    rivals: dict[tuple[str, ...], dict[tuple[int, int], float]] = defaultdict(dict)
    for start in filter(lines.__contains__, product(*(names[axis] for axis in leading))):
        grid.append([*start, *[_MISSING] * len(heads)])
        for column, (name, score) in enumerate(heads, start=len(start)):
            if (found := lines[start].get(name)) and score in found.row.means:
                is_marked = marks.get((found, score), False)
                grid[-1][column] = found.text(score, is_marked, found.row.seeds != seeds)
                # Only scores on one test set compete: down a column, or along that set's row.
                contest = found.table.title, score, "" if rows == "data" else name
                rivals[contest][len(grid) - 1, column] = round(100 * found.row.means[score], 1)
    bold = [
        place
        for means in rivals.values()
        for place, mean in means.items()
        if len(means) > 1 and mean == max(means.values())
    ]
    title = f"{' and '.join(map(score_name, scores))} by {rows} and {columns}"
    if fixed := [f"{a}={names[a][0]}" for a in others if a not in leading and names[a] != ["none"]]:
        title += f", for {' and '.join(fixed)}"
    notes = _notes(cells, places, seeds, len(marks) if holm else None)
    return Section(title, grid, tuple(notes), frozenset(bold))


def _marks(cells: list[_Cell], scores: Sequence[str], holm: bool) -> dict[tuple[_Cell, str], bool]:
    """Whether each difference that is tested is significant."""
    gaps = {
        (cell, score): gap
        for cell, score in product(cells, scores)
        if cell.against and (gap := cell.row.differences.get(score)) and gap.margin is not None
    }
    if holm:
        return dict(zip(gaps, holm_rejects([gap.p or 0 for gap in gaps.values()]), strict=True))
    return {key: gap.excludes_zero for key, gap in gaps.items()}


def _is_named(key: str, name: str) -> bool:
    """Whether a result's setting is the one that a user calls `name`. `impact` lies in `trees`."""
    return key == name or (
        is_of_trees(key) and name.startswith("impact.") and key.endswith(f".{name}")
    )


def _size(name: str) -> float:
    """What puts numbers in order, and leaves other names as they came."""
    try:
        return float(name)
    except ValueError:
        return -math.inf


def _places(cells: list[_Cell], settings: list[str]) -> list[dict[str, str]]:
    """Each cell's name on each axis. A name has every setting that sets it apart from its like.

    Args:
        settings: those that have an axis of their own, and so stand in no other name.
    """
    headings = [cell.table.heading for cell in cells]
    places = []
    for cell in cells:
        row, heading = cell.row, dict(cell.table.heading)
        corpus = heading.pop("on" if "on" in heading else "data")  # An evaluation is `on` a corpus.
        same_model = [other for other in cells if other.row.model == row.model]
        same_trees = [other for other in cells if other.row.trees == row.trees]
        conditions = {
            key: value
            for key, value in heading.items()
            if (value != "test" if key == "split" else any(h.get(key) != value for h in headings))
        }
        values = {name: cell.setting(name) or "none" for name in settings}
        names = {
            "model": _name(row.model, _differing(cell, same_model, of_trees=False), values),
            "trees": _name(row.trees, _differing(cell, same_trees, of_trees=True), values),
            "data": _name(corpus, conditions, values),
        }
        places.append(names | values)
    # What is still alike differs in the content of a file, which the full names show as a hash.
    data = [(place["data"], *map(place.get, settings)) for place in places]
    titles = {(name, cell.table.title) for name, cell in zip(data, cells, strict=True)}
    tables_called = Counter(name for name, _ in titles)
    for place, name, cell in zip(places, data, cells, strict=True):
        if tables_called[name] > 1:
            place["data"] = cell.table.title
    taken = Counter(tuple(place.values()) for place in places)
    for place, cell in zip(places, cells, strict=True):
        if taken[tuple(place.values())] > 1:
            place["trees" if cell.row.trees else "model"] = cell.row.label
    return places


def _differing(cell: _Cell, peers: list[_Cell], of_trees: bool) -> Settings:
    """The cell's settings, of its trees or of all else, that some peer has otherwise."""
    settings, differing = cell.row.settings, {}
    for key, value in settings.items():
        # A probe has no model, so all its settings are its trees'.
        if key.startswith("#") or (is_of_trees(key) or not cell.row.model) != of_trees:
            continue
        group = key.partition(".")[0]
        for peer in peers:
            # Another choice of a group explains its settings, and each corpus has its own training.
            choice = "trained_on" if group == "other_data" else group
            is_explained = key != choice and peer.row.settings.get(choice) != settings.get(choice)
            is_expected = group in _OF_TRAINING_DATA and peer.table is not cell.table
            if peer.row.settings.get(key) != value and not is_explained and not is_expected:
                differing[key] = value
    return differing


def _name(name: str | None, settings: Settings, on_axes: dict[str, str]) -> str:
    """A name with its settings, less what an axis says, as the `fast` of `eisner+fast` may be."""
    said = {PurePath(value).name for value in on_axes.values()}
    said |= {axis.rpartition(".")[2] for axis in on_axes}
    first, *tags = (name or "none").split("+")
    words = ["+".join([first, *(tag for tag in tags if tag not in said)])]
    for key, value in settings.items():
        if not any(_is_named(key, axis) for axis in on_axes):
            words.append(f"{key.removeprefix('trees.')}={value}")
    return " ".join(words)


def _notes(
    cells: list[_Cell], places: list[dict[str, str]], seeds: int, corrected: int | None
) -> list[str]:
    notes = ["Scores are in percent."]
    if any(cell.row.deviations for cell in cells):
        notes.append("± is the standard deviation over seeds.")
    unless = " unless it says otherwise" if any(c.row.seeds != seeds for c in cells) else ""
    notes.append(f"Each cell has n={seeds} {'seeds' if seeds > 1 else 'seed'}{unless}.")

    corpora = [place["data"] for place in places]
    compared = [(c.against, data) for c, data in zip(cells, corpora, strict=True) if c.against]
    if baselines := _with_corpora(compared, {data for _, data in compared}):
        test = "whose 95% interval excludes 0"
        if corrected is not None:
            test = f"with p < 0.05 after Holm's correction for {corrected} comparisons"
        notes.append(f"† marks a paired difference from {' or '.join(baselines)} {test}.")
    remarks = [
        (remark, data)
        for cell, data in zip(cells, corpora, strict=True)
        for remark in (
            *(f"Note: {caveat}" for caveat in cell.table.caveats),
            *(f"Warning: {alarm}" for alarm in alarms(cell.table)),
        )
    ]
    return notes + [f"{remark}." for remark in _with_corpora(remarks, set(corpora))]


def _with_corpora(pairs: list[tuple[str, str]], corpora: set[str]) -> list[str]:
    """Each distinct text, with the corpora that it holds for unless it holds for them all."""
    holds: dict[str, list[str]] = {}
    for text, corpus in dict.fromkeys(pairs):
        holds.setdefault(text, []).append(corpus)
    return [
        text if set(names) == corpora else f"{text} (on {', '.join(names)})"
        for text, names in holds.items()
    ]
