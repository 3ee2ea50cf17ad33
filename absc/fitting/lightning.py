"""The LightningModule and the DataModule."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pytorch_lightning as pl
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader

from absc.models.batches import Item, collate, group_by_length
from trees.errors import InputError, require_choice, require_integer, require_share

Batch = tuple[Item, Tensor, Tensor]  # Inputs, then [batch] gold classes and [batch] indices.


@dataclass(frozen=True)
class FitSettings:
    batch_size: int
    optimizer: str
    learning_rate: float
    weight_decay: float
    warmup: float | None
    patience: int
    average_decay: float
    score_every: int | None

    def __post_init__(self) -> None:
        require_choice("fit.optimizer", self.optimizer, ("adam", "adamw"))
        require_integer("fit.batch_size", self.batch_size, least=1)
        require_integer("fit.patience", self.patience, least=1)
        if self.score_every is not None:
            require_integer("fit.score_every", self.score_every, least=1)
        for name in ("learning_rate", "weight_decay", "warmup", "average_decay"):
            require_share(f"fit.{name}", getattr(self, name) or 0)


@dataclass(frozen=True)
class Split:
    items: Sequence[Item]
    gold: Tensor  # [items]: the class of each.

    def batch(self, indices: list[int]) -> Batch:
        chosen = torch.tensor(indices)
        return collate([self.items[index] for index in indices]), self.gold[chosen], chosen


class Classifier(pl.LightningModule):
    def __init__(self, network: nn.Module, settings: FitSettings, seed: int) -> None:
        super().__init__()
        self.network, self.settings, self.seed = network, settings, seed

    def on_train_epoch_start(self) -> None:
        # With a seed for each epoch, a resumed run repeats an unbroken one exactly.
        torch.manual_seed(
            random.Random(f"dropout {self.seed} {self.current_epoch}").getrandbits(63)
        )

    def training_step(self, batch: Batch, _index: int) -> Tensor:
        inputs, gold, _ = batch
        loss = nn.functional.cross_entropy(self.network(**inputs), gold)
        if not loss.isfinite():
            raise InputError("The training loss is not finite. Lower fit.learning_rate.")
        self.log("train/loss", loss, on_step=True, on_epoch=True, batch_size=len(gold))
        return loss

    def validation_step(self, batch: Batch, _index: int) -> Tensor:
        return self.network(**batch[0]).argmax(dim=1)

    def configure_optimizers(self) -> Any:
        settings = self.settings
        weights = list(self.network.parameters())
        groups: list[dict[str, Any]] = [{"params": weights}]
        if settings.optimizer == "adamw":  # As in BERT, biases and norms do not decay.
            groups = [
                {"params": [weight for weight in weights if weight.dim() > 1]},
                {"params": [weight for weight in weights if weight.dim() == 1], "weight_decay": 0},
            ]
        optimizer = torch.optim.Adam(
            groups,
            lr=settings.learning_rate,
            weight_decay=settings.weight_decay,
            decoupled_weight_decay=settings.optimizer == "adamw",
            fused=self.trainer.precision == "32-true",  # Lightning cannot clip a mixed, fused step.
        )
        if settings.warmup is None:
            return optimizer
        from transformers import get_linear_schedule_with_warmup

        steps = int(self.trainer.estimated_stepping_batches)
        schedule = get_linear_schedule_with_warmup(optimizer, int(settings.warmup * steps), steps)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}


class SentimentData(pl.LightningDataModule):
    """`selection` is the split that chooses the checkpoint."""

    def __init__(self, train: Split, selection: Split, batch_size: int, seed: int) -> None:
        super().__init__()
        self.train, self.selection, self.batch_size, self.seed = train, selection, batch_size, seed

    def train_dataloader(self) -> DataLoader:
        return _loader(self.train, _EpochBatches(self))

    def val_dataloader(self) -> DataLoader:
        return _loader(self.selection, group_by_length(self.selection.items, self.batch_size))


class _EpochBatches:
    """Training batches that depend only on the seed and the epoch."""

    def __init__(self, data: SentimentData) -> None:
        self._data = data

    def __len__(self) -> int:
        return -(-len(self._data.train.items) // self._data.batch_size)

    def __iter__(self) -> Iterator[list[int]]:
        data = self._data
        epoch = data.trainer.current_epoch if data.trainer else 0
        shuffle = random.Random(f"batches {data.seed} {epoch}")
        yield from group_by_length(data.train.items, data.batch_size, shuffle)


def _loader(split: Split, batches: Any) -> DataLoader:
    indices: Any = range(len(split.items))
    # With a generator of its own, the loader leaves dropout's random stream alone.
    return DataLoader(
        indices, batch_sampler=batches, collate_fn=split.batch, generator=torch.Generator()
    )
