"""What to install when a command needs more than the light install has."""

from collections.abc import Iterator
from contextlib import contextmanager


class NotInstalled(ModuleNotFoundError):
    """A package is missing. The message says in one line what to install."""


@contextmanager
def naming_the_install() -> Iterator[None]:
    """Turn a failed import of another package into `NotInstalled`. It also decorates a function."""
    try:
        yield
    except ModuleNotFoundError as error:
        package = (error.name or "absc").partition(".")[0]
        if isinstance(error, NotInstalled) or package in ("absc", "trees"):
            raise
        remedy = "the whole framework: `pip uninstall absc-lite`, then `pip install .` in a clone"
        if package == "pyarrow":
            remedy = "it with `pip install pyarrow`"
        raise NotInstalled(f"This needs {package}. Install {remedy}.", name=package) from error
