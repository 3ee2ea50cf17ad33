"""Weights & Biases: one run a job, online with credentials and offline without."""

import logging
import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from absc.config.settings import Settings, call, flatten, shareable
from absc.corpora.example import Example
from absc.runs.job import Job
from absc.runs.result import Result
from trees.errors import first_line, require_choice

log = logging.getLogger(__name__)
_MODES = ("auto", "online", "offline", "disabled")


class Tracker:
    """Does nothing without a run, which is the case under `logger=csv`."""

    def __init__(self, run: Any = None) -> None:
        self._run = run

    def lightning_loggers(self) -> list[Any]:
        from pytorch_lightning.loggers import WandbLogger

        return [WandbLogger(experiment=self._run)] if self._run else []

    def log_result(self, result: Result) -> None:
        if self._run:
            # Validation scores come with the details, and replace those of the last epoch.
            summary = dict(flatten({"test": result["scores"], **result["details"]}))
            summary = {name.replace(".", "/"): value for name, value in summary.items()}
            self._run.summary.update({**summary, "caveats": "; ".join(result["caveats"])})

    def log_predictions(
        self, examples: Sequence[Example], labels: list[str], chances: list[list[float]]
    ) -> None:
        if not self._run:
            return
        import wandb

        gold = [labels.index(str(example.label)) for example in examples]
        predicted = [row.index(max(row)) for row in chances]
        matrix = wandb.plot.confusion_matrix(y_true=gold, preds=predicted, class_names=labels)
        self._run.log({"confusion_matrix": matrix})
        rows = [
            [" ".join(e.words), " ".join(e.aspect_words), e.label, labels[choice], max(row)]
            for e, choice, row in zip(examples, predicted, chances, strict=True)
        ]
        self.log_table("predictions", ["text", "aspect", "gold", "predicted", "probability"], rows)

    def log_table(self, name: str, columns: list[Any], rows: list[list[Any]]) -> None:
        if self._run:
            import wandb

            self._run.log({name: wandb.Table(columns=columns, data=rows)})


def track(job: Job, attempt: str, group: str) -> Any:
    """A context with the job's tracker. A resumed job keeps its `attempt`, and so its run."""
    return open_tracker(
        job.config["logger"],
        job.folder,
        id=attempt,
        group=group,
        name=f"{job.title}-seed-{job.config['seed']}",
        job_type=job.command,
        tags=[f"protocol={job.config['protocol']}"],
        config={**shareable(job.config), "names": job.names},
    )


def check_logger(settings: Settings) -> None:
    call(_destination, "logger", settings)


@contextmanager
def open_tracker(settings: Settings, folder: Path, **identity: Any) -> Iterator[Tracker]:
    """Owns both `init` and `finish`, since Lightning's logger adopts a run and never ends it."""
    destination = call(_destination, "logger", settings)
    if destination is None:
        yield Tracker()
        return
    run = _start(dir=folder.resolve(), **destination, **identity)
    exit_code = 1
    try:
        yield Tracker(run)
        exit_code = 0
    finally:
        run.finish(exit_code=exit_code)


def _destination(
    name: str, project: str = "absc", entity: str | None = None, mode: str = "auto"
) -> Settings | None:
    require_choice("logger.name", name, ("wandb", "csv"))
    require_choice("logger.mode", mode, _MODES)
    return {"project": project, "entity": entity, "mode": mode} if name == "wandb" else None


def _start(mode: str, **arguments: Any) -> Any:
    import wandb

    if "WANDB_SWEEP_ID" in os.environ:  # The sweep's agent has chosen these.
        arguments = {k: v for k, v in arguments.items() if k not in ("id", "project", "entity")}
    quiet = wandb.Settings(silent=True, console="off")
    mode, reason = settle_mode(mode)
    if mode == "online":
        try:
            run = wandb.init(mode="online", resume="allow", settings=quiet, **arguments)
        except wandb.Error as error:
            mode, reason = "offline", first_line(error)
        else:
            log.info("W&B run: %s", run.url)
            return run
    run = wandb.init(mode=mode, settings=quiet, **arguments)  # type: ignore[arg-type]
    if mode == "offline":
        folder = shlex.quote(os.path.relpath(Path(run.dir).parent))
        log.info("W&B is offline (%s). To upload: wandb sync %s", reason, folder)
    return run


def settle_mode(mode: str) -> tuple[str, str]:
    """The mode and its reason. With no key, an online `init` would prompt for ever."""
    from requests.utils import get_netrc_auth

    if mode == "auto":
        mode = os.environ.get("WANDB_MODE") or "online"
    if mode in ("offline", "dryrun", "disabled"):
        return mode.replace("dryrun", "offline"), "as asked"
    server = os.environ.get("WANDB_BASE_URL", "https://api.wandb.ai")
    in_environment = any(os.environ.get(f"WANDB_{n}") for n in ("API_KEY", "IDENTITY_TOKEN_FILE"))
    if in_environment or get_netrc_auth(server):
        return "online", "credentials found"
    return "offline", "no credentials"
