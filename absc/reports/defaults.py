"""What a row's settings would be if nothing but its choices of config groups had been given."""

from contextlib import suppress
from functools import cache

import yaml

from absc.config import paths
from absc.config.settings import Settings, flatten
from absc.reports.entries import Entry


def is_default(entry: Entry, key: str) -> bool:
    """Whether this setting follows from the entry's choices. All do in a user's own YAML file."""
    place, is_of_impact, name = key.rpartition(".impact.")
    if is_of_impact:
        method = entry.settings.get(f"{place}.impact.method")
        defaults = _stated("impact", "exact") | _stated("impact", method)
        return entry.settings[key] == defaults.get(f"impact.{name}")
    choices = {"schedule": entry.heading["protocol"], **entry.choices}
    defaults = dict(_stated("", "train"))
    for group, choice in choices.items():
        defaults |= _stated(group, choice)
    group = key.partition(".")[0]
    if group in choices and not _stated(group, choices[group]):
        return True
    value = entry.settings[key]
    return value == defaults.get(key, value)


@cache
def _stated(group: str, choice: str) -> Settings:
    """The settings in a shipped file. Composing them would load Hydra, which reports do without."""
    path = paths.CONFIGS / group / f"{choice}.yaml"
    if not path.is_file():
        return {}
    text = path.read_text(encoding="utf-8")
    prefix = "" if text.startswith("# @package _global_") else group
    return {key: _number(value) for key, value in flatten(yaml.safe_load(text), prefix)}


def _number(value: object) -> object:
    """PyYAML reads 1e-3 as text, and Hydra as a number."""
    with suppress(ValueError):
        return float(value) if isinstance(value, str) else value
    return value
