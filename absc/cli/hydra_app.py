"""`absc train`, `probe` and `induce` under Hydra."""

import logging
import os
import re
import sys

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from absc.cli import sweep
from absc.cli.console import Abort, show_messages
from absc.cli.jobs import to_job
from absc.config import paths
from absc.output.escaping import terminal
from absc.runs.folder import record_failure
from absc.runs.job import Job
from absc.runs.result import Result, describe
from trees.errors import InputError, first_line

log = logging.getLogger(__name__)


def launch(command: str, arguments: list[str]) -> None:
    # An absolute path, because pkg:// fails in a bare checkout.
    app = hydra.main(str(paths.CONFIGS), command, version_base="1.3")(run_job)
    saved = sys.argv
    sys.argv = [f"absc {command}", *_flags_first(arguments)]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hands errors on to us, to be shown in one line.
    try:
        with sweep.reporting():
            try:
                app()
            except Abort as carrier:
                raise carrier.__cause__ or carrier from None
    except (HydraException, OmegaConfBaseException) as error:
        raise InputError(_explain(command, error)) from error
    finally:
        sys.argv = saved


def run_job(composed: DictConfig) -> None:
    """One job. A launcher may call this in another process, or on another machine."""
    show_messages()
    context: DictConfig = HydraConfig.get()  # type: ignore[assignment]
    is_sweep = context.mode == RunMode.MULTIRUN
    try:
        if is_sweep:
            log.info("Job %d: %s", context.job.num + 1, " ".join(context.overrides.task))
        _execute(to_job(context.job.config_name, composed, context, is_sweep))
    except (InputError, OSError, OmegaConfBaseException) as error:
        if not is_sweep:
            raise Abort from error
        log.error("Job %d failed: %s", context.job.num + 1, first_line(error))
        raise


def _execute(job: Job) -> None:
    if job.command == "induce":
        from absc.tasks.induce import induce

        induce(job.config)
        return
    try:
        _print_result(job, _run(job))
    except Exception as error:
        record_failure(job, first_line(error))
        raise


def _run(job: Job) -> Result:
    if job.command == "probe":
        from absc.tasks.probe import probe

        return probe(job)
    from absc.tasks.train import train

    return train(job)


def _print_result(job: Job, result: Result) -> None:
    details = result["details"]
    lines = [f"Layer {layer}: {describe(s)}" for layer, s in details.get("by_layer", {}).items()]
    for extra in ("validation", "as_real_tree", "every_unit_scored"):
        if extra in details:
            lines.append(f"{extra.replace('_', ' ').capitalize()}: {describe(details[extra])}")
    for table in ("by_arc_length", "by_distance", "recall_by_tag"):
        commonest = sorted(details.get(table, {}).items(), key=lambda item: -item[1]["of"])[:6]
        if cells := ", ".join(f"{key}: {100 * cell['rate']:.1f}" for key, cell in commonest):
            lines.append(f"{table.replace('_', ' ').capitalize()}: {cells}")
    caveats = "".join(f" ({caveat})" for caveat in result["caveats"])
    lines += [f"Test: {describe(result['scores'])}{caveats}", f"Saved in {job.folder}"]
    print("\n".join(map(terminal, lines)), flush=True)


def _flags_first(arguments: list[str]) -> list[str]:
    """Hydra's parser refuses overrides on both sides of a flag."""
    overrides = [word for word in arguments if "=" in word and not word.startswith("-")]
    return [word for word in arguments if word not in overrides] + overrides


def _explain(command: str, error: Exception) -> str:
    message = first_line(error)
    if isinstance(error, MissingConfigException) and error.options:
        group, _, choice = str(error.missing_cfg_file).rpartition("/")
        hint = " Slurm needs the `slurm` extra." if choice.startswith("submitit") else ""
        group = group.replace("schedule", "protocol")
        return f"Unknown choice {group}={choice}. Choose from {', '.join(error.options)}.{hint}"
    if unknown := re.match(r"Could not override '([^']+)'", message):
        return f"Unknown setting {unknown[1]}. `absc {command} --help` lists the settings."
    if "OverrideParse" in type(error).__name__:
        return f"Cannot read an override ({message}). Write key=value, or \"key='odd value'\"."
    if message.startswith("Ambiguous value"):
        return f"{message}. To run one job for each value, add -m."
    return message
