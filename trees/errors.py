"""The exception for a mistake in the input, and helpers that check values and word its message."""

from collections.abc import Collection


class InputError(ValueError):
    """A file, setting or sentence cannot be used. The message names the cause."""


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Raise `InputError` unless `value`, the setting called `name`, is one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}; got {value!r}.")


def require_integer(name: str, value: object, least: int, most: int | None = None) -> None:
    """Raise `InputError` unless a setting is an integer within bounds.

    Args:
        name: The setting's name, for the message.
        value: Its value.
        least: The smallest allowed value.
        most: The largest allowed value, if there is one.
    """
    if type(value) is not int or value < least or (most is not None and value > most):
        allowed = f"of at least {least}" if most is None else f"from {least} to {most}"
        raise InputError(f"{name} must be a whole number {allowed}; got {value!r}.")


def excerpt(text: str, width: int = 60) -> str:
    """Quote the first `width` characters of a user's text, with control characters escaped."""
    return repr(text if len(text) <= width else text[:width] + "...")


def first_line(error: BaseException) -> str:
    """The first line of an exception's message, or its class name if it has no message."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)
