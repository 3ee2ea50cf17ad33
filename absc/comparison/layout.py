"""A table's layout: sections of text cells, the same in every format, with scores in percent."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from absc.comparison.bootstrap import Estimate
from absc.comparison.tables import Contrast, SystemScores, Table, score_name
from absc.metrics import BREAKDOWN_NAMES
from absc.runs.result import EVALUATION

_Columns = dict[str, list[str]]


@dataclass(frozen=True)
class Section:
    title: str
    grid: list[list[str]]  # The header comes first.
    notes: tuple[str, ...] = ()
    bold: frozenset[tuple[int, int]] = frozenset()  # The row and column of some cells.


def sections(table: Table) -> list[Section]:
    """The sections in which a table is shown, with its notes and legend."""
    parts = [*_scores(table), *_over_controls(table), *_breakdown(table), *_slices(table)]
    notes = [f"Note: {note}." for note in [*table.caveats, *table.notes]]
    notes += [f"Warning: {alarm}." for alarm in alarms(table)]
    parts[0] = replace(parts[0], notes=tuple(notes))
    parts[-1] = replace(parts[-1], notes=(*parts[-1].notes, *_legend(table)))
    return parts


def alarms(table: Table) -> list[str]:
    return [f"{row.label} {alarm}" for row in table.rows for alarm in row.alarms]


def _scores(table: Table) -> list[Section]:
    """Two scores fit on a line with their differences. More take further sections."""
    rows, shown = table.rows, [*table.validation, *table.scores]
    cell = _mean_and_interval if table.task == EVALUATION else mean_and_spread
    means = {"System": [row.label for row in rows], "n": [str(row.seeds) for row in rows]}
    means |= {score_name(score): [cell(row, score) for row in rows] for score in shown}
    if len(shown) <= 2 and table.task != EVALUATION:
        gaps = _gaps(rows, table.scores, lambda row: row.baseline, table.baseline)
        return [_section(table.title, means | gaps | _statistics(rows))]
    return [
        _section(table.title, means | _statistics(rows)),
        *_differences(table, "differences", lambda row: row.baseline),
    ]


def _over_controls(table: Table) -> list[Section]:
    return _differences(table, "margin over the control", lambda row: row.control)


def _differences(
    table: Table, subject: str, pick: Callable[[SystemScores], Contrast | None]
) -> list[Section]:
    rows = [row for row in table.rows if pick(row)]
    step = 2 if len(table.scores) == 4 else 3
    groups = [table.scores[start : start + step] for start in range(0, len(table.scores), step)]
    return [
        _section(f"{table.title}: {subject}", {"System": [row.label for row in rows], **gaps})
        for scores in groups
        if (gaps := _gaps(rows, scores, pick, table.baseline))
    ]


def _breakdown(table: Table) -> list[Section]:
    """Precision, recall and the explicit and implicit tuples, one below another."""
    scores = [name for name in BREAKDOWN_NAMES if any(name in row.means for row in table.rows)]
    names = {"Score": {score: score_name(score) for score in scores}}
    return _stacked(table, "triplets and quads in detail", names, "Value")


def _slices(table: Table) -> list[Section]:
    names = {
        "Slice": {score: score_name(score) for score in table.slices},
        "Examples": {score: str(examples) for score, examples in table.slices.items()},
    }
    return _stacked(table, "slices", names, "Accuracy")


def _stacked(
    table: Table, subject: str, names: dict[str, dict[str, str]], value: str
) -> list[Section]:
    """A block of rows for each score. `names` has the first columns, with a cell for each score."""
    columns: _Columns = {}
    for score in next(iter(names.values())):
        blanks = [""] * (len(table.rows) - 1)
        gaps = _gaps(table.rows, [score], lambda row: row.baseline, table.baseline)
        block = {
            **{name: [cells[score], *blanks] for name, cells in names.items()},
            "System": [row.label for row in table.rows],
            value: [_mean_and_interval(row, score) for row in table.rows],
            **{name if name == "Against" else f"Δ {value}": cells for name, cells in gaps.items()},
        }
        done = len(columns.get("System", []))
        for name in columns | block:
            columns.setdefault(name, [""] * done).extend(block.get(name, ["", *blanks]))
    return [_section(f"{table.title}: {subject}", columns)] if columns else []


def _section(title: str, columns: _Columns) -> Section:
    return Section(title, [list(columns), *map(list, zip(*columns.values(), strict=True))])


def _gaps(
    rows: list[SystemScores],
    scores: list[str],
    pick: Callable[[SystemScores], Contrast | None],
    usual: str | None,
) -> _Columns:
    contrasts = list(map(pick, rows))
    columns = {
        f"Δ {score_name(score)}": [
            _gap(c, score, row.seeds) if c else "" for row, c in zip(rows, contrasts, strict=True)
        ]
        for score in scores
    }
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    if columns and any(contrast and contrast.against != usual for contrast in contrasts):
        return {"Against": [c.against if c else "" for c in contrasts], **columns}
    return columns


def _statistics(rows: list[SystemScores]) -> _Columns:
    statistics = [row.tree_statistics for row in rows]
    columns = {
        "Neighbour arcs": [f"{tree['neighbour_arcs']:.0%}" if tree else "" for tree in statistics],
        "Aspect distance": [
            f"{tree['aspect_distance']:.1f}" if tree else "" for tree in statistics
        ],
    }
    return columns if any(statistics) else {}


def mean_and_spread(row: SystemScores, score: str) -> str:
    """A row's mean, with its standard deviation if it has several seeds."""
    if score not in row.means:
        return ""
    spread = f" ± {100 * row.deviations[score]:.1f}" if score in row.deviations else ""
    return f"{100 * row.means[score]:.1f}{spread}"


