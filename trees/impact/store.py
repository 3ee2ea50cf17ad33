"""Impact matrices on disk: a writable cache, and read-only packs that ship with a package."""

import json
from contextlib import AbstractContextManager
from functools import cached_property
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
        self._shipped = shipped

    def get(self, key: str) -> np.ndarray | None:
        """The matrix under `key` in the packs or the cache, or None."""
        return self.packed[key] if key in self._packed_keys else self._cache.get(self._entry(key))

    def put(self, key: str, matrix: np.ndarray) -> None:
        """Store `matrix` in the cache under `key`."""
        with self._cache.writing():
            if not (self.folder / "recipe.json").exists():
                write_json(self.folder / "recipe.json", {"format": FORMAT, "recipe": self.recipe})
        self._cache.put(self._entry(key), matrix)

    def claim(self, key: str, wait: bool) -> AbstractContextManager[None]:
        """Lock `key` against other processes. Without `wait`, a held lock raises `Timeout`."""
        return self._cache.lock(f"{self._name}/locks/{key}", wait)

    @cached_property
    def packed(self) -> dict[str, np.ndarray]:
        """The shipped matrices that were made by this very recipe."""
        return {key: matrix for pack in self._packs for key, matrix in read_pack(pack).items()}

    @cached_property
    def _packed_keys(self) -> set[str]:
        """The keys alone, so that a user's own text never unpacks the matrices."""
        keys: set[str] = set()
        for pack in self._packs:
            for path in pack.glob("part-*.npz"):
                with np.load(path) as part:
                    keys.update(part["keys"].astype(str).tolist())
        return keys

    @cached_property
    def _packs(self) -> list[Path]:
        packs = []
        for path in sorted(self._shipped.glob("*/recipe.json")) if self._shipped else []:
            header = json.loads(path.read_text(encoding="utf-8"))
            if (header["format"], header["recipe"]) == (FORMAT, self.recipe):
                packs.append(path.parent)
        return packs

    def _entry(self, key: str) -> str:
        return f"{self._name}/{key[:2]}/{key}.npz"


def read_pack(folder: Path) -> dict[str, np.ndarray]:
    """Read a pack.

    Args:
        folder: The pack, which holds files named `part-*.npz`.

    Returns:
        Its matrices, by text key.
    """
    matrices = {}
    for path in sorted(folder.glob("part-*.npz")):
        with np.load(path) as part:
            sizes = part["sizes"]
            blocks = np.split(part["values"], np.cumsum(sizes**2)[:-1])
            for key, size, block in zip(part["keys"], sizes, blocks, strict=True):
                matrices[key.decode()] = block.reshape(size, size)
    return matrices
