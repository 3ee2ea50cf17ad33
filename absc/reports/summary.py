"""The figures of a report, apart from how they are shown."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev

import numpy as np

from absc.reports.collect import Comparison, System, collect
from absc.reports.intervals import Difference, paired_difference
from trees.errors import InputError

_DEFAULT_BASELINE = "position"


@dataclass(frozen=True)
class Row:
    label: str
    seeds: int
    means: dict[str, float]
    deviations: dict[str, float]  # Empty for one seed.
    differences: dict[str, Difference]  # Empty for the baseline, and for probes.
    paired_seeds: int
    tree_statistics: dict[str, float]


@dataclass(frozen=True)
class Table:
    title: str
    rows: list[Row]
    baseline: str | None
    caveats: list[str]

    @property
    def scores(self) -> list[str]:
        return list(self.rows[0].means)


@dataclass(frozen=True)
class Report:
    tables: list[Table]
    problems: list[str]


def summarise(folders: Iterable[Path], baseline: str | None = None) -> Report:
    """`baseline` is a row's label. By default it is `position`, or else the first row."""
    comparisons, problems = collect(folders)
    labels = {system.label for comparison in comparisons for system in comparison.systems}
    if baseline is not None and baseline not in labels:
        raise InputError(
            f"No row is called {baseline!r}. The rows are: {', '.join(sorted(labels))}."
        )
    return Report([_table(comparison, baseline) for comparison in comparisons], problems)


def _table(comparison: Comparison, baseline: str | None) -> Table:
    systems = comparison.systems
    reference = None
    if len(systems) > 1 and "predictions" in systems[0].sample:
        by_label = {system.label: system for system in systems}
        reference = (
            by_label.get(baseline) if baseline else by_label.get(_DEFAULT_BASELINE, systems[0])
        )
    ordered = sorted(systems, key=lambda system: system is not reference)
    caveats = [caveat for system in systems for caveat in system.sample["caveats"]]
    return Table(
        comparison.title,
        [_row(system, reference) for system in ordered],
        reference.label if reference else None,
        list(dict.fromkeys(caveats)),
    )


def _row(system: System, reference: System | None) -> Row:
    runs = list(system.runs.values())
    scores = {name: [run["scores"][name] for run in runs] for name in system.sample["scores"]}
    differences, shared = {}, []
    if reference and reference is not system:
        shared = sorted(system.runs.keys() & reference.runs.keys())
        if shared:
            differences = {name: _difference(name, system, reference, shared) for name in scores}
    statistics = system.sample["details"].get("trees") or {}
    return Row(
        system.label,
        len(runs),
        {name: fmean(values) for name, values in scores.items()},
        {name: stdev(values) for name, values in scores.items() if len(values) > 1},
        differences,
        len(shared),
        {name: fmean(run["details"]["trees"][name] for run in runs) for name in statistics},
    )


def _difference(score: str, system: System, reference: System, seeds: list[int]) -> Difference:
    test = system.sample["predictions"]
    # The paper protocol takes its accuracy from another checkpoint than its F1.
    key = "predicted_at_best_accuracy"
    key = key if score == "accuracy" and key in test else "predicted"
    ours, baseline = (
        np.array([side.runs[seed]["predictions"][key] for seed in seeds])
        for side in (system, reference)
    )
    gold, sentences = np.array(test["gold"]), np.array(test["sentence"])
    return paired_difference(score, gold, sentences, ours, baseline, len(test["labels"]))
