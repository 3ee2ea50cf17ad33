"""A paper's table: a report's rows across its tables, laid out by trees, model and data."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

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

    def text(self, score: str, with_seeds: bool) -> str:
        if score not in self.row.means:
            return _MISSING
        text, gap = mean_and_spread(self.row, score), self.row.differences.get(score)
        if self.against and gap and gap.excludes_zero:
            text += " †"
        return f"{text} (n={self.row.seeds})" if with_seeds else text


def pivot(tables: Sequence[Table], rows: str, columns: str, scores: Sequence[str]) -> Section:
    """Lay all the tables' rows out as one table. `Report.pivot` explains the arguments."""
    require_choice("rows", rows, AXES)
    require_choice("columns", columns, AXES)
    if rows == columns:
        raise InputError(f"The rows and the columns cannot both be {rows}.")
    if not tables:
        raise InputError("None of these runs has scores to lay out.")
    cells = [_Cell(table, row) for table in tables for row in table.rows]
    scores = scores or tables[0].scores[:1]
    for score in scores:
        require_choice("A score", score, list(dict.fromkeys(s for c in cells for s in c.row.means)))

    places = _places(cells)
    (third,) = (axis for axis in AXES if axis not in (rows, columns))
    baselines = {cell.against for cell in cells}
    names = {
        axis: sorted(dict.fromkeys(p[axis] for p in places), key=lambda name: name not in baselines)
        for axis in AXES
    }
    leading = [third, rows] if len(names[third]) > 1 else [rows]
    lines: dict[tuple[str, ...], dict[str, _Cell]] = defaultdict(dict)
    for place, cell in zip(places, cells, strict=True):
        lines[tuple(place[axis] for axis in leading)][place[columns]] = cell

    seeds = Counter(cell.row.seeds for cell in cells).most_common(1)[0][0]
    heads = list(product(names[columns], scores))
    header = [f"{name} {score_name(s)}" if len(scores) > 1 else name for name, s in heads]
    grid = [[*map(str.capitalize, leading), *header]]
    for start in product(*(names[axis] for axis in leading)):
        if not (line := lines.get(start)):
            continue
        texts = (
            line[name].text(score, line[name].row.seeds != seeds) if name in line else _MISSING
            for name, score in heads
        )
        grid.append([*start, *texts])
    title = f"{' and '.join(map(score_name, scores))} by {rows} and {columns}"
    if third not in leading and names[third] != ["none"]:
        title += f", for {third}={names[third][0]}"
    return Section(title, grid, tuple(_notes(cells, places, seeds)))


def _places(cells: list[_Cell]) -> list[dict[str, str]]:
    """Each cell's name on each axis. A name has every setting that sets it apart from its like."""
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
        places.append(
            {
                "model": _name(row.model, _differing(cell, same_model, of_trees=False)),
                "trees": _name(row.trees, _differing(cell, same_trees, of_trees=True)),
                "data": _name(corpus, conditions),
            }
        )
    # What is still alike differs in the content of a file, which the full names show as a hash.
    titles = {(place["data"], cell.table.title) for place, cell in zip(places, cells, strict=True)}
    tables_called = Counter(name for name, _ in titles)
    for place, cell in zip(places, cells, strict=True):
        if tables_called[place["data"]] > 1:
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
                differing[key.removeprefix("trees.")] = value
    return differing


def _name(name: str | None, settings: Settings) -> str:
    return " ".join([name or "none", *(f"{key}={value}" for key, value in settings.items())])


def _notes(cells: list[_Cell], places: list[dict[str, str]], seeds: int) -> list[str]:
    notes = ["Scores are in percent."]
    if any(cell.row.deviations for cell in cells):
        notes.append("± is the standard deviation over seeds.")
    unless = " unless it says otherwise" if any(c.row.seeds != seeds for c in cells) else ""
    notes.append(f"Each cell has n={seeds} {'seeds' if seeds > 1 else 'seed'}{unless}.")

    corpora = [place["data"] for place in places]
    compared = [(c.against, data) for c, data in zip(cells, corpora, strict=True) if c.against]
    if baselines := _with_corpora(compared, {data for _, data in compared}):
        notes.append(
            f"† marks a paired difference from {' or '.join(baselines)} whose 95% interval "
            "excludes 0."
        )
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
