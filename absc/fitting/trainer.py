"""Lightning's Trainer: built from settings, resumed, and stopped by signals."""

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

from absc.config.settings import Settings
from absc.fitting.settings import TrainerSettings
from trees.encoder.checkpoint import pick_device
from trees.encoder.precision import gains_from_bfloat16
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


def build_trainer(given: TrainerSettings, **parts: Any) -> pl.Trainer:
    """Cheap, so it also serves to check the settings before any long work."""
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", _ADVICE_THAT_DOES_NOT_APPLY)
    settings = given.model_dump()
    known = inspect.signature(pl.Trainer).parameters.keys() - _FIXED.keys()
    if unknown := sorted(settings.keys() - known):
        raise InputError(f"Unknown setting trainer.{unknown[0]}.")
    if settings["accelerator"] == "auto":  # Lightning alone would pick MPS on a Mac.
        settings["accelerator"] = pick_device("auto").type
    if settings.get("precision") == "auto":
        plain = build_trainer(given.model_copy(update={"precision": "32-true"}))
        is_gain = gains_from_bfloat16(plain.strategy.root_device)
        settings["precision"] = "bf16-mixed" if is_gain else "32-true"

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
    try:
        trainer = pl.Trainer(**arguments)
    except (MisconfigurationException, ValueError, TypeError) as error:
        raise InputError(f"The trainer settings are wrong: {first_line(error)}") from error
    if trainer.num_devices * trainer.num_nodes > 1:
        raise InputError("A job uses one device (trainer.devices=1). Scale over jobs with -m.")
    if trainer.precision not in ("32-true", "16-mixed", "bf16-mixed"):
        raise InputError("trainer.precision must be auto, 32-true, 16-mixed or bf16-mixed.")
    return trainer


def run_trainer(
    trainer: pl.Trainer, module: pl.LightningModule, data: pl.LightningDataModule, checkpoint: Path
) -> None:
    """Fit, from the checkpoint if there is one."""
    on_interrupt = signal.getsignal(signal.SIGINT)
    # Weight decay drives idle weights into denormal numbers, which are very slow on a CPU.
    torch.set_flush_denormal(True)
    try:
        trainer.fit(module, datamodule=data, ckpt_path=_resumable(checkpoint), weights_only=True)
    except SystemExit as stop:  # Lightning exits with 0 on SIGTERM, and with 1 on Ctrl-C.
        if trainer.received_sigterm or stop.code == 128 + signal.SIGTERM:
            raise SystemExit(128 + signal.SIGTERM) from stop
        signal.signal(signal.SIGINT, on_interrupt)  # It has also turned Ctrl-C off.
        raise KeyboardInterrupt from stop
    finally:
        torch.set_flush_denormal(False)
    if trainer.received_sigterm:
        raise SystemExit(128 + signal.SIGTERM)


def is_whole_archive(path: Path) -> bool:
    """Whether a file from `torch.save` passes its checksums."""
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is None
    except Exception:  # Damage can surface from zipfile, zlib or struct.
        return False


def _resumable(checkpoint: Path) -> Path | None:
    if is_whole_archive(checkpoint):
        log.info("Continuing from %s", checkpoint)
        return checkpoint
    if checkpoint.exists():
        log.warning("%s is damaged, so training starts again.", checkpoint)
    return None
