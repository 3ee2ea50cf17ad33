"""Examples as tensors, in batches of about one length."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor, nn

Item = dict[str, Tensor]  # A network's arguments, without the batch axis. The first has the length.
PREDICTION_BATCH = 64


@dataclass(frozen=True)
class Sample:
    """One row of a batch. The network gives a row of logits for each of its `examples`."""

    inputs: Item
    examples: tuple[int, ...]
    targets: Item = field(default_factory=dict)  # What a loss needs beside the examples' classes.


def length(item: Item) -> int:
    return len(next(iter(item.values())))


def pad(tensors: Sequence[Tensor]) -> Tensor:
    """Stack along a new first axis, with every other axis padded by zeros to its longest."""
    sizes = map(max, zip(*(tensor.shape for tensor in tensors), strict=True))
    padded = tensors[0].new_zeros(len(tensors), *sizes)
    for row, tensor in enumerate(tensors):
        padded[row][tuple(map(slice, tensor.shape))] = tensor
    return padded


def collate(items: Sequence[Item]) -> Item:
    """Pad each argument to [batch, ...], and add `lengths` [batch]."""
    padded = {key: pad([item[key] for item in items]) for key in items[0]}
    return {**padded, "lengths": torch.tensor([length(item) for item in items])}


def padding_mask(lengths: Tensor, longest: int) -> Tensor:
    """[batch] -> [batch, longest], true on real positions and false on padding."""
    return torch.arange(longest, device=lengths.device) < lengths[:, None]


def group_by_length(
    items: Sequence[Item], size: int, shuffle: random.Random | None = None
) -> list[list[int]]:
    """Batches of indices. `shuffle` varies both their members and their order."""
    order = list(range(len(items)))
    if shuffle:
        shuffle.shuffle(order)
    order.sort(key=lambda index: length(items[index]))
    batches = [order[start : start + size] for start in range(0, len(order), size)]
    if shuffle:
        shuffle.shuffle(batches)
    return batches


def batches_for(network: nn.Module, samples: Sequence[Sample]) -> Iterator[tuple[list[int], Item]]:
    """Batches of indices, each with its inputs on the network's device."""
    device = next(network.parameters()).device
    for batch in group_by_length([sample.inputs for sample in samples], PREDICTION_BATCH):
        inputs = collate([samples[index].inputs for index in batch])
        yield batch, {key: value.to(device) for key, value in inputs.items()}


@torch.inference_mode()
def classify(network: nn.Module, samples: Sequence[Sample]) -> Tensor:
    """The probabilities [examples, classes]. Scoring and prediction both come through here."""
    network.eval()
    samples = [sample for sample in samples if sample.examples]
    order, logits = [], []
    for batch, inputs in batches_for(network, samples):
        order += [example for index in batch for example in samples[index].examples]
        logits.append(network(**inputs).cpu())
    return torch.cat(logits).softmax(dim=1)[torch.tensor(order).argsort()]
