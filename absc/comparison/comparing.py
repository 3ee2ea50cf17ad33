"""From a comparison to its table: which rows are paired, and how they differ."""

from collections import defaultdict
from dataclasses import replace
from statistics import fmean, stdev

from absc import paths
from absc.comparison.bootstrap import estimate
from absc.comparison.entries import Comparison, System
from absc.comparison.naming import differ_in_hyperparameters
from absc.comparison.tables import VALIDATION, Contrast, SystemScores, Table, score_name
from absc.metrics import BREAKDOWN_NAMES, best_head, describe_best_head

# The first that every row has ranks them, as in training.
_DECIDING = ("quad_f1", "triplet_f1", "pair_f1", "macro_f1")
_CONTROL = "_control"


def table_of(comparison: Comparison, baseline: str | None) -> Table:
    """The table of a comparison, with differences from the row called `baseline`."""
    systems, first = comparison.systems, comparison.systems[0].first_run
    is_tuned = differ_in_hyperparameters(systems)
    prefix = "" if first.is_validation else VALIDATION
    values = {system: _values(system, with_validation=is_tuned) for system in systems}
    shared = [
        name for name in _DECIDING if all(prefix + name in scores for scores in values.values())
    ]
    ranked_by = shared[0] if shared and (is_tuned or first.is_validation) else None
    if ranked_by:
        systems = sorted(systems, key=lambda system: -fmean(values[system][prefix + ranked_by]))
    reference = reference_of(systems, baseline)
    if not ranked_by:
        systems = _in_reading_order(systems, reference)

    rows = [
        _row(system, values[system], baseline_of(system, systems, reference, baseline),
             control_row(system, systems))
        for system in systems
    ]  # fmt: skip
    names = list(dict.fromkeys(name for row in rows for name in row.means))
    names = [name for name in names if name.removeprefix(VALIDATION) not in BREAKDOWN_NAMES]
    parts = systems[0].resampled[systems[0].first_run.seed]
    return Table(
        title=comparison.title,
        heading=first.heading | comparison.files,
        task=first.task,
        protocol=first.heading["protocol"],
        rows=rows,
        baseline=reference.label if reference else None,
        scores=[name for name in names if "/" not in name],
        validation=[name for name in names if name.startswith(VALIDATION)],
        slices={name: part.examples for name, part in parts.items() if part.examples},
        caveats=list(dict.fromkeys(c for s in comparison.systems for c in s.first_run.caveats)),
        notes=_notes(systems, is_tuned, ranked_by) + _validation_notes(systems, is_tuned),
    )


def _in_reading_order(systems: list[System], reference: System | None) -> list[System]:
    """The reference first, each model's rows together, and each control after its source."""
    ordered = sorted(systems, key=lambda system: system is not reference)
    if len({system.family for system in systems if system.first_run.trees}) > 1:
        families = list(dict.fromkeys(system.family for system in ordered))
        source = reference.first_run.trees if reference else None
        ordered.sort(key=lambda s: (families.index(s.family), s.first_run.trees != source))
    for system in systems:
        if (control := control_row(system, systems)) and control is not reference:
            ordered.remove(control)
            ordered.insert(ordered.index(system) + 1, control)
    return ordered


def _values(system: System, with_validation: bool) -> dict[str, list[float]]:
    """Each score, by seed."""
    values = defaultdict(list)
    for seed, run in system.runs.items():
        scores = {VALIDATION + name: v for name, v in run.validation.items() if with_validation}
        scores |= run.scores
        scores |= {name: s.values[0] for name, s in system.resampled[seed].items() if s.examples}
        for name, value in scores.items():
            values[name].append(float(value))
    return dict(values)


def _row(
    system: System, values: dict[str, list[float]], baseline: System | None, control: System | None
) -> SystemScores:
    first_run, runs = system.first_run, list(system.resampled.values())
    means = {name: fmean(seeds) for name, seeds in values.items()}
    intervals = {
        name: replace(
            estimate([run[name] for run in runs], is_trained=bool(first_run.model)), mean=m
        )
        for name, m in means.items()
        if all(name in run for run in runs)
    }
    statistics = [run.tree_statistics for run in system.runs.values() if run.tree_statistics]
    return SystemScores(
        label=system.label,
        model=first_run.model,
        trees=first_run.trees,
        family=system.family_label,
        settings=first_run.settings,
        seeds=len(runs),
        means=means,
        deviations={name: stdev(seeds) for name, seeds in values.items() if len(seeds) > 1},
        intervals=intervals,
        baseline=_contrast(system, baseline) if baseline else None,
        control=_contrast(system, control) if control else None,
        tree_statistics={n: fmean(run[n] for run in statistics) for n in first_run.tree_statistics},
        alarms=_alarms(system),
        first_run=first_run,
    )


def _contrast(system: System, other: System) -> Contrast | None:
    seeds = sorted(system.runs.keys() & other.runs.keys())
    ours, theirs = ([side.resampled[seed] for seed in seeds] for side in (system, other))
    differences = {
        name: estimate(
            [run[name] for run in ours],
            [run[name] for run in theirs],
            is_trained=bool(system.first_run.model),
        )
        for name in (ours[0] if seeds else ())
        if all(name in run for run in ours + theirs)
        and all(a[name].sentences == b[name].sentences for a, b in zip(ours, theirs, strict=True))
    }
    return Contrast(other.label, len(seeds), differences) if differences else None


