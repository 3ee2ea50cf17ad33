"""The memory of `absc predict` as it works through 100,000 reviews.

    python -m benchmarks.ready_memory [MODEL] [--rows 100000] [--suffix .csv]

MODEL is by default the ready model. The reviews are short, so that this takes minutes, and no two
are the same. Work goes in chunks of a fixed size, so longer reviews add time and not memory.
"""

import argparse
import csv
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import cycle, islice, product
from pathlib import Path

import psutil

_ASPECTS = ("Soup", "Service", "Room", "Battery", "Price", "Delivery", "Staff")
_OPINIONS = ("lovely", "awful", "slow", "fine", "great")
_PARTS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="*", metavar="MODEL")
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--suffix", default=".csv", help="of the output")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        reviews, out = Path(folder, "reviews.csv"), Path(folder, f"out{options.suffix}")
        pairs = islice(cycle(product(_ASPECTS, _OPINIONS)), options.rows)
        with reviews.open("w", newline="") as file:
            rows = ([f"{aspect} is {words} {n}"] for n, (aspect, words) in enumerate(pairs))
            csv.writer(file).writerows([["text"], *rows])
        command = [sys.executable, "-m", "absc", "predict", *options.model, reviews, "--out", out]
        start, process, sizes = time.perf_counter(), subprocess.Popen(command), []
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                sizes.append(psutil.Process(process.pid).memory_info().rss / 1e6)
            time.sleep(0.1)
    if process.returncode:
        raise SystemExit(process.returncode)
    parts = (
        sizes[n * len(sizes) // _PARTS : (n + 1) * len(sizes) // _PARTS] for n in range(_PARTS)
    )
    print(f"{options.rows:,} reviews in {time.perf_counter() - start:.0f} s")
    print("Peak MB in each fifth of that time:", *(f"{max(part):.0f}" for part in parts))


if __name__ == "__main__":
    main()
