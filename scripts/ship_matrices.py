"""Copy finished matrices from the cache into a pack under data/impact, computing nothing.

python scripts/ship_matrices.py restaurant-exact data=restaurant
"""

import sys
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from absc import paths
from absc.config.compose import from_overrides, resolve
from absc.jobs.induce import InduceConfig, load_texts
from trees.impact.store import FORMAT, read_part
from trees.io.storage import atomic_path, digest, write_json


def read_pack(folder: Path) -> dict[str, np.ndarray]:
    """All the matrices of a pack, by text key."""
    return dict(pair for path in folder.glob("part-*.npz") for pair in read_part(path).items())


def extend_pack(folder: Path, matrices: Mapping[str, np.ndarray]) -> int:
    """Add the matrices that a pack lacks, as a new part.

    Args:
        folder: The pack.
        matrices: Matrices by text key.

    Returns:
        How many were added.
    """
    keys = sorted(matrices.keys() - read_pack(folder).keys())
    if keys:
        with atomic_path(folder / f"part-{digest(keys)[:8]}.npz") as scratch:
            np.savez_compressed(
                scratch,
                keys=np.array(keys, dtype="S"),
                sizes=np.array([len(matrices[key]) for key in keys]),
                values=np.concatenate([matrices[key].ravel() for key in keys]),
            )
    return len(keys)


def main(name: str, overrides: list[str]) -> None:
    config = from_overrides("induce", overrides)
    settings = InduceConfig.read(resolve(config, config.hydra).settings)
    kind, split = load_texts(settings)
    texts = [part for text in split for part in text]
    impact = settings.impact.build(spans=kind.spans)
    store = impact.store(impact.reading)
    costs = {pieces.key: impact.masking.cost(pieces) for pieces in impact.align(texts)}

    folder = paths.BUNDLED / "impact" / name
    if not read_pack(folder).keys() <= store.packed.keys():
        sys.exit(f"{folder} holds matrices of another recipe.")
    extend_pack(folder, {key: matrix for key in costs if (matrix := store.get(key)) is not None})
    done = read_pack(folder).keys() & costs.keys()
    header = {
        "format": FORMAT,
        "recipe": store.recipe,
        "model": settings.impact.model,
        "command": " ".join(["absc induce", *overrides]),
        "texts": len(costs),
        "shipped": len(done),
    }
    if done:
        write_json(folder / "recipe.json", header)
    share = sum(costs[key] for key in done) / sum(costs.values())
    print(f"{name}: {len(done)} of {len(costs)} texts, {share:.0%} of the cost")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
