"""The runs below a folder."""

import os
from pathlib import Path

from absc.runs.folder import RESULT, STATUS
from trees.errors import InputError


def find_runs(root: Path) -> list[Path]:
    """Every folder that holds a result, or a job that was planned."""
    if not root.is_dir():
        raise InputError(f"{root} is not a folder.")
    found = []
    for folder, children, files in os.walk(root):
        children[:] = sorted(name for name in children if name[0] != "." and name != "wandb")
        if RESULT in files or STATUS in files:
            found.append(Path(folder))
    if not found:
        raise InputError(f"{root} holds no run: there is no {RESULT} in it or below it.")
    return found
