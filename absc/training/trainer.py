"""What every fit shares: its configs, Lightning's Trainer, the optimiser, resuming and signals."""

import inspect
import logging
import math
import random
import signal
import sys
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import pytorch_lightning as pl
import torch
from lightning_fabric.plugins.environments import LightningEnvironment
from lightning_fabric.utilities.exceptions import MisconfigurationException
from pydantic import ConfigDict
from pytorch_lightning.loggers import CSVLogger, WandbLogger
from pytorch_lightning.plugins import Precision, TorchCheckpointIO
from pytorch_lightning.utilities import GradClipAlgorithmType
from torch import Tensor, nn
from transformers import get_linear_schedule_with_warmup

from absc.config.base import Config, Count, Role, UnitFloat
from absc.config.settings import Settings
from absc.models.base import is_whole_archive
from trees.encoder.checkpoint import pick_device
from trees.encoder.precision import gains_from_bfloat16
from trees.errors import InputError, first_line
from trees.io.storage import atomic_path

log = logging.getLogger(__name__)

_STEP = "trainer/global_step"
_ADVICE_THAT_DOES_NOT_APPLY = ".*(logging interval|srun. command|LeafSpec|ends before).*"
_FIXED: Settings = {
    "enable_checkpointing": False,
    "num_sanity_val_steps": 0,
    "limit_val_batches": None,
    "use_distributed_sampler": False,
    "logger": False,
    "callbacks": None,
    "plugins": None,
}


class OptimizerConfig(Config):
    """Adam or AdamW. The rate rises over the share `warmup` of the steps, and then falls."""

    batch_size: Count
    optimizer: Literal["adam", "adamw"]
    learning_rate: UnitFloat
    weight_decay: UnitFloat
    warmup: UnitFloat | None


class TrainerConfig(Config):
    """Arguments of Lightning's Trainer, which checks those that are not listed here."""

    model_config = ConfigDict(extra="allow")

    max_epochs: Count
    accelerator: Annotated[str, Role.MACHINE] = "auto"
    devices: Annotated[Any, Role.MACHINE] = 1
    enable_progress_bar: Annotated[bool | None, Role.MACHINE] = None


class SeededModule(pl.LightningModule):
    """A network in training, with a seed for each epoch so that a resumed fit repeats exactly.

    Args:
        rates: the learning rate of each weight that does not take that of `config`.
    """

    def __init__(
        self,
        network: nn.Module,
        config: OptimizerConfig,
        seed: int,
        rates: Mapping[nn.Parameter, float] | None = None,
    ) -> None:
        super().__init__()
        self.network, self.config, self.seed, self.rates = network, config, seed, rates or {}

    def on_train_epoch_start(self) -> None:
        generator = random.Random(f"dropout {self.seed} {self.current_epoch}")
        torch.manual_seed(generator.getrandbits(63))

    def log_loss(self, loss: Tensor, batch_size: int) -> Tensor:
        if not loss.isfinite():
            raise InputError("The training loss is not finite. Lower fit.learning_rate.")
        self.log("train/loss", loss, on_step=True, on_epoch=True, batch_size=batch_size)
        return loss

    def configure_optimizers(self) -> Any:
        config, is_decoupled = self.config, self.config.optimizer == "adamw"
        groups = defaultdict(list)
        for weight in self.parameters():
            is_exempt = is_decoupled and weight.dim() == 1  # Biases and norms, as in BERT.
            groups[is_exempt, self.rates.get(weight, config.learning_rate)].append(weight)
        optimizer = torch.optim.Adam(
            [
                {
                    "params": weights,
                    "lr": rate,
                    "weight_decay": 0 if exempt else config.weight_decay,
                }
                for (exempt, rate), weights in sorted(groups.items())
            ],
            decoupled_weight_decay=is_decoupled,
            # A fused step unscales float16's gradients itself, too late for clipping.
            fused=self.trainer.precision != "16-mixed",
        )
        if config.warmup is None:
            return optimizer
        steps = int(self.trainer.estimated_stepping_batches)
        schedule = get_linear_schedule_with_warmup(optimizer, int(config.warmup * steps), steps)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def configure_gradient_clipping(
        self, optimizer: Any, gradient_clip_val: Any = None, gradient_clip_algorithm: Any = None
    ) -> None:
        # Lightning's mixed precision refuses a fused optimiser, though bfloat16 scales nothing.
        algorithm = GradClipAlgorithmType(gradient_clip_algorithm or "norm")
        Precision().clip_gradients(optimizer, gradient_clip_val or 0, algorithm)


