"""Time from `import absc` to a first prediction, against the last release.

    python -m benchmarks.startup [RUN ...]

Each RUN is a training run that the release can open. With none, the release trains two for a single
step: `model=span` on RoBERTa, and the default PWCN with `trees=eisner` on BERT. Time does not
depend on what they have learnt. Every timing has a fresh interpreter and an empty absc cache, so
the impact matrix is computed. The two versions take turns, so that other load hits both alike.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.release import CHECKOUT, RELEASE, run_program, train_one_step, unpacked_release

_PREDICT = """
import os, sys, tempfile, time
with tempfile.TemporaryDirectory() as cache:
    os.environ["ABSC_CACHE_DIR"] = cache
    wall, cpu = time.perf_counter(), time.process_time()
    import absc
    absc.load(sys.argv[1]).predict("The soup was cold.", "soup")
    print(time.perf_counter() - wall, time.process_time() - cpu)
"""
_MODELS = {"span": ["model=span"], "pwcn": ["model=pwcn", "trees=eisner"]}


def compare(release: Path, run: Path, repeats: int) -> None:
    """Print the median wall and CPU times of both versions on one run, and their ratios."""
    timings: dict[Path, list[list[float]]] = {release: [], CHECKOUT: []}
    for _ in range(repeats + 1):
        for source, seconds in timings.items():
            seconds.append(list(map(float, run_program(source, _PREDICT, run).split())))
    for column, clock in enumerate(("wall", "CPU")):
        # The first round compiles the bytecode and brings the weights into the page cache.
        before, now = (median(row[column] for row in rows[1:]) for rows in timings.values())
        print(f"{run.name:12}{clock:6}{before:12.2f}{now:9.2f}{now / before:8.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, nargs="*", metavar="RUN")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the two default runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, unpacked_release() as release:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        runs = options.runs or [
            train_one_step(release, folder / name, *model) for name, model in _MODELS.items()
        ]
        print(f"{'run':12}{'clock':6}{RELEASE + ', s':>12}{'now, s':>9}{'ratio':>8}")
        for run in runs:
            compare(release, run.resolve(), options.repeats)


if __name__ == "__main__":
    main()
