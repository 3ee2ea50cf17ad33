"""Batched work on many texts, with one cached array for each text."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext

import numpy as np
from tqdm import tqdm

from trees.encoder.alignment import Subwords
from trees.io.storage import Cache, digest

BATCH_SIZE = 32


def map_batches(
    compute: Callable[[list[Subwords]], Iterable[np.ndarray]],
    texts: Sequence[Subwords],
    batch_size: int = BATCH_SIZE,
    cache: Cache | None = None,
    namespace: str = "",
) -> list[np.ndarray]:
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
        arrays = {text: array for text, array in stored.items() if array is not None}
        missing = [text for text in names if text not in arrays]
        for start in tqdm(range(0, len(missing), batch_size), "Encoding", delay=5, leave=False):
            batch = missing[start : start + batch_size]
            for text, array in zip(batch, compute(batch), strict=True):
                arrays[text] = array
                if cache:
                    cache.put(names[text], array)
    return [arrays[text] for text in texts]
