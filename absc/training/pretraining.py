"""BERT's own objectives, masked LM and next-sentence prediction, as a Lightning fit."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import DataCollatorForLanguageModeling, PreTrainedTokenizerBase

from absc.models.batching import Item, group_by_length
from absc.training.trainer import (
    Loader,
    SaveProgress,
    SeededModule,
    TrainerConfig,
    build_trainer,
    run_trainer,
)

Documents = Sequence[Sequence[str]]  # Each as its sentences.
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

    def __init__(
        self, tokenizer: PreTrainedTokenizerBase, max_length: int, share: float, with_pairs: bool
    ) -> None:
        self._tokenizer, self._max_length = tokenizer, max_length
        self._share, self._with_pairs = share, with_pairs

    def batches(self, documents: Documents, size: int, seed: str) -> Iterator[Item]:
        draw = random.Random(seed)
        rows = self._rows(documents, draw)
        # Of the chosen subwords, it masks 80%, replaces 10% at random and leaves 10%.
        collate = DataCollatorForLanguageModeling(
            self._tokenizer, mlm_probability=self._share, seed=1 + draw.getrandbits(31)
        )
        for indices in group_by_length(rows, size, draw):
            yield dict(collate([rows[index] for index in indices]))

    def count(self, documents: Documents) -> int:
        """The rows of one epoch."""
        unpaired = 1 if self._with_pairs else 0  # A last sentence has no next one.
        return sum(max(len(sentences) - unpaired, 1) for sentences in documents)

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
        return dict(
            self._tokenizer(*texts, truncation=True, max_length=self._max_length, **options)
        )


def losses(network: nn.Module, batch: Item) -> dict[str, tuple[Tensor, Tensor]]:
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


class Pretrainer(SeededModule):
    """An encoder in training on the sum of its objectives' mean losses."""

    def training_step(self, batch: Item, _index: int) -> Tensor:
        parts = [loss / count.clamp(min=1) for loss, count in losses(self.network, batch).values()]
        return self.log_loss(torch.stack(parts).sum(), len(batch["labels"]))


def pretrain(
    module: Pretrainer,
    masker: Masker,
    documents: Documents,
    held_out: Documents,
    trainer_config: TrainerConfig,
    loggers: list[Any],
    checkpoint: Path,
) -> tuple[dict[str, float], dict[str, float]]:
    """Train with fresh masks in each epoch, and return the held-out losses before and after."""
    callbacks, size = [SaveProgress(checkpoint)], module.config.batch_size
    trainer = build_trainer(trainer_config, callbacks=callbacks, logger=loggers)
    # The same masks serve before and after, and for every seed.
    batches, device = list(masker.batches(held_out, size, "held out")), trainer.strategy.root_device
    before = _mean_losses(module.network, batches, device)

    def masked() -> Iterator[Item]:
        return masker.batches(documents, size, f"masks {module.seed} {trainer.current_epoch}")

    module.train()
    run_trainer(trainer, module, checkpoint, Loader(masker.count(documents), size, masked))
    return before, _mean_losses(module.network, batches, device)


@torch.no_grad()
def _mean_losses(
    network: nn.Module, batches: Sequence[Item], device: torch.device
) -> dict[str, float]:
    network.to(device).eval()
    totals: dict[str, np.ndarray] = defaultdict(partial(np.zeros, 2))
    for batch in batches:
        for name, sums in losses(network, {k: v.to(device) for k, v in batch.items()}).items():
            totals[name] += list(map(float, sums))
    return {name: float(loss / count) for name, (loss, count) in totals.items() if count}
