"""Training of the parser: on a teacher's trees first, and then by self-training."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from trees.distill.network import ArcScorer
from trees.distill.saved import load_scorer, save_scorer
from trees.tree import ROOT, Tree

log = logging.getLogger(__name__)
_PADDING = -100  # The target that cross-entropy ignores.
_Count = Annotated[int, Field(ge=1)]
_Share = Annotated[float, Field(ge=0, lt=1)]


class StudentConfig(BaseModel):
    """The settings of distillation.

    Attributes:
        rounds: The number of rounds. The first learns from the teacher.
        epochs: The epochs in each round.
        least_steps: The minimum number of steps in a round, for which a small corpus gets more
            epochs.
        rank: The rank of the scorer's bilinear term.
        dropout: The dropout on the word states.
        learning_rate: AdamW's first learning rate, which falls linearly to zero.
        weight_decay: AdamW's weight decay.
        batch_size: The number of sentences in a batch.
        hidden: The size, each way, of the scorer's BiLSTM. 0 leaves it out.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    rounds: _Count
    epochs: _Count
    least_steps: _Count
    rank: _Count
    dropout: _Share
    learning_rate: _Share
    weight_decay: _Share
    batch_size: _Count
    hidden: NonNegativeInt = 0


class Student:
    """A trainer of arc scorers on one corpus.

    Args:
        states: The word states of each sentence, [words, width].
        config: The settings.
        seed: The random seed of the first round.
        device: Where training runs.
    """

    def __init__(
        self, states: Sequence[np.ndarray], config: StudentConfig, seed: int, device: torch.device
    ):
        self._seed = seed
        self._states = [torch.from_numpy(words) for words in states]
        self._config, self._device, self._width = config, device, states[0].shape[1]
        order = sorted(range(len(states)), key=lambda index: len(states[index]))
        size = config.batch_size
        self._batches = [order[start : start + size] for start in range(0, len(order), size)]

    def learn(self, trees: Sequence[Tree], progress: Path) -> ArcScorer:
        """Train a scorer. Each later round starts afresh, on the trees of the round before.

        Args:
            trees: The teacher's tree for each sentence.
            progress: A folder that keeps each finished round, so that training can resume.

        Returns:
            The scorer of the last round.
        """
        rounds = self._config.rounds
        files = [progress / f"round-{number}.safetensors" for number in range(1, rounds + 1)]
        for done, file in enumerate(files):
            if not file.exists():
                targets = self.parse(self._load(files[done - 1])) if done else trees
                save_scorer(file, self._fit(targets, self._seed + done))
                log.info("Trained the %s: round %d of %d.", progress.name, done + 1, rounds)
        return self._load(files[-1])

    def parse(self, scorer: ArcScorer) -> list[Tree]:
        """Parse the corpus with `scorer`, and return one tree for each sentence."""
        parsed: dict[int, Tree] = {}
        for batch in self._batches:
            parsed |= zip(batch, scorer.parse(*self._inputs(batch)), strict=True)
        return [parsed[index] for index in range(len(parsed))]

    def _fit(self, trees: Sequence[Tree], seed: int) -> ArcScorer:
        config = self._config
        heads = [
            torch.tensor([word if head == ROOT else head for word, head in enumerate(tree.heads)])
            for tree in trees
        ]
        with torch.random.fork_rng([self._device] if self._device.type == "cuda" else []):
            torch.manual_seed(seed)
            scorer = ArcScorer(self._width, config.rank, config.hidden).to(self._device)
            optimizer = torch.optim.AdamW(
                scorer.parameters(), config.learning_rate, weight_decay=config.weight_decay
            )
            epochs = max(config.epochs, math.ceil(config.least_steps / len(self._batches)))
            steps = torch.cat([torch.randperm(len(self._batches)) for _ in range(epochs)])
            decay = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, len(steps))
            for batch in (self._batches[step] for step in steps.tolist()):
                states, lengths = self._inputs(batch)
                scores = scorer(functional.dropout(states, config.dropout), lengths)
                targets = pad_sequence([heads[index] for index in batch], True, _PADDING)
                optimizer.zero_grad()
                functional.cross_entropy(scores.mT, targets.to(self._device)).backward()
                optimizer.step()
                decay.step()
        return scorer

    def _inputs(self, batch: list[int]) -> tuple[Tensor, list[int]]:
        """The states [batch, words, width], and the number of words in each sentence."""
        states = [self._states[index] for index in batch]
        return pad_sequence(states, True).to(self._device).float(), list(map(len, states))

    def _load(self, file: Path) -> ArcScorer:
        return load_scorer(file, self._width).to(self._device)
