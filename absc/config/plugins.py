"""Importing and checking the class that a `_target_` setting names."""

import inspect
import pkgutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import Field, create_model

from absc.config.base import Config
from absc.config.settings import Settings
from trees.errors import InputError, first_line
from trees.io.storage import digest, file_sha256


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


def code_fingerprint(kind: Any) -> str:
    """A hash of the file that defines a class or function, or in a notebook of its own code."""
    if file := getattr(inspect.getmodule(kind), "__file__", None):
        return file_sha256(Path(file))
    sources = []
    methods = [method for _, method in inspect.getmembers(kind, inspect.isfunction)]
    for method in [kind] if inspect.isfunction(kind) else methods:
        with suppress(OSError):
            source = inspect.getsource(method)
            sources.append(source if method.__module__ == kind.__module__ else "")
    return digest(sources)


def check_arguments(function: Callable[..., Any], group: str, settings: Settings) -> None:
    """Report a wrong name or type among a function's arguments as a setting of `group`."""
    parameters = inspect.signature(function).parameters
    if all(p.kind is not p.VAR_KEYWORD for p in parameters.values()):
        fields: dict[str, Any] = {
            f"field_{name}": (  # An argument may have the name of a method of Config.
                p.annotation if p.annotation in (bool, int, float, str) else Any,
                Field(... if p.default is p.empty else None, alias=name),
            )
            for name, p in parameters.items()
            if p.kind is not p.VAR_POSITIONAL
        }
        create_model("Arguments", __base__=Config, **fields).read(settings, group)
