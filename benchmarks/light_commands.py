"""Start-up time of the commands that import no PyTorch."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from absc import paths


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def run(*arguments: object, status: int = 0) -> Cost:
    """Measure one whole `absc` process, which must end with `status`."""
    command = [sys.executable, "-m", "absc", *map(str, arguments)]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, ended, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(ended) != status:
        sys.exit(f"Failed: {' '.join(command)}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak / 1e6)


def main() -> None:
    results = Path(__file__).parent.parent / "results" / "results.zip" / "probes"
    demo = paths.BUNDLED / "demo" / "test.csv"
    for arguments in (["--help"], ["train", "--help"], ["inspect", demo], ["report", results]):
        seconds = min(run(*arguments).seconds for _ in range(3))
        print(f"absc {arguments[0]:8}{seconds:6.2f} s")


if __name__ == "__main__":
    main()
