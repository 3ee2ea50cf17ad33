"""Prediction for the aspects of a long review with `trees=eisner`, against the last release.

The review is Restaurant's training sentences in a row, and its aspects are spread evenly. Each
version trains its own PWCN run for one step, with its own defaults. Each figure is the CPU time of
`predict` for all the aspects, in a fresh interpreter, from an empty cache and a loaded encoder.
The release takes minutes for each aspect, so the larger counts are timed on this checkout alone.
"""

import argparse
import re
import tempfile
from pathlib import Path

from absc.corpora import downloads
from absc.data.reading import SentimentFile
from benchmarks.release import CHECKOUT, RELEASE, printed_seconds, train_one_step, unpacked_release

_PREDICT = """
import os, re, sys, tempfile, time
run, text, *starts = sys.argv[1:]
with tempfile.TemporaryDirectory() as cache:
    os.environ["ABSC_CACHE_DIR"] = cache
    import absc
    model = absc.load(run, device="cpu")
    model.predict("The soup was cold.", "soup")  # Loads the encoder.
    began = time.process_time()
    for start in map(int, starts):
        model.predict(text, re.match("[a-z]+", text[start:])[0], start=start)
    print(time.process_time() - began)
"""


def review(size: int) -> str:
    """Build a review of at least `size` words."""
    corpus = SentimentFile(downloads.fetch("semeval14/Restaurants_Train.xml.seg"))
    words: list[str] = []
    for sentence in dict.fromkeys(e.words for e in corpus if e.words[-1] == "."):
        if len(words) < size:
            words += sentence
    return " ".join(words)


def aspect_starts(text: str, count: int) -> list[int]:
    """The character offsets of `count` words that are spread evenly over `text`."""
    starts = [word.start() for word in re.finditer(r"(?<= )[a-z]+(?= )", text)]
    return [starts[(2 * number + 1) * len(starts) // (2 * count)] for number in range(count)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--words", type=int, default=800)
    parser.add_argument("--aspects", type=int, nargs="+", default=[1, 4, 16, 64])
    parser.add_argument(
        "--release-up-to", type=int, default=4, help="the most aspects to time the release on"
    )
    options = parser.parse_args()
    text = review(options.words)
    settings = "trees=eisner", f"impact.model={options.encoder}", f"vectors.model={options.encoder}"
    with tempfile.TemporaryDirectory() as scratch, unpacked_release() as release:
        old_run = train_one_step(release, Path(scratch, "release"), *settings)
        new_run = train_one_step(CHECKOUT, Path(scratch, "checkout"), *settings)
        print(f"{options.encoder}, a review of {len(text.split())} words")
        print(f"aspects  now, CPU s  {RELEASE}, CPU s   ratio", flush=True)
        for count in options.aspects:
            starts = aspect_starts(text, count)
            now = printed_seconds(CHECKOUT, _PREDICT, new_run, text, *starts)
            row = f"{count:7}{now:12.1f}"
            if count <= options.release_up_to:
                before = printed_seconds(release, _PREDICT, old_run, text, *starts)
                row += f"{before:16.1f}{now / before:8.3f}"
            print(row, flush=True)


if __name__ == "__main__":
    main()
