"""Examples as tensors, in batches of about one length."""

import random
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

Item = dict[str, Tensor]  # A network's arguments for one example, each [length, ...].


def length(item: Item) -> int:
    return len(next(iter(item.values())))


def collate(items: Sequence[Item]) -> Item:
    """Pad each argument with zeros to [batch, length, ...], and add `lengths` [batch]."""
    padded = {
        key: pad_sequence([item[key] for item in items], batch_first=True) for key in items[0]
    }
    return {**padded, "lengths": torch.tensor([length(item) for item in items])}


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


@torch.inference_mode()
def probabilities(network: nn.Module, items: Sequence[Item], batch_size: int = 64) -> Tensor:
    """[items, classes], in the order given. Scoring and prediction both come through here."""
    network.eval()
    device = next(network.parameters()).device
    batches = group_by_length(items, batch_size)

    def outputs() -> Iterator[Tensor]:
        for batch in batches:
            inputs = collate([items[index] for index in batch])
            yield network(**{key: value.to(device) for key, value in inputs.items()}).cpu()

    order = torch.tensor([index for batch in batches for index in batch])
    return torch.cat(list(outputs())).softmax(dim=1)[order.argsort()]
