"""From a comparison to its table."""

from collections import defaultdict
from dataclasses import replace
from statistics import fmean, stdev

from absc.reports import pairing
from absc.reports.intervals import estimate
from absc.reports.naming import differ_in_hyperparameters
from absc.reports.systems import Comparison, System
from absc.reports.tables import VALIDATION, Contrast, Row, Table, score_name

_DECIDING = ("pair_f1", "macro_f1")  # The first that every row has ranks them, as in training.


def tabulate(comparison: Comparison, baseline: str | None) -> Table:
    systems, first = comparison.systems, comparison.systems[0].sample
    is_tuned = differ_in_hyperparameters(systems)
    prefix = "" if first.is_validation else VALIDATION
    values = {system: _values(system, with_validation=is_tuned) for system in systems}
    shared = [name for name in _DECIDING if all(prefix + name in own for own in values.values())]
    ranked_by = shared[0] if shared and (is_tuned or first.is_validation) else None
    if ranked_by:
        systems = sorted(systems, key=lambda system: -fmean(values[system][prefix + ranked_by]))
    reference = pairing.reference_of(systems, baseline)
    if not ranked_by:
        systems = _in_reading_order(systems, reference)

    rows = [
        _row(system, values[system], pairing.baseline_of(system, systems, reference, baseline),
             pairing.control_row(system, systems))
        for system in systems
    ]  # fmt: skip
    names = list(dict.fromkeys(name for row in rows for name in row.means))
    parts = systems[0].resampled[systems[0].sample.seed]
    return Table(
        title=comparison.title,
        task=first.task,
        protocol=first.heading["protocol"],
        rows=rows,
        baseline=reference.label if reference else None,
        scores=[name for name in names if "/" not in name],
        validation=[name for name in names if name.startswith(VALIDATION)],
        slices={name: part.examples for name, part in parts.items() if part.examples},
        caveats=list(dict.fromkeys(c for s in comparison.systems for c in s.sample.caveats)),
        notes=_notes(systems, is_tuned, ranked_by) + _definition_notes(systems, is_tuned),
    )


def _in_reading_order(systems: list[System], reference: System | None) -> list[System]:
    """The reference first, each model's rows together, and each control after its source."""
    ordered = sorted(systems, key=lambda system: system is not reference)
    if len({system.family for system in systems if system.sample.trees}) > 1:
        families = list(dict.fromkeys(system.family for system in ordered))
        source = reference.sample.trees if reference else None
        ordered.sort(key=lambda s: (families.index(s.family), s.sample.trees != source))
    for system in systems:
        if (control := pairing.control_row(system, systems)) and control is not reference:
            ordered.remove(control)
            ordered.insert(ordered.index(system) + 1, control)
    return ordered


def _values(system: System, with_validation: bool) -> dict[str, list[float]]:
    """Each score, by seed."""
    values = defaultdict(list)
    for seed, run in system.runs.items():
        own = {VALIDATION + name: v for name, v in run.validation.items() if with_validation}
        own |= run.scores
        own |= {name: s.values[0] for name, s in system.resampled[seed].items() if s.examples}
        for name, value in own.items():
            values[name].append(float(value))
    return dict(values)


def _row(
    system: System, values: dict[str, list[float]], baseline: System | None, control: System | None
) -> Row:
    sample, runs = system.sample, list(system.resampled.values())
    means = {name: fmean(own) for name, own in values.items()}
    intervals = {
        name: replace(estimate([run[name] for run in runs], is_trained=bool(sample.model)), mean=m)
        for name, m in means.items()
        if all(name in run for run in runs)
    }
    statistics = [run.tree_statistics for run in system.runs.values() if run.tree_statistics]
    return Row(
        label=system.label,
        model=sample.model,
        trees=sample.trees,
        family=system.family_label,
        seeds=len(runs),
        means=means,
        deviations={name: stdev(own) for name, own in values.items() if len(own) > 1},
        intervals=intervals,
        baseline=_contrast(system, baseline) if baseline else None,
        control=_contrast(system, control) if control else None,
        tree_statistics={n: fmean(own[n] for own in statistics) for n in sample.tree_statistics},
        alarms=_alarms(system),
    )


def _contrast(system: System, other: System) -> Contrast | None:
    seeds = sorted(system.runs.keys() & other.runs.keys())
    ours, theirs = ([side.resampled[seed] for seed in seeds] for side in (system, other))
    differences = {
        name: estimate(
            [run[name] for run in ours],
            [run[name] for run in theirs],
            is_trained=bool(system.sample.model),
        )
        for name, own in (ours[0] if seeds else {}).items()
        if all(name in run and run[name].sentences == own.sentences for run in ours + theirs)
    }
    return Contrast(other.label, len(seeds), differences) if differences else None


def _alarms(system: System) -> list[str]:
    seeds = defaultdict(list)
    for seed, run in sorted(system.runs.items()):
        for alarm in run.alarms:
            seeds[alarm].append(str(seed))
    return [f"with seed {', '.join(own)} {alarm}" for alarm, own in seeds.items()]


def _definition_notes(systems: list[System], is_tuned: bool) -> list[str]:
    """A note if the table shows stored validation scores, which cannot be recomputed."""
    earlier = [
        system.label
        for system in systems
        if any(
            # An entry has no predictions where its validation scores stand in for its test scores.
            run.has_earlier_f1 and ((is_tuned and run.validation) or not run.predictions)
            for run in system.runs.values()
        )
    ]
    if not earlier:
        return []
    return [
        f"the validation macro-F1 of {', '.join(earlier)} is from an earlier absc, which counted a "
        "class that never occurs as 0, where macro-F1 now leaves it out"
    ]


def _notes(systems: list[System], is_tuned: bool, ranked_by: str | None) -> list[str]:
    notes = pairing.missing_partners(systems)
    models = {system.sample.model for system in systems if system.sample.trees}
    if len(models) == 1 and (model := models.pop()):
        notes.append(f"the trees feed the model {model}")
    if ranked_by:
        cause = "differ in hyper-parameters, so they " * is_tuned
        notes.append(f"the rows {cause}are ranked by validation {score_name(ranked_by)}")
    elif is_tuned:
        notes.append(
            "the rows differ in hyper-parameters and have no validation scores, so choosing "
            "among them is tuning on the test set"
        )
    return notes