def _alarms(system: System) -> list[str]:
    seeds = defaultdict(list)
    for seed, run in sorted(system.runs.items()):
        for alarm in run.predictions.alarms():
            seeds[alarm].append(str(seed))
    return [f"with seed {', '.join(numbers)} {alarm}" for alarm, numbers in seeds.items()]


def _validation_notes(systems: list[System], is_tuned: bool) -> list[str]:
    """The caveats of the validation scores that the table shows."""
    labels = defaultdict(list)
    for system in systems:
        for run in system.runs.values():
            # An entry has no predictions where its validation scores stand in for its test scores.
            is_shown = (is_tuned and run.validation) or not run.predictions.gold
            if run.validation_caveat and is_shown:
                labels[run.validation_caveat].append(system.label)
    return [
        f"the validation macro-F1 of {', '.join(dict.fromkeys(rows))} {caveat}"
        for caveat, rows in labels.items()
    ]


def _notes(systems: list[System], is_tuned: bool, ranked_by: str | None) -> list[str]:
    notes = missing_partners(systems) + _chosen_heads(systems)
    models = {system.first_run.model for system in systems if system.first_run.trees}
    if len(models) == 1 and (model := models.pop()):
        notes.append(f"the trees feed the model {model}")
    if ranked_by:
        cause = "differ in hyper-parameters, so they " if is_tuned else ""
        notes.append(f"the rows {cause}are ranked by validation {score_name(ranked_by)}")
    elif is_tuned:
        notes.append(
            "the rows differ in hyper-parameters and have no validation scores, so choosing "
            "among them is tuning on the test set"
        )
    return notes


def _chosen_heads(systems: list[System]) -> list[str]:
    """Name the best head of each sweep, and any row that reports it where it was chosen."""
    notes = []
    for sweep in (system for system in systems if system.first_run.by_head):
        by_head, model = sweep.first_run.by_head, sweep.first_run.settings["#trees"]
        notes.append(f"for {sweep.label}, {describe_best_head(by_head)}")
        for system in systems:
            chosen = map(system.first_run.settings.get, ("#trees", "trees.layer", "trees.head"))
            if tuple(chosen) == (model, *best_head(by_head)):
                notes.append(
                    f"{system.label} is the best of these heads, so its scores are optimistic"
                )
    return notes


def is_called(system: System, name: str) -> bool:
    model, trees = system.first_run.model, system.first_run.trees
    return name in (system.label, trees or model, f"{model} {trees}")


def reference_of(systems: list[System], baseline: str | None) -> System | None:
    """The one row that is compared with no other."""
    able = [system for system in systems if any(system.resampled.values())]
    if len(able) < 2:
        return None
    defaults = ["position"] if able[0].first_run.model else ["position", "right_chain"]
    names = [baseline] if baseline else defaults
    named = (system for name in names for system in able if is_called(system, name))
    return next(named, None if baseline else able[0])


def baseline_of(
    system: System, systems: list[System], reference: System | None, baseline: str | None
) -> System | None:
    """The row that differs from `system` only in having the reference's trees, or else that."""
    if reference is None or system is reference:
        return None
    source = reference.first_run.trees
    if not source or baseline not in (None, source) or system.family == reference.family:
        return reference
    counterpart = _in_family(system, systems, source)
    return reference if counterpart in (None, system) else counterpart


def control_name(system: System) -> str | None:
    """A tree source has a control if there is a config of its name with `_control`."""
    name = f"{system.first_run.choices.get('trees')}{_CONTROL}"
    return name if any(path.stem == name for path in paths.CONFIGS.glob("trees/*.yaml")) else None


def control_row(system: System, systems: list[System]) -> System | None:
    name = control_name(system)
    return _in_family(system, systems, name) if name else None


def missing_partners(systems: list[System]) -> list[str]:
    """A note for each source without its control, and for each control without its source."""
    notes = []
    for system in systems:
        choice = system.first_run.choices.get("trees", "")
        if (name := control_name(system)) and not control_row(system, systems):
            notes.append(
                f"{name} is missing. Add trees={name} to separate the encoder's part "
                "from the rules'"
            )
        elif choice.endswith(_CONTROL) and all(control_row(s, systems) is None for s in systems):
            source = choice.removesuffix(_CONTROL)
            notes.append(f"{choice} uses no encoder to choose its arcs, and {source} is missing")
    return list(dict.fromkeys(notes))


def _in_family(system: System, systems: list[System], source: str) -> System | None:
    """Of several, the one whose trees share the most settings with its own."""
    settings = system.first_run.settings
    rows = [s for s in systems if s.first_run.trees == source and s.family == system.family]

    def shared(other: System) -> int:
        return sum(other.first_run.settings.get(key) == settings[key] for key in settings)

    return max(rows, key=shared, default=None)
