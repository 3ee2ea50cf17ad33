"""The ready model's words a second from file to file, and its time to a first prediction.

    python -m benchmarks.ready_speed [CHECKOUT]

With another CHECKOUT of absc, the two take turns, and each figure also has its ratio to that one's.
The reviews are English ones of hotels. The rate counts the whole process, and words end at white
space. Times are the medians of three, in CPU seconds on one thread.
"""

import csv
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from absc.corpora import downloads

_REVIEWS, _ROUNDS = 200, 3


def seconds(checkout: Path, *arguments: str | Path) -> float:
    """The CPU time of one `absc predict`."""
    environment = os.environ | {"PYTHONPATH": ".", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "absc", "predict", *arguments]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(command, cwd=checkout, env=environment, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main(*others: str) -> None:
    checkouts = [Path(__file__).parent.parent, *map(Path, others)]
    with downloads.fetch("reviews/deceptive-opinion.csv").open(encoding="utf-8") as file:
        texts = [row["Ori_Review"] for row in csv.DictReader(file)]
    texts = texts[:: len(texts) // _REVIEWS]
    words = sum(len(text.split()) for text in texts)
    with tempfile.TemporaryDirectory() as folder:
        reviews = Path(folder, "reviews.csv")
        with reviews.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([text] for text in ["text", *texts])
        jobs: dict[str, tuple[str | Path, ...]] = {
            "Words a second": (reviews, "--out", Path(folder, "out.csv"), "--overwrite"),
            "Seconds to a first prediction": ("--text", "Too dear, but the staff are lovely."),
        }
        for name, job in jobs.items():
            rounds = [[seconds(each, *job) for each in checkouts] for _ in range(_ROUNDS)]
            times = map(median, zip(*rounds, strict=True))
            ours, *theirs = (words / time if reviews in job else time for time in times)
            ratios = (f"against {other:,.2f}, a ratio of {ours / other:.2f}" for other in theirs)
            print(f"{name}: {ours:,.2f}", *ratios)


if __name__ == "__main__":
    main(*sys.argv[1:])
