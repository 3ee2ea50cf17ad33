"""Results as a report sees them: each an entry, sorted into systems and comparisons."""

from dataclasses import dataclass, field, replace
from typing import Any

from absc.comparison.bootstrap import Resampled
from absc.config.settings import Settings, flatten, without
from absc.metrics import Predictions
from absc.runs import migrate
from absc.runs.result import EVALUATION, Result
from trees.io.storage import digest

_LOCATIONS = ("path", "train", "dev", "test", "source")
_SPLITS = ("train", "dev", "test")
_VALIDATION = {"split": "validation"}


@dataclass(frozen=True)
class Entry:
    """One seed of one row. Among settings, a name that starts with # holds a hash.

    Attributes:
        heading: the conditions that its table's title always names.
        conditions: what must be equal for scores to stand in one table.
        settings: what else must be equal for them to share a row.
        files: the settings that name its data and vectors, which tell rows and tables apart.
        fold: a hash of its data, if each seed has its own.
        implied: the newer settings that are left out of `settings` while at their old value.
        by_layer, by_head: a probe's scores for each layer, and for each head of each.
        choices: the option taken in each config group.
        validation_caveat: what must be said of its validation macro-F1.
    """

    task: str
    seed: int
    model: str | None
    trees: str | None
    choices: dict[str, str]
    heading: Settings
    conditions: Settings
    settings: Settings
    files: Settings
    fold: str | None
    scores: dict[str, float]
    validation: dict[str, float]
    predictions: Predictions
    caveats: list[str]
    tree_statistics: dict[str, float]
    validation_caveat: str | None
    implied: Settings
    by_layer: dict[str, dict[str, float]]
    by_head: dict[str, dict[str, dict[str, float]]]

    @property
    def is_validation(self) -> bool:
        """Whether `scores` themselves are of validation data."""
        return self.heading.items() >= _VALIDATION.items()

    def on_validation(self) -> "Entry | None":
        """The same run with nothing that depends on test labels, if anything is left."""
        if self.is_validation:
            return self
        if self.task == EVALUATION or not self.validation:
            return None
        heading, scores = self.heading | _VALIDATION, self.validation
        return replace(
            self, heading=heading, scores=scores, validation={}, predictions=Predictions()
        )


def entry_of(result: Result) -> Entry:
    """A result as one seed of one row."""
    heading = _heading(result)
    conditions, settings = _divide(result)
    fold = _merge_seeds(result, heading, conditions, settings)
    files = {key: value for key, value in flatten(result.experiment) if _is_hashed(key) and value}
    used = {
        k: v for k, v in result.config.items() if k in result.experiment or not isinstance(v, dict)
    }
    implied = migrate.settings_at_original_value(used)
    return Entry(
        task=result.task,
        seed=int(result.config["seed"]),
        model=result.row.get("model"),
        trees=result.row.get("trees"),
        choices=result.names,
        heading=heading,
        conditions=conditions | heading,
        settings=settings,
        files={key: value for key, value in files.items() if not key.endswith(".source")},
        fold=fold,
        scores=result.scores,
        validation={} if heading.get("split") == "validation" else _numbers(result.validation),
        predictions=result.predictions,
        caveats=result.caveats,
        tree_statistics=_numbers(result.details.get("trees") or {}),
        validation_caveat=result.validation_caveat,
        implied={key: value for key, value in flatten(result.config) if key in implied},
        by_layer=result.details.get("by_layer", {}),
        by_head=result.details.get("by_head", {}),
    )


def control_of(entry: Entry, result: Result) -> Entry | None:
    """The control that a probe scored in the same job."""
    if not (control := result.details.get("control")):
        return None
    return replace(
        entry,
        trees=control["trees"],
        choices=entry.choices | {"trees": control["trees"]},
        settings={"#scored_with": digest(entry.settings)},
        scores=_numbers(control["scores"]),
        predictions=Predictions(counts=entry.predictions.control_counts),
        caveats=[],
        by_layer={},
    )


