"""One Lightning fit, from its last checkpoint if there is one."""

import inspect
import logging
import signal
import sys
import warnings
import zipfile
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from lightning_fabric.plugins.environments import LightningEnvironment
from lightning_fabric.utilities.exceptions import MisconfigurationException
from torch import nn

from absc.config.settings import Settings
from absc.fitting.callbacks import Best, SaveProgress, Selection, moving_average
from absc.fitting.lightning import Classifier, FitSettings, SentimentData, Split
from trees.errors import InputError, first_line

log = logging.getLogger(__name__)
_ADVICE_THAT_DOES_NOT_APPLY = (
    ".*(many workers|logging interval|srun. command|LeafSpec|ends before).*"
)
_FIXED: Settings = {
    "enable_checkpointing": False,
    "num_sanity_val_steps": 0,
    "limit_val_batches": None,
    "use_distributed_sampler": False,
    "logger": False,
    "callbacks": None,
    "plugins": None,
}


def build_trainer(settings: Settings, fit: FitSettings, **parts: Any) -> pl.Trainer:
    """Cheap, so it also serves to check the settings before any long work."""
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", _ADVICE_THAT_DOES_NOT_APPLY)
    known = inspect.signature(pl.Trainer).parameters.keys() - _FIXED.keys()
    if unknown := sorted(settings.keys() - known):
        raise InputError(f"Unknown setting trainer.{unknown[0]}.")
    if type(epochs := settings["max_epochs"]) is not int or epochs < 1:
        raise InputError(f"trainer.max_epochs must be a whole number above 0; got {epochs!r}.")

    arguments: Settings = {
        "enable_model_summary": False,
        "log_every_n_steps": 10,
        "deterministic": "warn" if torch.cuda.is_available() else None,
        **settings,
        **_FIXED,
        # Whatever the cluster, a job is one process, and submitit alone owns requeueing.
        "plugins": [LightningEnvironment()],
        **parts,
    }
    if arguments.get("enable_progress_bar") is None:
        arguments["enable_progress_bar"] = sys.stdout.isatty()
    if fit.score_every:
        arguments |= {"val_check_interval": fit.score_every, "check_val_every_n_epoch": None}
    try:
        trainer = pl.Trainer(**arguments)
    except (MisconfigurationException, ValueError, TypeError) as error:
        raise InputError(f"The trainer settings are wrong: {first_line(error)}") from error
    if trainer.num_devices * trainer.num_nodes > 1:
        raise InputError("A job uses one device (trainer.devices=1). Scale over jobs with -m.")
    if trainer.precision not in ("32-true", "16-mixed", "bf16-mixed"):
        raise InputError("trainer.precision must be 32-true, 16-mixed or bf16-mixed.")
    return trainer


def fit_network(
    network: nn.Module,
    train: Split,
    selection: Split,
    *,
    selection_name: str,
    classes: int,
    seed: int,
    fit: FitSettings,
    trainer_settings: Settings,
    loggers: list[Any],
    checkpoint: Path,
) -> Best:
    """Train, and leave the weights with the best macro-F1 on `selection` in the network."""
    chooser = Selection(selection_name, selection.gold, classes, fit.patience)
    # The chooser comes first, so that it copies the averaged weights before they are swapped out.
    averaging = [moving_average(fit.average_decay)] if fit.average_decay else []
    callbacks = [chooser, *averaging, SaveProgress(checkpoint)]
    trainer = build_trainer(trainer_settings, fit, callbacks=callbacks, logger=loggers or False)
    module = Classifier(network, fit, seed)
    data = SentimentData(train, selection, fit.batch_size, seed)

    # Weight decay drives idle weights into denormal numbers, which are very slow on a CPU.
    torch.set_flush_denormal(True)
    try:
        trainer.fit(module, datamodule=data, ckpt_path=_resumable(checkpoint), weights_only=True)
        if not chooser.best.weights:  # Fewer steps than one scoring interval.
            trainer.validate(module, datamodule=data, verbose=False)
    except SystemExit as stop:  # Lightning exits with 0 on SIGTERM, and with 1 on Ctrl-C.
        cause = signal.SIGTERM if trainer.received_sigterm else signal.SIGINT
        raise SystemExit(128 + cause) from stop
    finally:
        torch.set_flush_denormal(False)
    if trainer.received_sigterm:
        raise SystemExit(128 + signal.SIGTERM)
    network.load_state_dict(chooser.best.weights)
    network.to(trainer.strategy.root_device)
    return chooser.best


def _resumable(checkpoint: Path) -> Path | None:
    if not checkpoint.exists():
        return None
    try:
        with zipfile.ZipFile(checkpoint) as archive:
            is_whole = archive.testzip() is None
    except zipfile.BadZipFile:
        is_whole = False
    if is_whole:
        log.info("Continuing from %s", checkpoint)
        return checkpoint
    log.warning("%s is damaged, so training starts again.", checkpoint)
    return None
