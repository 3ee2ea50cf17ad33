"""The LightningModule and the DataModule."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.plugins import Precision
from pytorch_lightning.utilities import GradClipAlgorithmType
from torch import Tensor, nn
from torch.utils.data import DataLoader

from absc.corpora.document import Document
from absc.fitting.optimizer import build_optimizer
from absc.fitting.settings import FitSettings
from absc.models.batches import Item, collate, group_by_length, pad
from absc.models.model import Encoded, Model, Texts
from trees.errors import InputError

Batch = tuple[Item, Item, Tensor]  # Inputs, targets, and the numbers of its examples.


@dataclass(frozen=True)
class Split:
    encoded: Encoded
    gold: Tensor  # [examples]: the class of each.
    documents: Sequence[Document] = ()

    @classmethod
    def of(cls, encoded: Encoded, texts: Texts, labels: list[str]) -> "Split":
        gold = [labels.index(str(example.label)) for example in texts.examples]
        return cls(encoded, torch.tensor(gold), texts.documents)

    @property
    def items(self) -> list[Item]:
        return [sample.inputs for sample in self.encoded.samples]

    def batch(self, indices: list[int]) -> Batch:
        samples = [self.encoded.samples[index] for index in indices]
        examples = torch.tensor(
            [n for sample in samples for n in sample.examples], dtype=torch.long
        )
        targets = {key: pad([s.targets[key] for s in samples]) for key in samples[0].targets}
        inputs = collate([sample.inputs for sample in samples])
        return inputs, {**targets, "gold": self.gold[examples]}, examples


class Fitted(pl.LightningModule):
    """What every fit shares: seeded epochs, and clipping."""

    def __init__(self, seed: int) -> None:
        super().__init__()
        self.seed = seed

    def on_train_epoch_start(self) -> None:
        # With a seed for each epoch, a resumed run repeats an unbroken one exactly.
        torch.manual_seed(
            random.Random(f"dropout {self.seed} {self.current_epoch}").getrandbits(63)
        )

    def configure_gradient_clipping(
        self, optimizer: Any, gradient_clip_val: Any = None, gradient_clip_algorithm: Any = None
    ) -> None:
        # Lightning's mixed precision refuses a fused optimiser, though bfloat16 scales nothing.
        algorithm = GradClipAlgorithmType(gradient_clip_algorithm or "norm")
        Precision().clip_gradients(optimizer, gradient_clip_val or 0, algorithm)


def checked_loss(module: pl.LightningModule, loss: Tensor, batch_size: int) -> Tensor:
    if not loss.isfinite():
        raise InputError("The training loss is not finite. Lower fit.learning_rate.")
    module.log("train/loss", loss, on_step=True, on_epoch=True, batch_size=batch_size)
    return loss


class Classifier(Fitted):
    def __init__(self, model: Model, network: nn.Module, settings: FitSettings, seed: int) -> None:
        super().__init__(seed)
        self.model, self.network, self.settings = model, network, settings

    def training_step(self, batch: Batch, _index: int) -> Tensor:
        inputs, targets, _ = batch
        loss = self.model.loss(self.network, inputs, targets)
        return checked_loss(self, loss, len(inputs["lengths"]))

    def validation_step(self, batch: Batch, _index: int) -> Tensor:
        return self.network(**batch[0]).argmax(dim=1)

    def configure_optimizers(self) -> Any:
        return build_optimizer(self, self.settings, self.model.own_rates(self.network))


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
        return -(-len(self._data.train.encoded.samples) // self._data.batch_size)

    def __iter__(self) -> Iterator[list[int]]:
        data = self._data
        epoch = data.trainer.current_epoch if data.trainer else 0
        shuffle = random.Random(f"batches {data.seed} {epoch}")
        yield from group_by_length(data.train.items, data.batch_size, shuffle)


def _loader(split: Split, batches: Any) -> DataLoader:
    indices: Any = range(len(split.encoded.samples))
    # With a generator of its own, the loader leaves dropout's random stream alone.
    return DataLoader(
        indices, batch_sampler=batches, collate_fn=split.batch, generator=torch.Generator()
    )
