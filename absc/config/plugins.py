"""Finding and calling the code that a setting names, in this package or outside it."""

import inspect
import pkgutil
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from absc.config.settings import Settings
from trees.errors import InputError, first_line
from trees.io.storage import digest, file_sha256

Built = TypeVar("Built")
_KINDS: dict[object, tuple[tuple[type, ...], str]] = {
    bool: ((bool,), "true or false"),
    int: ((int,), "a whole number"),
    float: ((int, float), "a number"),
    str: ((str,), "text"),
}


def built_in(module: str, base: type[Built]) -> type[Built]:
    """The one subclass of `base` that a module of this package defines."""
    members = inspect.getmembers(import_module(module), inspect.isclass)
    (found,) = (kind for _, kind in members if issubclass(kind, base) and kind.__module__ == module)
    return found


def import_target(target: str, role: str) -> Any:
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
    """Of the file that defines a class. A notebook has no file, so there it is of the methods."""
    if file := getattr(inspect.getmodule(kind), "__file__", None):
        return file_sha256(Path(file))
    sources = []
    for _, method in inspect.getmembers(kind, inspect.isfunction):
        with suppress(OSError):
            sources.append(inspect.getsource(method) * (method.__module__ == kind.__module__))
    return digest(sources)


def call(function: Callable[..., Built], group: str, settings: Settings, /, **given: Any) -> Built:
    """Call with settings as arguments, so that a wrong name or type is reported as a setting."""
    parameters = inspect.signature(function).parameters
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    for key, value in settings.items():
        if key in given or (key not in parameters and not takes_any):
            raise InputError(f"Unknown setting {group}.{key}.")
        kind = _KINDS.get(parameters[key].annotation) if key in parameters else None
        if kind and type(value) not in kind[0]:
            raise InputError(f"{group}.{key} must be {kind[1]}; got {value!r}.")
    try:
        inspect.signature(function).bind(**settings, **given)
    except TypeError as error:
        raise InputError(f"The {group} settings are incomplete: {error}.") from error
    return function(**settings, **given)