def _mean_and_interval(row: SystemScores, score: str) -> str:
    estimate = row.intervals.get(score)
    ends = interval(estimate, lambda end: f"{100 * min(max(end, 0), 1):.1f}") if estimate else ""
    return mean_and_spread(row, score) + ends


def _gap(contrast: Contrast, score: str, seeds: int) -> str:
    if not (gap := contrast.differences.get(score)):
        return ""
    cell = f"{100 * gap.mean:+.1f}" + interval(gap, lambda end: f"{100 * end:+.1f}")
    if gap.excludes_zero:
        cell += " †"
    elif gap.detectable:
        cell += f" detectable {100 * gap.detectable:.1f}"
    return cell + (f" n={contrast.seeds}" if contrast.seeds != seeds else "")


def interval(estimate: Estimate, show: Callable[[float], str]) -> str:
    """The ends of an estimate in the brackets of its kind, or nothing if it has none."""
    for margin, brackets in (
        (estimate.margin, " ({}, {})"),
        (estimate.sentence_margin, " [{}, {}]"),
    ):
        if margin is not None:
            return brackets.format(show(estimate.mean - margin), show(estimate.mean + margin))
    return ""


def _legend(table: Table) -> list[str]:
    contrasts = [c for row in table.rows for c in (row.baseline, row.control) if c]
    gaps = [gap for contrast in contrasts for gap in contrast.differences.values()]
    shown = gaps.copy()
    if table.slices or table.task == EVALUATION or _breakdown(table):
        shown += [estimate for row in table.rows for estimate in row.intervals.values()]
    lines = []
    if gaps:
        others = any(contrast.against != table.baseline for contrast in contrasts)
        names = [*filter(None, [table.baseline]), *(["the row under Against"] if others else [])]
        lines.append(f"Δ is the paired difference from {' or '.join(names)}.")
    if any(estimate.margin is not None for estimate in shown):
        over = "seeds and " if any(row.seeds > 1 for row in table.rows) else ""
        lines.append(f"( ) is a 95% interval over {over}test sentences.")
    if any(gap.excludes_zero for gap in gaps):
        lines.append("† marks one that excludes 0.")
    if any(gap.detectable and not gap.excludes_zero for gap in gaps):
        lines.append("Detectable is the minimum detectable effect at 80% power.")
    if any(estimate.sentence_margin is not None for estimate in shown):
        lines.append("[ ] is a 95% interval from one seed: it covers test sentences, not seeds.")
    return lines
