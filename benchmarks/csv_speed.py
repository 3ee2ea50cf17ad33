"""Reading a CSV of 100,000 raw reviews, against the last release, and how that time grows."""

import csv
import random
import tempfile
from pathlib import Path

from absc import paths
from benchmarks.release import CHECKOUT, RELEASE, printed_seconds, unpacked_release

_READ = """
import sys, time
from importlib import import_module
SentimentFile = import_module(sys.argv[3]).SentimentFile
start = time.process_time()
assert sum(not d.skipped for d in SentimentFile(sys.argv[1]).documents()) == int(sys.argv[2])
print(time.process_time() - start)
"""


def write_reviews(path: Path, rows: int, sentences: int) -> None:
    with (paths.BUNDLED / "demo" / "train.csv").open(encoding="utf-8") as demo:
        texts = [row["text"] for row in csv.DictReader(demo)]
    draw = random.Random(0)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "date", "stars", "review"])
        for number in range(rows):
            review = " ".join(draw.choices(texts, k=sentences))
            writer.writerow([number, "2025-03-04", draw.randint(1, 5), review])


def main() -> None:
    print(f"   rows  sentences  {RELEASE}, CPU s  now, CPU s  speed")
    with tempfile.TemporaryDirectory() as scratch, unpacked_release() as release:
        path = Path(scratch, "reviews.csv")
        for rows, sentences in ((10_000, 5), (100_000, 5), (1_000, 100), (1_000, 1_000)):
            write_reviews(path, rows, sentences)
            before, now = (
                min(printed_seconds(source, _READ, path, rows, module) for _ in range(3))
                for source, module in (
                    (release, "absc.corpora.reading"),
                    (CHECKOUT, "absc.data.reading"),
                )
            )
            print(
                f"{rows:7}{sentences:11}{before:16.2f}{now:12.2f}{before / now:6.1f}x", flush=True
            )


if __name__ == "__main__":
    main()
