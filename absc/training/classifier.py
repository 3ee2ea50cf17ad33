"""Fitting a classifier, and choosing its checkpoint."""

import logging
import random
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import WeightAveraging
from torch import Tensor, nn
from torchmetrics import MetricCollection
from torchmetrics.classification import MulticlassAccuracy, MulticlassF1Score

from absc.config.base import Count, UnitFloat
from absc.config.settings import Settings
from absc.metrics import describe, ratios
from absc.models.base import Model
from absc.models.dataset import Batch, Dataset, TrainingSet, batches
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
    """The `fit` settings of a classifier. `configs/train.yaml` and its `schedule` explain them."""

    patience: Count
    average_decay: UnitFloat
    score_every: Count | None
    per_aspect: bool = False


class Classifier(SeededModule):
    """A model's network in training, with its scores. Validation gives the predicted classes.

    Attributes:
        metrics: those of each validation set by its number, and of each test set by its name.
    """

    def __init__(
        self, model: Model, network: nn.Module, classes: int, config: FitConfig, seed: int
    ) -> None:
        super().__init__(network, config, seed, model.learning_rates(network))
        self.model = model
        # Not submodules, so they stay on the CPU, where every machine has float64.
        self.metrics: dict[int | str, MetricCollection] = defaultdict(partial(_metrics, classes))

    def training_step(self, batch: Batch, _index: int) -> Tensor:
        inputs, targets, _ = batch
        return self.log_loss(
            self.model.loss(self.network, inputs, targets),
            len(inputs.get("rows", inputs["lengths"])),
        )

    def validation_step(self, batch: Batch, _index: int, dataloader_idx: int = 0) -> Tensor:
        predicted = self.network(**batch[0]).argmax(dim=1).cpu()
        if len(predicted):
            self.metrics[dataloader_idx].update(predicted, batch[1]["gold"].cpu())
        return predicted

    def scores(self, split: int | str) -> dict[str, float]:
        """The accuracy and macro-F1 of what a split's metrics have seen since the last call."""
        scores = self.metrics[split].compute()
        self.metrics[split].reset()
        return {name: float(score) for name, score in scores.items()}

    def test_scores(self, name: str, predicted: Tensor, gold: Tensor) -> dict[str, float]:
        """The same for the `predicted` and the `gold` classes [examples] of a test set."""
        self.metrics[name].update(predicted, gold)
        return self.scores(name)


def _metrics(classes: int) -> MetricCollection:
    accuracy, f1 = MulticlassAccuracy(classes, average="micro"), MulticlassF1Score(classes)
    metrics = MetricCollection({"accuracy": accuracy, "macro_f1": f1}, compute_groups=False)
    return metrics.set_dtype(torch.float64)


@dataclass
class Best:
    """A corpus's scores at the chosen checkpoint, and its predictions with the best accuracy."""

    scores: dict[str, float] = field(default_factory=dict)
    top_accuracy: float = -1.0
    most_accurate: list[int] = field(default_factory=list)


class Selection(pl.Callback):
    """Scores some splits, keeps the best weights, and stops after `patience` epochs with no gain.

    The best checkpoint has the highest mean, over the splits, of the score that the model monitors.

    Args:
        name: what the logs call the splits.
        datasets: the split of each corpus, by the corpus's name.

    Attributes:
        weights, epoch: those of the best checkpoint.
        best: what is kept of each corpus.
    """

    def __init__(self, name: str, datasets: Mapping[str, Dataset], patience: int) -> None:
        self.datasets, self._name, self._patience = datasets, name, patience
        self.weights: dict[str, Tensor] = {}
        self.epoch, self.best = 0, {corpus: Best() for corpus in datasets}
        self._predicted = [torch.zeros_like(dataset.gold) for dataset in datasets.values()]

    def on_validation_batch_end(
        self,
        trainer: pl.Trainer,
        pl_module: Any,
        outputs: Any,
        batch: Batch,
        batch_idx: int,
        dataloader_idx: int = 0,
    ) -> None:
        self._predicted[dataloader_idx][batch[2].cpu()] = outputs

    def on_validation_epoch_end(self, trainer: pl.Trainer, pl_module: Any) -> None:
        model, network, scores = pl_module.model, pl_module.network, {}
        for number, (corpus, dataset) in enumerate(self.datasets.items()):
            found = ratios(dataset.extraction_counts(model, network))
            scores[corpus] = pl_module.scores(number) | found
            prefix = f"{self._name}/{corpus}" if len(self.datasets) > 1 else self._name
            pl_module.log_dict({f"{prefix}/{key}": value for key, value in scores[corpus].items()})
            if (accuracy := scores[corpus]["accuracy"]) > self.best[corpus].top_accuracy:
                self.best[corpus].top_accuracy = accuracy
                self.best[corpus].most_accurate = self._predicted[number].tolist()
        kept = (best.scores for best in self.best.values())
        if not self.weights or model.objective(scores.values()) > model.objective(kept):
            for corpus, best in self.best.items():
                best.scores = scores[corpus]
            self.epoch = trainer.current_epoch + 1
            self.weights = {k: v.to("cpu", copy=True) for k, v in network.state_dict().items()}

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: Any) -> None:
        if not self.weights:
            return
        epoch, monitored = trainer.current_epoch + 1, pl_module.model.monitored
        scores = []
        for corpus, best in self.best.items():
            name = monitored(best.scores)
            score = describe({name: best.scores[name]})
            scores.append(f"{score} on {corpus}" if len(self.best) > 1 else score)
        shown = ", ".join(scores)
        log.info("Epoch %d: best %s %s, from epoch %d", epoch, self._name, shown, self.epoch)
        trainer.should_stop |= epoch - self.epoch >= self._patience

    def state_dict(self) -> dict[str, Any]:
        first, *others = (dict(vars(best)) for best in self.best.values())
        return {"weights": self.weights, "epoch": self.epoch, **first, "others": others}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        first = dict(state_dict)
        self.weights, self.epoch = first.pop("weights"), first.pop("epoch")
        others = first.pop("others", [])
        self.best = dict(zip(self.datasets, (Best(**b) for b in (first, *others)), strict=True))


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
    train: TrainingSet,
    selection: Selection,
    config: FitConfig,
    trainer_config: TrainerConfig,
    loggers: list[Any],
    checkpoint: Path,
) -> None:
    """Train, and leave the weights that `selection` chose in the module's network."""
    device = build_trainer(trainer_config).strategy.root_device
    averaging = [moving_average(config.average_decay, device)] if config.average_decay else []
    # The selection comes first, to copy the averaged weights before they are swapped out.
    parts: Settings = {"callbacks": [selection, *averaging, SaveProgress(checkpoint)]}
    if config.score_every:
        parts |= {"val_check_interval": config.score_every, "check_val_every_n_epoch": None}
    trainer = build_trainer(trainer_config, logger=loggers or False, **parts)

    def shuffled() -> Iterator[Batch]:
        seed = f"{module.seed} {trainer.current_epoch}"
        rows = train.epoch(random.Random(f"rows {seed}"))
        return batches(rows, size, random.Random(f"batches {seed}"))

    size, scored = config.batch_size, [dataset.rows for dataset in selection.datasets.values()]
    validation = [Loader(len(rows), size, partial(batches, rows, size)) for rows in scored]
    run_trainer(trainer, module, checkpoint, Loader(train.size, size, shuffled), validation)
    if not selection.weights:  # There were fewer steps than one scoring interval.
        trainer.validate(module, validation, verbose=False)
    module.network.load_state_dict(selection.weights)
    module.network.to(device)
