"""A labelled split in batches, and a network's scores on it."""

import random
from collections.abc import Iterator

import torch
from torch import Tensor, nn

from absc.data.corpus import Split
from absc.metrics import Counts, classification_scores, extraction_counts, ratios
from absc.models.base import Encoded, Extractor, Model
from absc.models.batching import Item, collate, group_by_length, pad

Batch = tuple[Item, Item, Tensor]  # Inputs, targets, and the numbers of its examples.


class Dataset:
    """An encoded split, with the `gold` class [examples] of each example among `labels`."""

    def __init__(self, split: Split, encoded: Encoded, labels: list[str]) -> None:
        self.split, self.encoded, self.labels = split, encoded, labels
        self.gold = torch.tensor([labels.index(str(example.label)) for example in split.examples])

    def batches(self, size: int, shuffle: random.Random | None = None) -> Iterator[Batch]:
        """Batches of samples of about one length. `shuffle` varies their members and order."""
        for indices in group_by_length([s.inputs for s in self.encoded.samples], size, shuffle):
            samples = [self.encoded.samples[index] for index in indices]
            examples = torch.tensor([n for s in samples for n in s.examples], dtype=torch.long)
            targets = {key: pad([s.targets[key] for s in samples]) for key in samples[0].targets}
            inputs = collate([sample.inputs for sample in samples])
            yield inputs, {**targets, "gold": self.gold[examples]}, examples

    def evaluate(
        self, model: Model, network: nn.Module, predicted: Tensor
    ) -> tuple[dict[str, float], Counts]:
        """The scores of the `predicted` classes [examples], and the counts behind any others."""
        counts = {}
        if isinstance(model, Extractor):
            opinions = model.extract(network, self.encoded, self.labels)
            counts = extraction_counts(self.split.documents, opinions)
        return classification_scores(predicted, self.gold) | ratios(counts), counts
