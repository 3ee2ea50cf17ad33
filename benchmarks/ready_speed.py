"""An exported model against the last release's RoBERTa run: words a second, and start-up.

    python -m benchmarks.ready_speed [MODEL] [--reviews FILE --column NAME] [--keep DIR]

MODEL is by default the ready model, and the reviews are DMASTE's on electronics. The release
trains its run for a single step, as its time does not depend on what it has learnt.

Both run `absc predict` from one CSV file to another, in a fresh interpreter that has predicted one
text, so the rate leaves out imports but not the loading of the model. The exported model reads
eight times as many words, so that the loading weighs about the same on both. Words end at white
space. Start-up is the whole of `absc predict --text`. All times are on the wall clock.
"""

import argparse
import csv
import os
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from statistics import median

from absc.corpora import downloads
from absc.data.reading import SentimentFile
from absc.inference.loading import locate_run
from benchmarks.release import CHECKOUT, RELEASE, run_program, train_one_step, unpacked_release

_MORE_WORDS = 8
_START = """
import contextlib, io, logging, os, sys, time
run, threads, *files = sys.argv[1:]
os.environ["OMP_NUM_THREADS"] = threads
logging.disable()
from absc.cli.main import main
with contextlib.redirect_stdout(io.StringIO()):
    main(["predict", run, "--text", "Too expensive, but the staff are lovely."])
"""
_WATCH_ENCODER = """
from absc.inference.onnx_runtime import OnnxBackend
encode = OnnxBackend.encode
def timed(self, ids):
    start = time.perf_counter()
    states = encode(self, ids)
    in_encoder.append(time.perf_counter() - start)
    return states
OnnxBackend.encode = timed
"""
_FILE_TO_FILE = """
in_encoder = []
{watch}
start = time.perf_counter()
with contextlib.redirect_stderr(io.StringIO()):
    main(["predict", run, files[0], "--out", files[1]])
print(time.perf_counter() - start, sum(in_encoder))
"""


def write_reviews(path: Path, texts: Iterable[str], least_words: int) -> int:
    """Write the first texts as a CSV file, until they have that many words. Return how many."""
    words = 0
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["text"])
        for text in dict.fromkeys(texts):
            writer.writerow([text])
            if (words := words + len(text.split())) >= least_words:
                break
    return words


def file_to_file(source: Path, run: Path, threads: int, reviews: Path) -> list[float]:
    """The seconds in all, and for an exported model those in its encoder."""
    program = _START + _FILE_TO_FILE.format(watch=_WATCH_ENCODER if source == CHECKOUT else "")
    with tempfile.TemporaryDirectory() as folder:
        printed = run_program(source, program, run, threads, reviews, Path(folder, "out.csv"))
    return list(map(float, printed.split()))


def start_up(source: Path, run: Path) -> float:
    """The seconds that a process takes to predict one text."""
    start = time.perf_counter()
    run_program(source, _START, run, 1)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", metavar="MODEL")
    parser.add_argument("--reviews", type=Path, metavar="FILE")
    parser.add_argument("--column", help="the one that holds that file's texts")
    parser.add_argument("--words", type=int, default=6000, help="how many the release reads")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="where to keep the release's run")
    options = parser.parse_args()
    model = locate_run(options.model).resolve()
    file = SentimentFile(
        options.reviews or downloads.fetch("dmaste/electronics/train.txt"),
        columns={"text": options.column} if options.column else None,
    )
    texts = [document.text for document in file.documents()]
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    with tempfile.TemporaryDirectory() as scratch, unpacked_release() as release:
        reviews, kept = Path(scratch, "reviews.csv"), (options.keep or Path(scratch)).resolve()
        kept.mkdir(parents=True, exist_ok=True)
        baseline = train_one_step(release, kept / "span", "model=span")

        words = write_reviews(reviews, texts, options.words)
        slow = words / file_to_file(release, baseline, 1, reviews)[0]
        print(f"{RELEASE}, 1 core: {slow:,.0f} words a second, on {words:,} words", flush=True)
        words = write_reviews(reviews, texts, _MORE_WORDS * options.words)
        for threads, name in ((1, "1 core"), (2, "2 cores")):
            seconds, in_encoder = file_to_file(CHECKOUT, model, threads, reviews)
            rate = f"{words / seconds:,.0f} words a second, on {words:,} words"
            share = f", with {in_encoder / seconds:.0%} in the encoder" if threads == 1 else ""
            print(f"Exported, {name}: {rate}, {words / seconds / slow:.1f}x{share}", flush=True)

        turns = [(start_up(release, baseline), start_up(CHECKOUT, model)) for _ in range(3)]
        before, now = map(median, zip(*turns, strict=True))
        print(f"First prediction: {before:.2f} s to {now:.2f} s, a ratio of {now / before:.3f}")


if __name__ == "__main__":
    main()
