"""Plain-dictionary settings: which of them define an experiment, and calling code with them."""

import inspect
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any, TypeVar

from trees.errors import InputError

Settings = dict[str, Any]
Built = TypeVar("Built")

# These say where or how fast a job runs, and do not change what it computes.
_MACHINE = {
    *("output_dir", "rerun", "logger", "save_trees", "copy_inputs", "impact", "vectors.device"),
    *("trees.impact.device", "trees.impact.memory_mb", "trees.impact.shipped"),
    *("trainer.accelerator", "trainer.devices", "trainer.enable_progress_bar"),
}
_KINDS: dict[object, tuple[tuple[type, ...], str]] = {
    bool: ((bool,), "true or false"),
    int: ((int,), "a whole number"),
    float: ((int, float), "a number"),
    str: ((str,), "text"),
}


def uses_trees(config: Settings) -> bool:
    model = config.get("model")
    return model is None or (model["name"] == "pwcn" and model["proximity"])


def uses_vectors(config: Settings) -> bool:
    return "vectors" in config and config["model"]["name"] != "bert"


def experiment(config: Settings) -> Settings:
    """Only the settings that can change a score. `impact` counts where `trees` refers to it."""
    used = {"trees": uses_trees(config), "vectors": uses_vectors(config)}
    return without(config, _MACHINE | {group for group in used if not used[group]})


def without(config: Settings, names: Collection[str], group: str = "") -> Settings:
    """The settings apart from those with the given dotted names."""
    return {
        key: without(value, names, _join(group, key)) if isinstance(value, dict) else value
        for key, value in config.items()
        if _join(group, key) not in names
    }


def shareable(value: Any) -> Any:
    """The same, with each path that leaves the working folder cut down to its last name."""
    if isinstance(value, dict):
        return {key: shareable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [shareable(item) for item in value]
    if isinstance(value, str):
        for path in (PurePosixPath(value), PureWindowsPath(value)):
            if path.is_absolute() or path.parts[:1] in (("..",), ("~",)):
                return path.name
    return value


def flatten(config: Mapping[str, Any], group: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in config.items():
        if isinstance(value, dict):
            yield from flatten(value, _join(group, key))
        else:
            yield _join(group, key), value


def call(function: Callable[..., Built], group: str, settings: Settings, /, **given: Any) -> Built:
    """Call with settings as arguments, so that a wrong name or type is reported as a setting."""
    parameters = inspect.signature(function).parameters
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    for key, value in settings.items():
        if key in given or (key not in parameters and not takes_any):
            raise InputError(f"Unknown setting {_join(group, key)}.")
        kind = _KINDS.get(parameters[key].annotation) if key in parameters else None
        if kind and type(value) not in kind[0]:
            raise InputError(f"{_join(group, key)} must be {kind[1]}; got {value!r}.")
    try:
        inspect.signature(function).bind(**settings, **given)
    except TypeError as error:
        raise InputError(f"The {group} settings are incomplete: {error}.") from error
    return function(**settings, **given)


def _join(group: str, key: str) -> str:
    return f"{group}.{key}" if group else key
