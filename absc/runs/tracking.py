"""Weights & Biases: one run a job, wherever W&B's own settings send it."""

import logging
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Literal

from absc.config.base import Config, Name
from absc.config.settings import flatten, shareable
from absc.metrics import Predictions
from absc.runs.result import Result
from trees.errors import first_line

log = logging.getLogger(__name__)
# W&B would otherwise send the command line, and the paths of Python, the program and its checkout.
_PRIVATE: dict[str, Any] = {
    "program": "absc",
    "x_disable_meta": True,
    "disable_git": True,
    "disable_code": True,
    "save_code": False,
}


class LoggerConfig(Config):
    """The `logger` settings. What is left unset, W&B's own settings decide."""

    name: Literal["wandb", "csv"] = "csv"
    project: Name | None = None
    entity: Name | None = None
    mode: Literal["auto", "online", "offline", "disabled"] = "auto"
    text: bool | None = None  # Whether test sentences are logged. By default, only public ones.


class Tracker:
    """Logs to a W&B run. It does nothing without one, which is the case under `logger=csv`."""

    def __init__(self, run: Any = None) -> None:
        self.run = run

    def log_result(self, result: Result) -> None:
        if self.run:
            # Validation scores come with the details, and replace those of the last epoch.
            groups = {"test": dict[str, Any](result.scores), **result.details}
            for name, corpus in (result.corpora or {}).items():
                groups["test"][name] = corpus.scores
                groups["validation"] = groups.get("validation", {}) | {name: corpus.validation}
            figures = flatten(groups)
            summary = {name.replace(".", "/"): value for name, value in figures}
            self.run.summary.update({**summary, "caveats": "; ".join(result.caveats)})

    def log_confusion(self, predictions: Predictions, name: str) -> None:
        if self.run:
            import wandb

            matrix = wandb.plot.confusion_matrix(
                y_true=predictions.gold, preds=predictions.predicted, class_names=predictions.labels
            )
            self.run.log({name: matrix})

    def log_table(self, name: str, columns: list[Any], rows: list[list[Any]]) -> None:
        if self.run:
            import wandb

            self.run.log({name: wandb.Table(columns=columns, data=rows)})


def without_folders(value: Any) -> Any:
    """Settings or a report's cells, with each path on this disk cut down to its last name."""
    # A label, such as `eisner impact.model=models/tuned`, holds paths as values.
    in_label = partial(re.sub, r"(?<==)\S+", lambda match: _last_name(match[0]))
    return shareable(value, lambda text: in_label(_last_name(text)))


def _last_name(text: str) -> str:
    return Path(text).name if os.path.lexists(text) else text


@contextmanager
def open_tracker(logger: LoggerConfig, folder: Path, **identity: Any) -> Iterator[Tracker]:
    """A tracker, with both `init` and `finish`, since Lightning's logger never ends a run."""
    if logger.name != "wandb":
        yield Tracker()
        return
    run = _start(logger, dir=folder.resolve(), **identity)
    exit_code = 1
    try:
        yield Tracker(run)
        exit_code = 0
    finally:
        run.finish(exit_code=exit_code)


def _start(logger: LoggerConfig, **arguments: Any) -> Any:
    import wandb

    wandb_settings = wandb.setup().settings
    if wandb_settings.sweep_id:  # The sweep's agent has chosen the id, the project and the entity.
        arguments.pop("id", None)
    else:
        arguments |= {
            "project": logger.project or wandb_settings.project or "absc",
            "entity": logger.entity,
        }
    # A caller's own live run, as in a notebook, is left alone.
    arguments["settings"] = wandb.Settings(
        silent=True, console="off", reinit="create_new", **_PRIVATE
    )
    mode, reason = wandb_settings.mode if logger.mode == "auto" else logger.mode, "as asked"
    if mode not in ("offline", "dryrun", "disabled"):
        try:
            # With no key, an online `init` would prompt for ever.
            if _has_credentials(wandb_settings):
                run = wandb.init(mode="online", resume="allow", **arguments)
                log.info("W&B run: %s", run.url)
                return run
            reason = "no credentials"
        except wandb.Error as error:
            reason = first_line(error)
    if mode == "disabled":
        return wandb.init(mode="disabled", **arguments)
    run = wandb.init(mode="offline", **arguments)
    folder = Path(run.dir).parent
    with suppress(ValueError):  # It lies elsewhere, perhaps on another drive.
        folder = folder.relative_to(Path.cwd())
    log.info("W&B is offline (%s). To upload: wandb sync %s", reason, shlex.quote(str(folder)))
    return run


def _has_credentials(wandb_settings: Any) -> bool:
    import wandb

    if wandb.run:  # `login` then answers nothing, but that run has the session's credentials.
        return not wandb.run.offline and not wandb.run.disabled
    # `login` also declines while W&B's own mode is offline, which logger.mode=online overrides.
    before, (wandb_settings.mode, wandb_settings.silent) = (
        (wandb_settings.mode, wandb_settings.silent),
        ("online", True),
    )
    try:
        return wandb.login(prompt=False, verify=False)
    finally:
        wandb_settings.mode, wandb_settings.silent = before
