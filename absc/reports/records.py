"""A report as one row for each system and score, in fractions."""

from collections.abc import Iterator
from typing import Any

from absc.reports.intervals import Estimate
from absc.reports.tables import Contrast, Row, Table

COLUMNS = [
    *("table", "system", "n", "score", "mean", "std", "baseline", "difference", "low", "high"),
    *("neighbour_arcs", "aspect_distance", "caveats", "detectable", "sentence_margin"),
    *("mean_low", "mean_high", "control", "over_control", "control_low", "control_high"),
    *("model", "trees", "alarms"),
]


def records(tables: list[Table]) -> list[list[Any]]:
    return [
        [record[column] for column in COLUMNS]
        for table in tables
        for row in table.rows
        for record in _records(table, row)
    ]


def _records(table: Table, row: Row) -> Iterator[dict[str, Any]]:
    for score, mean in row.means.items():
        gap, over = _difference(row.baseline, score), _difference(row.control, score)
        yield {
            "table": table.title,
            "system": row.label,
            "n": row.seeds,
            "score": score,
            "mean": mean,
            "std": row.deviations.get(score),
            "baseline": row.baseline.against if row.baseline else table.baseline,
            "difference": gap and gap.mean,
            **_ends("", gap),
            "neighbour_arcs": row.tree_statistics.get("neighbour_arcs"),
            "aspect_distance": row.tree_statistics.get("aspect_distance"),
            "caveats": "; ".join(table.caveats),
            "detectable": gap and gap.detectable,
            "sentence_margin": gap and gap.sentence_margin,
            **_ends("mean_", row.intervals.get(score)),
            "control": row.control and row.control.against,
            "over_control": over and over.mean,
            **_ends("control_", over),
            "model": row.model,
            "trees": row.trees,
            "alarms": "; ".join(row.alarms),
        }


def _difference(contrast: Contrast | None, score: str) -> Estimate | None:
    return contrast.differences.get(score) if contrast else None


def _ends(prefix: str, found: Estimate | None) -> dict[str, float | None]:
    low, high = (found.ends if found else None) or (None, None)
    return {f"{prefix}low": low, f"{prefix}high": high}
