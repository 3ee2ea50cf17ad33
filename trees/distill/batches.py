"""Work on many texts: in batches of like length, and once, whoever asks first."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext

import numpy as np
from tqdm import tqdm

from trees.encoder.alignment import Subwords
from trees.impact.store import text_key
from trees.io.storage import Cache, digest

BATCH_SIZE = 32


def for_each_text(
    texts: Sequence[Subwords],
    work: Callable[[list[Subwords]], Iterable[np.ndarray]],
    batch_size: int,
    cache: Cache | None,
    shelf: str,
) -> list[np.ndarray]:
    """One array a text: from the folder `shelf` of `cache`, or else from `work` on its batch."""
    keys = {pieces: text_key(pieces) for pieces in sorted(texts, key=lambda p: len(p.ids))}
    names = {pieces: f"{shelf}/{key[:2]}/{key}.npz" for pieces, key in keys.items()}
    with cache.lock(f"{shelf}/{digest([*keys.values()])}.lock") if cache else nullcontext():
        stored = {pieces: cache.get(name) for pieces, name in names.items()} if cache else {}
        found = {pieces: array for pieces, array in stored.items() if array is not None}
        missing = [pieces for pieces in names if pieces not in found]
        for start in tqdm(range(0, len(missing), batch_size), "Encoding", delay=5, leave=False):
            batch = missing[start : start + batch_size]
            for pieces, array in zip(batch, work(batch), strict=True):
                found[pieces] = array
                if cache:
                    cache.put(names[pieces], array)
    return [found[pieces] for pieces in texts]
