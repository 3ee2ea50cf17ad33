"""Impact matrices on disk: a writable cache, and read-only packs that ship with a package."""

import functools
import json
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np

from trees.io.storage import Cache, digest, write_json

FORMAT = 1


class MatrixStore:
    """The matrices of one recipe. Each is a file of its own, so processes can share the folder.

    Args:
        cache: The folder of the cache.
        recipe: Everything but the text that changes a matrix, from `PerturbedMasking.recipe`.
        shipped: A folder of read-only packs.
    """

    def __init__(self, cache: Path, recipe: dict[str, Any], shipped: Path | None = None) -> None:
        self.recipe = recipe
        self._cache, self._name = Cache(cache), f"v{FORMAT}/{digest(recipe)}"
        self.folder = cache / self._name
        self._shipped, self._read_part = shipped, functools.cache(read_part)

    def get(self, key: str) -> np.ndarray | None:
        """The matrix under `key` in the packs or the cache, or None."""
        part = self.packed.get(key)
        return self._read_part(part)[key] if part else self._cache.get(self._entry(key))

    def put(self, key: str, matrix: np.ndarray) -> None:
        """Store `matrix` in the cache under `key`."""
        with self._cache.writing():
            if not (self.folder / "recipe.json").exists():
                write_json(self.folder / "recipe.json", {"format": FORMAT, "recipe": self.recipe})
        self._cache.put(self._entry(key), matrix)

    def claim(self, key: str, wait: bool) -> AbstractContextManager[None]:
        """Lock `key` against other processes. Without `wait`, a held lock raises `Timeout`."""
        return self._cache.lock(f"{self._name}/locks/{key}", wait)

    @functools.cached_property
    def packed(self) -> dict[str, Path]:
        """The part that holds each shipped matrix of this very recipe. None is unpacked yet."""
        parts: dict[str, Path] = {}
        for path in sorted(self._shipped.glob("*/recipe.json")) if self._shipped else []:
            header = json.loads(path.read_text(encoding="utf-8"))
            if (header["format"], header["recipe"]) == (FORMAT, self.recipe):
                for file in sorted(path.parent.glob("part-*.npz")):
                    with np.load(file) as part:
                        parts |= dict.fromkeys(part["keys"].astype(str).tolist(), file)
        return parts

    def _entry(self, key: str) -> str:
        return f"{self._name}/{key[:2]}/{key}.npz"


def read_part(path: Path) -> dict[str, np.ndarray]:
    """The matrices in one of a pack's `part-*.npz` files, by text key."""
    with np.load(path) as part:
        keys, sizes = part["keys"], part["sizes"]
        blocks = np.split(part["values"], np.cumsum(sizes**2)[:-1])
    return {k.decode(): b.reshape(n, n) for k, n, b in zip(keys, sizes, blocks, strict=True)}
