"""Choosing the checkpoint, averaging the weights, and saving progress."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import WeightAveraging
from torch import Tensor

from absc.output.scores import describe
from trees.io.storage import atomic_path

log = logging.getLogger(__name__)


@dataclass
class Best:
    """The checkpoint with the best score, and the predictions with the best accuracy."""

    weights: dict[str, Tensor] = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=dict)
    epoch: int = 0
    top_accuracy: float = -1.0
    most_accurate: list[int] = field(default_factory=list)


class Selection(pl.Callback):
    """Scores a split, keeps the best weights, and stops after `patience` epochs with no gain.

    `judge` scores the predicted classes [examples], and the score `chosen_by` decides.
    """

    def __init__(
        self,
        split: str,
        examples: int,
        judge: Callable[[Tensor], dict[str, float]],
        chosen_by: str,
        patience: int,
    ) -> None:
        self.best = Best()
        self._split, self._judge, self._by, self._patience = split, judge, chosen_by, patience
        self._predicted = torch.zeros(examples, dtype=torch.long)

    def on_validation_batch_end(
        self,
        trainer: pl.Trainer,
        pl_module: Any,
        outputs: Any,
        batch: Any,
        batch_idx: int,
        dataloader_idx: int = 0,
    ) -> None:
        self._predicted[batch[2].cpu()] = outputs.cpu()

    def on_validation_epoch_end(self, trainer: pl.Trainer, pl_module: Any) -> None:
        scores = self._judge(self._predicted)
        pl_module.log_dict({f"{self._split}/{name}": value for name, value in scores.items()})
        best = self.best
        if scores["accuracy"] > best.top_accuracy:
            best.top_accuracy, best.most_accurate = scores["accuracy"], self._predicted.tolist()
        if not best.weights or scores[self._by] > best.scores[self._by]:
            best.scores, best.epoch = scores, trainer.current_epoch + 1
            weights = pl_module.network.state_dict()
            best.weights = {name: value.to("cpu", copy=True) for name, value in weights.items()}

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: Any) -> None:
        epoch, best = trainer.current_epoch + 1, self.best
        if best.weights:
            log.info(
                "Epoch %d: best %s %s, from epoch %d",
                epoch, self._split, describe({self._by: best.scores[self._by]}), best.epoch,
            )  # fmt: skip
            trainer.should_stop |= epoch - best.epoch >= self._patience

    def state_dict(self) -> dict[str, Any]:
        return dict(vars(self.best))

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.best = Best(**state_dict)


def moving_average(decay: float, device: torch.device) -> WeightAveraging:
    """A callback that averages the weights, on the `device` that trains them.

    The decay starts low, or a small corpus would be scored on its initial weights.
    """

    @torch.no_grad()
    def update(averages: list[Tensor], weights: list[Tensor], steps: Any) -> None:
        share = 1 - min(decay, (1 + int(steps)) / (10 + int(steps)))
        for average, weight in zip(averages, weights, strict=True):
            average.lerp_(weight, share)

    # Lightning copies the model while it is still on the CPU, and would leave the copy there.
    return WeightAveraging(device, use_buffers=False, multi_avg_fn=update)


class SaveProgress(pl.Callback):
    """Replaces one checkpoint atomically after each epoch that is not the last."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: Any) -> None:
        # Lightning forgets that it had stopped, and would train on from a final checkpoint.
        if not trainer.should_stop and trainer.current_epoch + 1 != trainer.max_epochs:
            with atomic_path(self._path) as scratch:
                trainer.save_checkpoint(scratch, weights_only=False)
