"""The commands that take overrides, under Hydra."""

import logging
import os
import sys

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from absc.cli import sweep
from absc.cli.console import Abort, show_messages
from absc.cli.overrides import for_hydra
from absc.cli.printing import print_result
from absc.config import paths
from absc.config.compose import explain, resolve
from absc.tasks.jobs import to_job
from absc.tasks.task import Task
from trees.errors import InputError, first_line

log = logging.getLogger(__name__)


def launch(command: str, arguments: list[str]) -> None:
    # An absolute path, because pkg:// fails in a bare checkout.
    app = hydra.main(str(paths.CONFIGS), command, version_base="1.3")(run_job)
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


def run_job(config: DictConfig) -> float | None:
    """One job, perhaps on another machine. Returns its validation score, for a tuner."""
    show_messages()
    context: DictConfig = HydraConfig.get()  # type: ignore[assignment]
    is_sweep, overrides = context.mode == RunMode.MULTIRUN, context.overrides.task
    try:
        if is_sweep:
            log.info("Job %d: %s", context.job.num + 1, " ".join(overrides))
        composed = resolve(config, context)
        is_named = composed.config["output_dir"] != "outputs" or "output_dir=outputs" in overrides
        job = to_job(context.job.config_name, composed, has_subfolder=is_sweep or not is_named)
        result = job.settings.execute(job)
    except (InputError, OSError, OmegaConfBaseException) as error:
        if not is_sweep:
            raise Abort from error
        log.error("Job %d failed: %s", context.job.num + 1, first_line(error))
        raise
    if result is None or not isinstance(job.settings, Task):
        return None
    print_result(result, job.folder)
    return job.settings.objective(result)
