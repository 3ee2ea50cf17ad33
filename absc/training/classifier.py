"""Fitting a classifier, and choosing its checkpoint."""

import logging
import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import WeightAveraging
from torch import Tensor, nn

from absc.config.base import Count, UnitFloat
from absc.config.settings import Settings
from absc.metrics import describe
from absc.models.base import Model
from absc.models.dataset import Batch, Dataset
from absc.training.trainer import (
    Loader,
    OptimizerConfig,
    SaveProgress,
    SeededModule,
    TrainerConfig,
    build_trainer,
    run_trainer,
)

log = logging.getLogger(__name__)


class FitConfig(OptimizerConfig):
    """The `fit` settings of a classifier. `configs/schedule` explains these three."""

    patience: Count
    average_decay: UnitFloat
    score_every: Count | None


class Classifier(SeededModule):
    """A model's network in training. Validation gives the predicted classes."""

    def __init__(self, model: Model, network: nn.Module, config: FitConfig, seed: int) -> None:
        super().__init__(network, config, seed, model.learning_rates(network))
        self.model = model

    def training_step(self, batch: Batch, _index: int) -> Tensor:
        inputs, targets, _ = batch
        return self.log_loss(self.model.loss(self.network, inputs, targets), len(inputs["lengths"]))

    def validation_step(self, batch: Batch, _index: int) -> Tensor:
        return self.network(**batch[0]).argmax(dim=1)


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

    Args:
        name: what the logs call the split.
    """

    def __init__(self, name: str, dataset: Dataset, patience: int) -> None:
        self.best, self.dataset = Best(), dataset
        self._name, self._patience = name, patience
        self._predicted = torch.zeros_like(dataset.gold)

    def on_validation_batch_end(
        self, trainer: pl.Trainer, pl_module: Any, outputs: Any, batch: Batch, *_: int
    ) -> None:
        self._predicted[batch[2].cpu()] = outputs.cpu()

    def on_validation_epoch_end(self, trainer: pl.Trainer, pl_module: Any) -> None:
        best, model, network = self.best, pl_module.model, pl_module.network
        scores, _ = self.dataset.evaluate(model, network, self._predicted)
        pl_module.log_dict({f"{self._name}/{name}": value for name, value in scores.items()})
        if scores["accuracy"] > best.top_accuracy:
            best.top_accuracy, best.most_accurate = scores["accuracy"], self._predicted.tolist()
        if not best.weights or scores[model.monitor] > best.scores[model.monitor]:
            best.scores, best.epoch = scores, trainer.current_epoch + 1
            best.weights = {k: v.to("cpu", copy=True) for k, v in network.state_dict().items()}

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: Any) -> None:
        epoch, best, monitor = trainer.current_epoch + 1, self.best, pl_module.model.monitor
        if best.weights:
            score = describe({monitor: best.scores[monitor]})
            log.info("Epoch %d: best %s %s, from epoch %d", epoch, self._name, score, best.epoch)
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


def fit_classifier(
    module: Classifier,
    train: Dataset,
    selection: Selection,
    config: FitConfig,
    trainer_config: TrainerConfig,
    loggers: list[Any],
    checkpoint: Path,
) -> Best:
    """Train, and leave the weights that `selection` chose in the module's network."""
    device = build_trainer(trainer_config).strategy.root_device
    averaging = [moving_average(config.average_decay, device)] if config.average_decay else []
    # The selection comes first, to copy the averaged weights before they are swapped out.
    parts: Settings = {"callbacks": [selection, *averaging, SaveProgress(checkpoint)]}
    if config.score_every:
        parts |= {"val_check_interval": config.score_every, "check_val_every_n_epoch": None}
    trainer = build_trainer(trainer_config, logger=loggers or False, **parts)

    def shuffled() -> Iterator[Batch]:
        return train.batches(size, random.Random(f"batches {module.seed} {trainer.current_epoch}"))

    size, scored = config.batch_size, selection.dataset
    training = Loader(len(train.encoded.samples), size, shuffled)
    validation = Loader(len(scored.encoded.samples), size, partial(scored.batches, size))
    run_trainer(trainer, module, checkpoint, training, validation)
    if not selection.best.weights:  # There were fewer steps than one scoring interval.
        trainer.validate(module, validation, verbose=False)
    module.network.load_state_dict(selection.best.weights)
    module.network.to(device)
    return selection.best
