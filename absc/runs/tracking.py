"""Weights & Biases: one run a job, wherever W&B's own settings send it."""

import logging
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from absc.config.settings import flatten, shareable
from absc.corpora.example import Example
from absc.runs.job import Job, LoggerSettings
from absc.runs.result import Result
from trees.errors import first_line

log = logging.getLogger(__name__)
_STEP = "trainer/global_step"
# W&B would otherwise send the command line, and the paths of Python, the program and its checkout.
_PRIVATE: dict[str, Any] = {
    "program": "absc",
    "x_disable_meta": True,
    "disable_git": True,
    "disable_code": True,
    "save_code": False,
}


class Tracker:
    """Does nothing without a run, which is the case under `logger=csv`."""

    def __init__(self, run: Any = None) -> None:
        self._run = run

    def lightning_loggers(self) -> list[Any]:
        from pytorch_lightning.loggers import WandbLogger

        if not self._run:
            return []
        # Lightning sets the axis only on a run that it starts itself.
        self._run.define_metric(_STEP)
        self._run.define_metric("*", step_metric=_STEP, step_sync=True)
        return [WandbLogger(experiment=self._run)]

    def log_result(self, result: Result) -> None:
        if self._run:
            # Validation scores come with the details, and replace those of the last epoch.
            summary = dict(flatten({"test": result["scores"], **result["details"]}))
            summary = {name.replace(".", "/"): value for name, value in summary.items()}
            self._run.summary.update({**summary, "caveats": "; ".join(result["caveats"])})

    def log_predictions(
        self,
        examples: Sequence[Example],
        labels: list[str],
        chances: list[list[float]],
        with_text: bool,
    ) -> None:
        if not self._run:
            return
        import wandb

        gold = [labels.index(str(example.label)) for example in examples]
        predicted = [row.index(max(row)) for row in chances]
        matrix = wandb.plot.confusion_matrix(y_true=gold, preds=predicted, class_names=labels)
        self._run.log({"confusion_matrix": matrix})
        if not with_text:
            return
        rows = [
            [" ".join(e.words), " ".join(e.aspect_words), e.label, labels[choice], max(row)]
            for e, choice, row in zip(examples, predicted, chances, strict=True)
        ]
        self.log_table("predictions", ["text", "aspect", "gold", "predicted", "probability"], rows)

    def log_table(self, name: str, columns: list[Any], rows: list[list[Any]]) -> None:
        if self._run:
            import wandb

            self._run.log({name: wandb.Table(columns=columns, data=rows)})


def without_folders(value: Any) -> Any:
    """Settings or a report's cells, with each path on this disk cut down to its last name."""
    if isinstance(value, dict):
        return {key: without_folders(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(without_folders, value))
    if not isinstance(value, str):
        return value
    # A label, such as `eisner impact.model=models/tuned`, holds paths as values.
    return re.sub(r"(?<==)\S+", lambda match: _last_name(match[0]), _last_name(shareable(value)))


def _last_name(text: str) -> str:
    return Path(text).name if os.path.lexists(text) else text


def track(job: Job, attempt: str, group: str) -> Any:
    """A context with the job's tracker. A resumed job keeps its `attempt`, and so its run."""
    return open_tracker(
        job.settings.logger,
        job.folder,
        id=attempt,
        group=group,
        name=f"{job.title}-seed-{job.settings.seed}",
        job_type=job.command,
        tags=[f"protocol={job.config['protocol']}"] if "protocol" in job.config else [],
        config={**without_folders(job.config), "output_dir": job.root.name, "names": job.names},
    )


@contextmanager
def open_tracker(logger: LoggerSettings, folder: Path, **identity: Any) -> Iterator[Tracker]:
    """Owns both `init` and `finish`, since Lightning's logger adopts a run and never ends it."""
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


def _start(logger: LoggerSettings, **arguments: Any) -> Any:
    import wandb

    theirs = wandb.setup().settings
    if theirs.sweep_id:  # The sweep's agent has chosen the id, the project and the entity.
        arguments.pop("id", None)
    else:
        arguments |= {
            "project": logger.project or theirs.project or "absc",
            "entity": logger.entity,
        }
    # A caller's own live run, as in a notebook, is left alone.
    arguments["settings"] = wandb.Settings(
        silent=True, console="off", reinit="create_new", **_PRIVATE
    )
    mode, reason = theirs.mode if logger.mode == "auto" else logger.mode, "as asked"
    if mode not in ("offline", "dryrun", "disabled"):
        try:
            # With no key, an online `init` would prompt for ever.
            if _has_credentials(theirs):
                run = wandb.init(mode="online", resume="allow", **arguments)
                log.info("W&B run: %s", run.url)
                return run
            reason = "no credentials"
        except wandb.Error as error:
            reason = first_line(error)
    if mode == "disabled":
        return wandb.init(mode="disabled", **arguments)
    run = wandb.init(mode="offline", **arguments)
    folder = shlex.quote(os.path.relpath(Path(run.dir).parent))
    log.info("W&B is offline (%s). To upload: wandb sync %s", reason, folder)
    return run


def _has_credentials(theirs: Any) -> bool:
    import wandb

    if wandb.run:  # `login` then answers nothing, but that run has the session's credentials.
        return not wandb.run.offline and not wandb.run.disabled
    # `login` also declines while W&B's own mode is offline, which logger.mode=online overrides.
    before, (theirs.mode, theirs.silent) = (theirs.mode, theirs.silent), ("online", True)
    try:
        return wandb.login(prompt=False, verify=False)
    finally:
        theirs.mode, theirs.silent = before
