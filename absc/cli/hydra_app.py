"""The commands that take Hydra's overrides."""

import gc
import logging
import os
import sys
from string import Template

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from absc import paths
from absc.cli import sweep
from absc.cli.console import Abort, show_messages
from absc.cli.printing import print_result
from absc.config.compose import explain, from_overrides, overrides_of, quote, resolve
from absc.jobs.runner import create_job, run_job
from trees.errors import InputError, first_line

log = logging.getLogger(__name__)

_PATH_SETTINGS = ("output_dir", "save_trees", "text")
_PATH_ENDINGS = (".train", ".dev", ".test", ".path", ".model", ".encoder", ".pipeline")


def launch(command: str, arguments: list[str]) -> None:
    # An absolute path, because pkg:// fails in a bare checkout.
    app = hydra.main(str(paths.CONFIGS), command, version_base="1.3")(run_composed)
    saved = sys.argv
    sys.argv = [f"absc {command}", *for_hydra(arguments)]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hands errors on to us, to be shown in one line.
    try:
        with sweep.reporting():
            try:
                app()
            except Abort as carrier:
                raise carrier.__cause__ or carrier from None
    except (HydraException, OmegaConfBaseException) as error:
        raise InputError(explain(command, error)) from error
    finally:
        sys.argv = saved


def run_composed(config: DictConfig) -> float | None:
    """One job, perhaps on another machine. Returns its validation score, for a tuner."""
    show_messages()
    context: DictConfig = HydraConfig.get()  # type: ignore[assignment]
    is_sweep, overrides = context.mode == RunMode.MULTIRUN, overrides_of(context)
    try:
        if is_sweep:
            gc.collect()  # The last job's network is held in cycles.
            log.info("Job %d: %s", context.job.num + 1, " ".join(overrides))
        composed = resolve(config, context)
        is_named = composed.settings["output_dir"] != "outputs" or "output_dir=outputs" in overrides
        job = create_job(context.job.config_name, composed, has_subfolder=is_sweep or not is_named)
        result = run_job(job)
    except (InputError, OSError, OmegaConfBaseException) as error:
        if not is_sweep:
            raise Abort from error
        log.error("Job %d failed: %s", context.job.num + 1, first_line(error))
        raise
    if result is None:
        return None
    print_result(result, job.folder)
    return job.config.objective(result)


def print_help(command: str) -> None:
    """Print a plain `--help`. Hydra's own copies its whole repository for each group."""
    config = from_overrides(command, [])
    groups = "".join(
        f"{group.name}: {', '.join(sorted(file.stem for file in group.glob('*.yaml')))}\n"
        for group in sorted(paths.CONFIGS.iterdir())
        if any(group.glob("*.yaml"))
    )
    settings = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    template = Template(config.hydra.help.template)
    print(template.substitute(APP_CONFIG_GROUPS=groups, CONFIG=OmegaConf.to_yaml(settings)))


def for_hydra(arguments: list[str]) -> list[str]:
    """Flags come first, since Hydra refuses overrides on both sides of one. Paths are quoted."""
    is_sweep = not {"-m", "--multirun"}.isdisjoint(arguments)
    flags, overrides = [], []
    for before, word in zip(["", *arguments], arguments, strict=False):
        if "=" not in word or word.startswith("-") or before in ("--config-dir", "-cd"):
            flags.append(word)
        else:
            overrides.append(_with_quoted_path(word, is_sweep))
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
