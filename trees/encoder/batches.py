"""Batched work on many texts, with one cached array for each text."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from typing import Any, TypeVar

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from trees.encoder.alignment import Subwords
from trees.io.storage import Cache, digest

BATCH_SIZE = 32
Value = TypeVar("Value")  # An array, if it is to be cached.


def map_batches(
    compute: Callable[[list[Subwords]], Iterable[Value]],
    texts: Sequence[Subwords],
    batch_size: int = BATCH_SIZE,
    cache: Cache | None = None,
    namespace: str = "",
) -> list[Value]:
    """Compute one array for each distinct text, in batches of texts of similar length.

    Processes that ask for the same texts take turns, so only the first computes them.

    Args:
        compute: Gives one array for each text of a batch.
        texts: The tokenised texts.
        batch_size: The number of texts in a batch.
        cache: Where arrays are looked up and kept. Without it, all are computed.
        namespace: The folder within `cache`. It must identify all that `compute` depends on.

    Returns:
        The arrays, in the order of `texts`.
    """
    keys = {text: text.key for text in sorted(texts, key=lambda text: len(text.ids))}
    names = {text: f"{namespace}/{key[:2]}/{key}.npz" for text, key in keys.items()}
    with cache.lock(f"{namespace}/{digest([*keys.values()])}.lock") if cache else nullcontext():
        stored = {text: cache.get(name) for text, name in names.items()} if cache else {}
        arrays: dict[Subwords, Any] = {t: array for t, array in stored.items() if array is not None}
        missing = [text for text in names if text not in arrays]
        for start in tqdm(range(0, len(missing), batch_size), "Encoding", delay=5, leave=False):
            batch = missing[start : start + batch_size]
            for text, array in zip(batch, compute(batch), strict=True):
                arrays[text] = array
                if cache:
                    cache.put(names[text], arrays[text])
    return [arrays[text] for text in texts]


def padded_inputs(
    batch: Sequence[Subwords], pad_id: int | None, device: torch.device
) -> dict[str, Tensor]:
    """An encoder's `input_ids` and `attention_mask`, both [batch, subwords]."""
    return {
        "input_ids": _pad([text.ids for text in batch], pad_id or 0).to(device),
        "attention_mask": _pad([[1] * len(text.ids) for text in batch], 0).to(device),
    }


def word_masks(batch: Sequence[Subwords]) -> Tensor:
    """[batch, words, subwords]: 1 where a subword belongs to a word, and 0 elsewhere."""
    words = torch.arange(max(text.units for text in batch))
    return (words[:, None] == _pad([text.word_ids for text in batch], -1)[:, None]).float()


def _pad(rows: Sequence[Sequence[int]], value: int) -> Tensor:
    return pad_sequence(list(map(torch.tensor, rows)), batch_first=True, padding_value=value)