def _heading(result: Result) -> Settings:
    config, hashes = result.config, result.data_hashes
    if result.evaluated:
        return {**result.evaluated, "protocol": config["protocol"]}
    heading = {"data": result.names["data"], "protocol": config["protocol"]}
    parts = {"data.every": config["data"].get("every"), "train_share": config.get("train_share")}
    heading |= {name: value for name, value in parts.items() if value not in (None, 1)}
    if folds := config["data"].get("folds"):
        heading |= {"data.folds": folds} | ({"fold": config["fold"]} if config["fold"] else {})
    is_validation = "dev" in hashes and hashes["dev"] == hashes.get("test")
    return heading | (_VALIDATION if is_validation else {})


def _divide(result: Result) -> tuple[Settings, Settings]:
    """A result's conditions and its settings, as `Entry` describes them."""
    names, hashes = result.names, dict(result.data_hashes)
    experiment = without(result.experiment, result.seeded)
    groups = ("data", "trained_on", "vectors")
    settings: Settings = {group: names[group] for group in groups if group in names}
    settings |= {key: value for key, value in flatten(experiment) if not _is_hashed(key)}
    files = {split: hashes.pop(split, None) for split in _SPLITS}
    scored = hashes.pop("evaluated", None)
    settings |= {"#data": digest(files)}
    settings |= {f"#{name}": value for name, value in (hashes | result.inputs).items()}

    shared = {"protocol", "punctuation"}
    if result.task != EVALUATION:  # An evaluation's rows may have learnt from any data.
        shared |= {"data", "#data", "train_share"}
    conditions = {key: settings.pop(key) for key in list(settings) if key.split(".")[0] in shared}
    # Truncation depends on the model, so the examples are known by their file, order and labels.
    # A label that none of them has plays no part, since another corpus may have taught it.
    predictions = result.predictions
    places = {label: place for place, label in enumerate(sorted(set(predictions.gold)))}
    labels = [predictions.labels[label] for label in places]
    gold = [places[label] for label in predictions.gold]
    examples = digest([scored, labels, gold, predictions.sentence])
    return {"task": result.task, **conditions, "#examples": examples}, settings


def _merge_seeds(
    result: Result, heading: Settings, conditions: Settings, settings: Settings
) -> str | None:
    """Put each path that holds `${seed}` in place of the hashes that follow the seed with it.

    Returns:
        A hash of the data, if that is among them.
    """
    templates = result.templates or {}
    of_data = {k: v for k, v in templates.items() if k.startswith(("data.", "other_data."))}
    for key in [key for key in settings if key[0] == "#"] if templates else ():
        del settings[key]
    if result.task == EVALUATION or not of_data:
        settings |= templates
        return None
    heading |= of_data
    settings |= without(templates, of_data)
    return digest([conditions.pop("#data"), conditions.pop("#examples")])


def _is_hashed(key: str) -> bool:
    """Files are known by their hashes, wherever they lay."""
    group, _, name = key.partition(".")
    if group == "other_data":
        return key.rpartition(".")[2] in _LOCATIONS
    return group in ("data", "vectors") and name in _LOCATIONS


def _numbers(scores: dict[str, Any]) -> dict[str, float]:
    return {name: float(value) for name, value in scores.items()}


@dataclass(eq=False)
class System:
    """One configuration, with an entry and its resampled scores for each seed."""

    runs: dict[int, Entry] = field(default_factory=dict)
    resampled: dict[int, dict[str, Resampled]] = field(default_factory=dict)
    label: str = ""
    family_label: str = ""

    @property
    def first_run(self) -> Entry:
        return next(iter(self.runs.values()))

    @property
    def family(self) -> str:
        """The same for systems that differ in their trees alone."""
        first_run = self.first_run
        others = {key: value for key, value in first_run.settings.items() if not is_of_trees(key)}
        return digest([first_run.model, others]) if first_run.model else ""


@dataclass
class Comparison:
    """Systems that were scored on the same examples, under one protocol."""

    systems: list[System]
    title: str = ""
    files: Settings = field(default_factory=dict)  # Those that its title names.


def is_of_trees(key: str) -> bool:
    return key.startswith(("trees.", "#trees"))
