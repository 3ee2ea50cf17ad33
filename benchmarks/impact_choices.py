"""What the impact benchmarks share: the settings that they compare, and their clock."""

import time
from argparse import ArgumentParser
from collections.abc import Callable
from typing import TypeVar

import torch

from absc.config.trees import ImpactConfig
from trees.encoder.precision import PRECISIONS
from trees.impact.cache import CachedImpact
from trees.impact.methods import METHODS

T = TypeVar("T")

CHOICES = {
    f"{method}/{precision}": {"method": method, "precision": precision}
    for method in METHODS
    for precision in PRECISIONS
} | {"fast-refine3/float32": {"method": "fast", "refine": 3}}


def add_choices(parser: ArgumentParser, default: list[str]) -> None:
    """Add the options `--only`, which picks among `CHOICES`, and `--device`."""
    parser.add_argument("--only", nargs="+", choices=CHOICES, default=default, metavar="CHOICE",
                        help=", ".join(CHOICES))  # fmt: skip
    parser.add_argument("--device", default="auto")


def build(choice: str, device: str) -> CachedImpact:
    """Build the cached impact for one of the `CHOICES`."""
    return ImpactConfig.read({**CHOICES[choice], "device": device}).build()


def timed(work: Callable[[], T], device: torch.device) -> tuple[T, float]:
    """Run `work`, and return its result and seconds: CPU time on one thread, or else wall time."""
    clock = time.process_time if _is_one_thread(device) else time.perf_counter
    start = clock()
    return work(), clock() - start


def machine(device: torch.device) -> str:
    """Describe the device, and the clock that `timed` uses on it."""
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    cpu = torch.cpu.get_capabilities()
    extras = [name for name in ("avx2", "avx512_f", "avx512_vnni", "avx512_bf16") if cpu.get(name)]
    clock = "processor" if _is_one_thread(device) else "wall"
    return (
        f"{cpu['cpu_name']} ({' '.join(extras)}), threads: {torch.get_num_threads()}, {clock} time"
    )


def _is_one_thread(device: torch.device) -> bool:
    return device.type == "cpu" and torch.get_num_threads() == 1