class Loader:
    """A data loader of so many `rows`, whose `batches` are made afresh in each epoch."""

    def __init__(self, rows: int, batch_size: int, batches: Callable[[], Iterable[Any]]) -> None:
        self._length, self._batches = math.ceil(rows / batch_size), batches

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Any]:
        yield from self._batches()


class SaveProgress(pl.Callback):
    """Replaces one checkpoint atomically after each epoch that is not the last."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: Any) -> None:
        # Lightning forgets that it had stopped, and would train on from a final checkpoint.
        if not trainer.should_stop and trainer.current_epoch + 1 != trainer.max_epochs:
            trainer.save_checkpoint(self._path, weights_only=False)


class _CheckpointFile(TorchCheckpointIO):
    """Writes straight to disk. Lightning would first copy the whole checkpoint in memory."""

    def save_checkpoint(self, checkpoint: Any, path: Any, storage_options: Any = None) -> None:
        with atomic_path(Path(path)) as scratch, scratch.open("wb") as file:
            torch.save(checkpoint, file)


def build_loggers(folder: Path, run: Any) -> list[Any]:
    """Curves go to the folder's `logs`, and to the W&B `run` if there is one."""
    loggers: list[Any] = [CSVLogger(folder, name="logs")]
    if run:
        run.define_metric(_STEP)  # Lightning sets the axis only on a run that it starts itself.
        run.define_metric("*", step_metric=_STEP, step_sync=True)
        loggers.append(WandbLogger(experiment=run))
    return loggers


def build_trainer(config: TrainerConfig, **parts: Any) -> pl.Trainer:
    """A Trainer with those further arguments. It is cheap, so it also checks the config early."""
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", _ADVICE_THAT_DOES_NOT_APPLY)
    settings = config.model_dump()
    known = inspect.signature(pl.Trainer).parameters.keys() - _FIXED.keys()
    if unknown := sorted(settings.keys() - known):
        raise InputError(f"Unknown setting trainer.{unknown[0]}.")
    if config.accelerator == "auto":  # Lightning alone would pick MPS on a Mac.
        settings["accelerator"] = pick_device("auto").type
    if config.enable_progress_bar is None:
        settings["enable_progress_bar"] = sys.stdout.isatty()
    if settings.get("precision") == "auto":
        plain = build_trainer(config.model_copy(update={"precision": "32-true"}))
        is_gain = gains_from_bfloat16(plain.strategy.root_device)
        settings["precision"] = "bf16-mixed" if is_gain else "32-true"
    arguments: Settings = {
        "enable_model_summary": False,
        "log_every_n_steps": 10,
        "deterministic": "warn" if torch.cuda.is_available() else None,
        **settings,
        **_FIXED,
        # Whatever the cluster, a job is one process, and submitit alone owns requeueing.
        "plugins": [LightningEnvironment(), _CheckpointFile()],
        **parts,
    }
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
    trainer: pl.Trainer,
    module: SeededModule,
    checkpoint: Path,
    train: Loader,
    validation: Loader | list[Loader] | None = None,
) -> None:
    """Fit the module, from `checkpoint` if that is there."""
    resumed = checkpoint if is_whole_archive(checkpoint) else None
    if resumed:
        log.info("Continuing from %s", checkpoint)
    elif checkpoint.exists():
        log.warning("%s is damaged, so training starts again.", checkpoint)
    on_interrupt = signal.getsignal(signal.SIGINT)
    # Weight decay drives idle weights into denormal numbers, which are very slow on a CPU.
    torch.set_flush_denormal(True)
    try:
        trainer.fit(module, train, validation, ckpt_path=resumed, weights_only=True)
    except SystemExit as stop:  # Lightning exits with 0 on SIGTERM, and with 1 on Ctrl-C.
        if trainer.received_sigterm or stop.code == 128 + signal.SIGTERM:
            raise SystemExit(128 + signal.SIGTERM) from stop
        signal.signal(signal.SIGINT, on_interrupt)  # It has also turned Ctrl-C off.
        raise KeyboardInterrupt from stop
    finally:
        torch.set_flush_denormal(False)
    if trainer.received_sigterm:
        raise SystemExit(128 + signal.SIGTERM)
