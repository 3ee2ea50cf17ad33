"""The one exception that stands for a mistake in the input, not in the code."""

from collections.abc import Collection


class InputError(ValueError):
    """A file, setting or sentence cannot be used. The message names the cause."""


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}; got {value!r}.")


def require_integer(name: str, value: object, least: int, most: int | None = None) -> None:
    if type(value) is not int or value < least or (most is not None and value > most):
        allowed = f"of at least {least}" if most is None else f"from {least} to {most}"
        raise InputError(f"{name} must be a whole number {allowed}; got {value!r}.")


def require_share(name: str, value: object) -> None:
    if not isinstance(value, int | float) or not 0 <= value < 1:
        raise InputError(f"{name} must be at least 0 and below 1; got {value!r}.")


def excerpt(text: str, width: int = 60) -> str:
    """Quote the start of a user's text, with control characters escaped."""
    return repr(text if len(text) <= width else text[:width] + "...")


def first_line(error: BaseException) -> str:
    return next(iter(str(error).strip().splitlines()), type(error).__name__)
