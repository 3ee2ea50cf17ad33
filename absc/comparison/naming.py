"""Titles and labels that say no more than it takes to tell tables and rows apart."""

from collections.abc import Iterable, Iterator

from absc.comparison.entries import Comparison, Entry, System, is_of_trees
from absc.config.settings import Settings, stated

# A choice here makes another system, and is no hyper-parameter.
_GROUPS = ("data", "trained_on", "vectors")
# A tag in the name of the trees already says these, as in `eisner+fast`.
_TAGGED = (".impact.method", ".impact.metric", ".impact.precision", ".impact.random_weights")
_FINE_TUNE = "vectors.fine_tune"  # It makes another model, with a schedule of its own.


def name_all(comparisons: list[Comparison]) -> None:
    """Give each comparison its title, and each system its label."""
    titles = [_words(c.systems[0].first_run.heading | _shared_choices(c)) for c in comparisons]
    entries = [comparison.systems[0].first_run for comparison in comparisons]
    for comparison, title, entry in zip(comparisons, titles, entries, strict=True):
        alike = [other for name, other in zip(titles, entries, strict=True) if name == title]
        differing = _differing(entry.conditions, [other.conditions for other in alike])
        plain = {key: entry.conditions[key] for key in differing if key[0] != "#"}
        alike = [other for other in alike if plain.items() <= other.conditions.items()]
        if "#data" in _differing(entry.conditions, [other.conditions for other in alike]):
            comparison.files, alike = _by_files(entry, alike, "data.")
        hashes = _hashes(entry.conditions, [other.conditions for other in alike])
        comparison.title = " ".join(filter(None, [title, _words(plain | comparison.files), hashes]))
        _name_rows(comparison)


def differ_in_hyperparameters(systems: list[System]) -> bool:
    """Whether a model appears with two values of a setting, apart from its choice of inputs."""
    entries = [system.first_run for system in systems]
    return any(
        not key.startswith(("data.", "train_share"))
        for entry in entries
        for other in entries
        if entry.model
        and entry.choices["model"] == other.choices["model"]
        and entry.settings.get(_FINE_TUNE) == other.settings.get(_FINE_TUNE)
        for key in _contrast(entry, other)
    )


def _shared_choices(comparison: Comparison) -> Settings:
    first, *others = (system.first_run.settings for system in comparison.systems)
    return {g: first[g] for g in _GROUPS if g in first and g not in _differing(first, others)}


def _name_rows(comparison: Comparison) -> None:
    entries = [system.first_run for system in comparison.systems]
    needs_model = len({entry.model for entry in entries if entry.trees}) > 1
    in_title = _shared_choices(comparison)
    for system, entry in zip(comparison.systems, entries, strict=True):
        same_model = [
            e for e in entries if e.model == entry.model and (e.model or e.trees == entry.trees)
        ]
        keys = {key for other in same_model for key in _contrast(entry, other)}
        keys |= {key for other in entries for key in _overridden(entry, other)}
        keys |= set(_GROUPS) - in_title.keys()
        tags = {key: value for key, value in entry.settings.items() if key in keys}
        names = [entry.model if needs_model or not entry.trees else None, entry.trees]
        system.label = " ".join(filter(None, [*names, _words(tags)]))
        others = _words({key: value for key, value in tags.items() if not is_of_trees(key)})
        system.family_label = " ".join(filter(None, [entry.model, others]))

    labels = [system.label for system in comparison.systems]
    for system, label in zip(comparison.systems, labels, strict=True):
        alike = [e for name, e in zip(labels, entries, strict=True) if name == label]
        files, alike = _by_files(system.first_run, alike)
        hashes = _hashes(system.first_run.settings, [other.settings for other in alike])
        system.label = " ".join(filter(None, [label, _words(files), hashes]))


def _by_files(entry: Entry, alike: list[Entry], group: str = "") -> tuple[Settings, list[Entry]]:
    """The files of that group whose names set an entry apart, and the entries that are left."""
    keys = _differing(entry.files, [other.files for other in alike])
    files = {key: entry.files[key] for key in keys if key.startswith(group)}
    return files, [other for other in alike if files.items() <= other.files.items()]


def _contrast(entry: Entry, other: Entry) -> Iterator[str]:
    """The settings that differ, leaving out those that follow from another choice of group."""
    for key in _differing(entry.settings, [other.settings]):
        group = key.partition(".")[0]
        if group == "trees":
            is_comparable = entry.trees == other.trees
        elif group == "other_data":
            is_comparable = key in other.settings
        elif group in _GROUPS:
            is_comparable = entry.choices.get(group) == other.choices.get(group)
        else:
            is_comparable = True
        if is_comparable and not key.startswith("#"):
            yield key


def _overridden(entry: Entry, other: Entry) -> Iterator[str]:
    """The differing settings that both use, and in which `entry` has left its default."""
    for key in _differing(entry.settings, [other.settings]):
        place, is_of_impact, _ = key.rpartition(".impact.")
        # A result leaves out some of the impact's settings while they are at their default.
        is_shared = (f"{place}.impact.model" if is_of_impact else key) in other.settings
        is_said = key.startswith("#") or key.endswith((*_TAGGED, "._target_"))
        is_title = key == "model.encoder" and str(entry.settings[key]).endswith(str(entry.model))
        is_title |= key == "vectors.model" and _FINE_TUNE in entry.settings
        if is_shared and not is_said and not is_title and not is_default(entry, key):
            yield key


def _differing(settings: Settings, others: Iterable[Settings]) -> list[str]:
    return [key for key in settings if any(other.get(key) != settings[key] for other in others)]


def _words(settings: Settings) -> str:
    return " ".join(f"{key.removeprefix('trees.')}={value}" for key, value in settings.items())


def _hashes(settings: Settings, alike: list[Settings]) -> str:
    keys = [key for key in _differing(settings, alike) if key.startswith("#")]
    return " ".join(f"{key[1:]}#{str(settings[key])[:20]}" for key in keys)


def is_default(entry: Entry, key: str) -> bool:
    """Whether this setting follows from the entry's choices. All do in a user's own YAML file."""
    place, is_of_impact, name = key.rpartition(".impact.")
    if is_of_impact:
        method = entry.settings.get(f"{place}.impact.method")
        defaults = stated("impact", "exact") | stated("impact", method)
        return entry.settings[key] == defaults.get(f"impact.{name}")
    choices = {"schedule": entry.heading["protocol"], **entry.choices}
    defaults = dict(stated("", "train"))
    for group, choice in choices.items():
        defaults |= stated(group, choice)
    if entry.settings.get(_FINE_TUNE):
        defaults |= stated("", "fine_tune") | {_FINE_TUNE: True}
    group = key.partition(".")[0]
    if group in choices and not stated(group, choices[group]):
        return True
    value = entry.settings[key]
    return value == defaults.get(key, value)
