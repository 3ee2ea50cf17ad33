"""The words of a command line, made ready for Hydra's parser."""

import os

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from absc.config.compose import quote, require_single_corpora

_PATH_SETTINGS = ("output_dir", "save_trees", "text")
_PATH_ENDINGS = (".train", ".dev", ".test", ".path", ".model", ".encoder", ".pipeline")


def for_hydra(arguments: list[str]) -> list[str]:
    """Flags come first, since Hydra refuses overrides on both sides of one. Paths are quoted."""
    is_sweep = not {"-m", "--multirun"}.isdisjoint(arguments)
    flags, overrides = [], []
    for before, word in zip(["", *arguments], arguments, strict=False):
        if "=" not in word or word.startswith("-") or before in ("--config-dir", "-cd"):
            flags.append(word)
        else:
            overrides.append(_with_quoted_path(word, is_sweep))
    require_single_corpora(overrides)  # A sweep drops a repeated key before any job sees it.
    return flags + overrides


def _with_quoted_path(override: str, is_sweep: bool) -> str:
    """Hydra gives spaces, brackets, commas and quotes a meaning, and refuses accents."""
    key, _, value = override.partition("=")
    if key.lstrip("+") not in _PATH_SETTINGS and not key.endswith(_PATH_ENDINGS):
        return override
    try:
        (parsed,) = OverridesParser.create().parse_overrides([override])
    except HydraException:
        parsed = None
    if parsed and not parsed.is_sweep_override() and str(parsed.value()) == value:
        return override
    # Unlike Path.exists, this is false for a list of names too long to be one.
    if not os.path.exists(os.path.expanduser(value)):  # noqa: PTH110, PTH111
        is_for_hydra = value == "null" or value.startswith(("'", '"')) or "${" in value
        if parsed and (is_sweep if parsed.is_sweep_override() else is_for_hydra):
            return override
        if is_sweep:
            return f"{key}={','.join(map(quote, value.split(',')))}"
    return f"{key}=" + quote(value.replace("${", "\\${"))
