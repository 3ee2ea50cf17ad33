"""Examples as tensors, in batches of about one length."""

import random
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor, nn

Item = dict[str, Tensor]  # A network's arguments, without the batch axis. The first has the length.
PREDICTION_BATCH = 64


@dataclass(frozen=True)
class Sample:
    """One row of a batch. The network gives a row of logits for each of its `examples`.

    Attributes:
        targets: what a loss needs beside the examples' classes.
        shared: those of its `inputs` that a batch holds once for each sentence. The samples of
            one sentence have the very same mapping.
    """

    inputs: Item
    examples: tuple[int, ...]
    targets: Item = field(default_factory=dict)
    shared: Item | None = None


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


def inputs_of(samples: Sequence[Sample]) -> Item:
    """The network's arguments for a batch.

    What the samples share is [sentences, ...], and so is `lengths`. `rows` [samples] then gives
    the sentence of each.
    """
    if not (shared := samples[0].shared):
        return collate([sample.inputs for sample in samples])
    sentences = {id(sample.shared): sample.shared or {} for sample in samples}
    row = {sentence: number for number, sentence in enumerate(sentences)}
    own = [name for name in samples[0].inputs if name not in shared]
    return {
        **collate(list(sentences.values())),
        **{name: pad([sample.inputs[name] for sample in samples]) for name in own},
        "rows": torch.tensor([row[id(sample.shared)] for sample in samples]),
    }


def padding_mask(lengths: Tensor, longest: int) -> Tensor:
    """[batch] -> [batch, longest], true on real positions and false on padding."""
    return torch.arange(longest, device=lengths.device) < lengths[:, None]


def group_by_length(
    items: Sequence[Item],
    size: int,
    shuffle: random.Random | None = None,
    sentences: Sequence[Hashable] = (),
) -> list[list[int]]:
    """Batches of indices. `shuffle` varies both their members and their order.

    Args:
        sentences: a key for each item. Those with one key are kept together.
    """
    order, keys = list(range(len(items))), sentences or range(len(items))
    if shuffle:
        shuffle.shuffle(order)
    places = {keys[index]: place for place, index in enumerate(order)}
    order.sort(key=lambda index: (length(items[index]), places[keys[index]]))
    batches = [order[start : start + size] for start in range(0, len(order), size)]
    if shuffle:
        shuffle.shuffle(batches)
    return batches


def group_samples(
    samples: Sequence[Sample], size: int, shuffle: random.Random | None = None
) -> list[list[int]]:
    """As `group_by_length`, with the samples that share a sentence together."""
    sentences = [id(sample.shared) for sample in samples if sample.shared]
    return group_by_length([sample.inputs for sample in samples], size, shuffle, sentences)


def batches_for(network: nn.Module, samples: Sequence[Sample]) -> Iterator[tuple[list[int], Item]]:
    """Batches of indices, each with its inputs on the network's device."""
    device = next(network.parameters()).device
    for batch in group_samples(samples, PREDICTION_BATCH):
        inputs = inputs_of([samples[index] for index in batch])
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
