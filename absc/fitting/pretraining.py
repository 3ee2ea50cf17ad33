"""BERT's own objectives, masked LM and next-sentence prediction, as a Lightning fit."""

import random
from collections.abc import Iterator, Sequence
from typing import Any

import pytorch_lightning as pl
import torch
from torch import Tensor
from transformers import DataCollatorForLanguageModeling

from absc.fitting.lightning import Fitted, checked_loss
from absc.fitting.optimizer import build_optimizer
from absc.fitting.settings import OptimizerSettings
from absc.models.batches import group_by_length

Documents = Sequence[Sequence[str]]  # Each as its sentences.
Batch = dict[str, Tensor]
IS_NEXT, IS_RANDOM = 0, 1  # As transformers numbers them.
_NOT_CHOSEN = -100


def sentence_pairs(documents: Documents, draw: random.Random) -> Iterator[tuple[str, str, int]]:
    """Each sentence that has a next one, half the time with one of another document instead."""
    for number, sentences in enumerate(documents):
        for first, second in zip(sentences, sentences[1:], strict=False):
            if draw.random() < 0.5:
                yield first, second, IS_NEXT
            else:
                other = (number + draw.randrange(1, len(documents))) % len(documents)
                yield first, draw.choice(documents[other]), IS_RANDOM


class Masker:
    """Turns documents into masked batches, which depend on the seed alone."""

    def __init__(self, tokenizer: Any, pieces: int, share: float, with_pairs: bool) -> None:
        self._tokenizer, self._pieces = tokenizer, pieces
        self._share, self._with_pairs = share, with_pairs

    def batches(self, documents: Documents, size: int, seed: str) -> Iterator[Batch]:
        draw = random.Random(seed)
        rows = self._rows(documents, draw)
        # Of the chosen pieces, it masks 80%, replaces 10% at random and leaves 10%.
        collate = DataCollatorForLanguageModeling(
            self._tokenizer, mlm_probability=self._share, seed=1 + draw.getrandbits(31)
        )
        for indices in group_by_length(rows, size, draw):
            yield dict(collate([rows[index] for index in indices]))

    def count(self, documents: Documents) -> int:
        """The rows of one epoch."""
        return sum(max(len(sentences) - self._with_pairs, 1) for sentences in documents)

    def _rows(self, documents: Documents, draw: random.Random) -> list[dict[str, Any]]:
        if not self._with_pairs:
            return [self._encode(sentence) for sentences in documents for sentence in sentences]
        labelled = [(pair[:2], pair[2]) for pair in sentence_pairs(documents, draw)]
        alone = [(sentences, _NOT_CHOSEN) for sentences in documents if len(sentences) == 1]
        return [
            {**self._encode(*texts), "next_sentence_label": label}
            for texts, label in [*labelled, *alone]
        ]

    def _encode(self, *texts: str) -> dict[str, Any]:
        options = {"split_special_tokens": True, "return_special_tokens_mask": True}
        return dict(self._tokenizer(*texts, truncation=True, max_length=self._pieces, **options))


def losses(network: Any, batch: Batch) -> dict[str, tuple[Tensor, Tensor]]:
    """For each objective, the sum of its losses and how many there are."""
    targets = {"masked_lm": batch["labels"]}
    if "next_sentence_label" in batch:
        targets["next_sentence"] = batch["next_sentence_label"]
    output = network(**{key: value for key, value in batch.items() if "label" not in key})
    # The model's own loss is a mean, which is NaN for a batch in which nothing was chosen.
    return {
        name: (
            torch.nn.functional.cross_entropy(
                logits.flatten(0, -2), gold.flatten(), reduction="sum"
            ),
            (gold != _NOT_CHOSEN).sum(),
        )
        for (name, gold), logits in zip(targets.items(), output.to_tuple(), strict=False)
    }


@torch.no_grad()
def mean_losses(network: Any, batches: Sequence[Batch], device: torch.device) -> dict[str, float]:
    network.to(device).eval()
    found = [losses(network, {k: v.to(device) for k, v in batch.items()}) for batch in batches]
    totals = {
        name: [sum(float(own[name][i]) for own in found) for i in (0, 1)] for name in found[0]
    }
    return {name: loss / count for name, (loss, count) in totals.items() if count}


class Pretrainer(Fitted):
    def __init__(self, network: Any, settings: OptimizerSettings, seed: int) -> None:
        super().__init__(seed)
        self.network, self.settings = network.train(), settings

    def training_step(self, batch: Batch, _index: int) -> Tensor:
        parts = [loss / count.clamp(min=1) for loss, count in losses(self.network, batch).values()]
        return checked_loss(self, torch.stack(parts).sum(), len(batch["labels"]))

    def configure_optimizers(self) -> Any:
        return build_optimizer(self, self.settings, {})


class MaskedText(pl.LightningDataModule):
    """Fresh masks and pairs in each epoch."""

    def __init__(self, documents: Documents, masker: Masker, batch_size: int, seed: int) -> None:
        super().__init__()
        self.documents, self.masker, self.batch_size, self.seed = (
            documents,
            masker,
            batch_size,
            seed,
        )

    def train_dataloader(self) -> Any:
        return _Epoch(self)


class _Epoch:
    def __init__(self, data: MaskedText) -> None:
        self._data = data

    def __len__(self) -> int:
        return -(-self._data.masker.count(self._data.documents) // self._data.batch_size)

    def __iter__(self) -> Iterator[Batch]:
        data = self._data
        epoch = data.trainer.current_epoch if data.trainer else 0
        yield from data.masker.batches(
            data.documents, data.batch_size, f"masks {data.seed} {epoch}"
        )
