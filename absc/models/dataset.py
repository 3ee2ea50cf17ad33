"""Labelled splits in batches, and a network's scores on them."""

import random
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice

import torch
from torch import Tensor, nn

from absc.corpora.corpus import Split
from absc.metrics import Counts, extraction_counts
from absc.models.base import Encoded, Extractor, Model
from absc.models.batching import Item, Sample, group_samples, inputs_of, pad

Batch = tuple[Item, Item, Tensor]  # Inputs, targets, and the numbers of its examples.
LabelledSample = tuple[Sample, list[int]]  # A sample, and the gold class of each of its examples.


class Dataset:
    """An encoded split, with the `gold` class [examples] of each example among `labels`."""

    def __init__(self, split: Split, encoded: Encoded, labels: list[str]) -> None:
        self.split, self.encoded, self.labels = split, encoded, labels
        gold = [labels.index(str(example.label)) for example in split.examples]
        self.gold = torch.tensor(gold, dtype=torch.long)
        self.rows = [(sample, [gold[n] for n in sample.examples]) for sample in encoded.samples]

    def extraction_counts(self, model: Model, network: nn.Module) -> Counts:
        """The counts behind the scores of a model that finds aspects. Other models have none."""
        if not isinstance(model, Extractor):
            return {}
        opinions = model.extract(network, self.encoded, self.labels)
        layers = model.scheme(self.split.scheme).layers
        return extraction_counts(self.split.documents, opinions, layers)


class TrainingSet:
    """The training splits of a job's corpora, from which each epoch is drawn.

    Args:
        weights: how many times an epoch goes through each. A fraction is a fresh sample.
        augment: draws new examples from a split, and encodes them.
    """

    def __init__(
        self,
        datasets: Sequence[Dataset],
        weights: Sequence[float],
        augment: Callable[[Split, random.Random], list[LabelledSample]],
    ) -> None:
        self._datasets, self._weights, self._augment = datasets, weights, augment
        # Every epoch must have as many steps as the schedule of learning rates expects.
        self._added = [len(augment(dataset.split, random.Random(0))) for dataset in datasets]
        self.size = sum(map(self._size, range(len(datasets))))

    def epoch(self, generator: random.Random) -> list[LabelledSample]:
        """The `size` rows of one epoch."""
        rows = []
        for number, dataset in enumerate(self._datasets):
            added = self._augment(dataset.split, generator) if self._added[number] else []
            pool = [*dataset.rows, *islice(cycle(added), self._added[number])]
            passes, rest = divmod(self._size(number), len(pool))
            rows += pool * passes + generator.sample(pool, rest)
        return rows

    def _size(self, number: int) -> int:
        pool = len(self._datasets[number].rows) + self._added[number]
        return max(round(self._weights[number] * pool), 1)


def batches(
    rows: Sequence[LabelledSample], size: int, shuffle: random.Random | None = None
) -> Iterator[Batch]:
    """Batches of samples of about one length. `shuffle` varies their members and order."""
    for indices in group_samples([sample for sample, _ in rows], size, shuffle):
        samples = [rows[index][0] for index in indices]
        examples = torch.tensor([n for s in samples for n in s.examples], dtype=torch.long)
        gold = torch.tensor([n for index in indices for n in rows[index][1]], dtype=torch.long)
        targets = {key: pad([s.targets[key] for s in samples]) for key in samples[0].targets}
        yield inputs_of(samples), {**targets, "gold": gold}, examples
