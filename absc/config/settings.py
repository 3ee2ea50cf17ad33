"""Settings as plain JSON values, which is how they are composed, hashed and stored."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any

import yaml

from absc import paths

Settings = dict[str, Any]


def without(config: Settings, names: Collection[str], group: str = "") -> Settings:
    """The settings apart from those with the given dotted names."""
    return {
        key: without(value, names, _join(group, key)) if isinstance(value, dict) else value
        for key, value in config.items()
        if _join(group, key) not in names
    }


def shareable(value: Any, then: Callable[[str], str] = str) -> Any:
    """The same, with each path that leaves the working folder cut down to its last name.

    `then` makes a further change to every text.
    """
    if isinstance(value, dict):
        return {key: shareable(item, then) for key, item in value.items()}
    if isinstance(value, list):
        return [shareable(item, then) for item in value]
    if isinstance(value, str):
        for path in (PurePosixPath(value), PureWindowsPath(value)):
            if path.is_absolute() or path.parts[:1] in (("..",), ("~",)):
                return then(path.name)
        return then(value)
    return value


def flatten(config: Mapping[str, Any], group: str = "") -> Iterator[tuple[str, Any]]:
    """The dotted name and the value of each setting."""
    for key, value in config.items():
        if isinstance(value, dict):
            yield from flatten(value, _join(group, key))
        else:
            yield _join(group, key), value


def put(config: Settings, name: str, value: Any) -> None:
    """Set the setting with that dotted name."""
    *groups, key = name.split(".")
    for group in groups:
        config = config[group]
    config[key] = value


def _join(group: str, key: str) -> str:
    return f"{group}.{key}" if group else key


@cache
def stated(group: str, choice: str) -> Settings:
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
