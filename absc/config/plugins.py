"""Importing and checking the class that a `_target_` setting names."""

import inspect
import pkgutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from absc.config.settings import Settings
from trees.errors import InputError, first_line
from trees.io.storage import digest, file_sha256

_KINDS: dict[object, tuple[tuple[type, ...], str]] = {
    bool: ((bool,), "true or false"),
    int: ((int,), "a whole number"),
    float: ((int, float), "a number"),
    str: ((str,), "text"),
}


def import_target(target: str, role: str) -> Any:
    """The object with that dotted name. An error calls it by its `role`, such as `model`."""
    try:
        return pkgutil.resolve_name(target)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"Cannot import the {role} {target!r} ({first_line(error)}). Check `_target_`, "
            "and that its module is installed or on PYTHONPATH."
        ) from error


def is_outside(kind: type) -> bool:
    return not kind.__module__.startswith(("trees.", "absc."))


def code_fingerprint(kind: type) -> str:
    """A hash of the file that defines a class, or in a notebook of the class's methods."""
    if file := getattr(inspect.getmodule(kind), "__file__", None):
        return file_sha256(Path(file))
    sources = []
    for _, method in inspect.getmembers(kind, inspect.isfunction):
        with suppress(OSError):
            source = inspect.getsource(method)
            sources.append(source if method.__module__ == kind.__module__ else "")
    return digest(sources)


def check_arguments(function: Callable[..., Any], group: str, settings: Settings) -> None:
    """Report a wrong name or type among a function's arguments as a setting of `group`."""
    parameters = inspect.signature(function).parameters
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    for key, value in settings.items():
        if key not in parameters and not takes_any:
            raise InputError(f"Unknown setting {group}.{key}.")
        kind = _KINDS.get(parameters[key].annotation) if key in parameters else None
        if kind and type(value) not in kind[0]:
            raise InputError(f"{group}.{key} must be {kind[1]}; got {value!r}.")
    try:
        inspect.signature(function).bind(**settings)
    except TypeError as error:
        raise InputError(f"The {group} settings are incomplete: {error}.") from error
