"""Training PWCN with each sentence read once, against one row for each aspect, in CPU time.

By default it times whole epochs with their validation, on Restaurant and MAMS. `--whole` times
`python train.py trees=eisner data=restaurant` from start to end, with an empty cache.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import absc
from absc.jobs import train

ROOT = Path(__file__).resolve().parent.parent


def epoch_seconds(data: str, per_aspect: bool, epochs: int) -> float:
    """The mean time of an epoch in a real job, Lightning and the weight average included."""
    fit, seconds = train.fit_classifier, []

    def timed(*arguments: object) -> None:
        start = time.process_time()
        fit(*arguments)  # type: ignore[arg-type]
        seconds.append(time.process_time() - start)

    settings = {"data": data, "trees": "position", "logger": "csv", "save_model": False}
    settings |= {"fit.per_aspect": per_aspect, "trainer.max_epochs": epochs}
    with tempfile.TemporaryDirectory() as folder, patch.object(train, "fit_classifier", timed):
        absc.train(settings | {"output_dir": folder})
    return seconds[0] / epochs


def command_seconds(per_aspect: bool, seed: int) -> float:
    """The time of the headline command, which stops when validation does not improve."""
    before = _child_seconds()
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, ROOT / "train.py", "trees=eisner", "data=restaurant"]
        command += [f"fit.per_aspect={json.dumps(per_aspect)}", f"seed={seed}"]
        environment = os.environ | {"ABSC_CACHE_DIR": f"{folder}/cache", "WANDB_MODE": "offline"}
        subprocess.run(list(map(str, command)), cwd=folder, env=environment, check=True)
    return _child_seconds() - before


def _child_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _report(name: str, once: float, per_aspect: float) -> None:
    print(f"{name}: {once:.1f} s against {per_aspect:.1f} s, {per_aspect / once:.2f}x as fast")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", nargs="+", default=["restaurant", "mams"])
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--whole", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.whole:
        _report("The whole command", *(command_seconds(way, options.seed) for way in (False, True)))
        return
    epoch_seconds("demo", False, 1)  # A first fit also pays for imports.
    for data in options.data:
        times = (epoch_seconds(data, way, options.epochs) for way in (False, True))
        _report(f"An epoch of {data}", *times)


if __name__ == "__main__":
    main()
