"""Prediction with opinions, links and categories, against the last release's aspects alone.

    python -m benchmarks.layers_speed [--encoder NAME] [--epochs 2] [--keep DIR]

Today's code trains on ACOS's restaurant reviews, since the time of its links depends on how many
spans it finds. The release trains the same encoder for a single step. Both then run `absc predict`
on that corpus's test texts, from one CSV file to another, on one core and in turns.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import median

import absc
from absc.corpora import downloads
from absc.data.reading import SentimentFile
from benchmarks.ready_speed import file_to_file, write_reviews
from benchmarks.release import CHECKOUT, RELEASE, train_one_step, unpacked_release

_WORDS, _TURNS = 5000, 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default="FacebookAI/roberta-base")
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="where to keep the two runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, unpacked_release() as release:
        reviews, kept = Path(scratch, "reviews.csv"), (options.keep or Path(scratch)).resolve()
        settings = {"model": "span", "model.encoder": options.encoder, "data": "acos_restaurant"}
        settings |= {"trainer.max_epochs": options.epochs, "logger": "csv"}
        run = absc.train(settings | {"output_dir": kept / "quads"}).folder
        encoder = f"model.encoder={options.encoder}"
        baseline = train_one_step(release, kept / "aspects", "model=span", encoder)

        file = SentimentFile(downloads.fetch("acos/Restaurant-ACOS/rest16_quad_test.tsv"))
        words = write_reviews(reviews, (document.text for document in file.documents()), _WORDS)
        pairs = (release, baseline), (CHECKOUT, run)
        turns = [[file_to_file(*pair, 1, reviews)[0] for pair in pairs] for _ in range(_TURNS)]
        before, now = (words / median(seconds) for seconds in zip(*turns, strict=True))
        print(f"{RELEASE}: {before:,.0f} words a second, on {words:,} words")
        print(f"With all layers: {now:,.0f} words a second, a ratio of {now / before:.2f}")


if __name__ == "__main__":
    main()
