"""Prediction for the aspects of a long review with `trees=eisner`, as a ratio to one aspect.

python -m benchmarks.long_review [--encoder NAME] [--words N] [--aspects N ...]
"""

import argparse
import os
import re
import tempfile
import time
from pathlib import Path

import absc
from absc.corpora import downloads
from absc.data.reading import SentimentFile

_ROWS = "".join(
    f"The {aspect} was {words}.,{aspect},{label}\n"
    for aspect in ("soup", "bread", "wine", "fish", "tea")
    for words, label in (("great", "positive"), ("awful", "negative"))
)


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
    options = parser.parse_args()
    text, seconds = review(options.words), []
    settings: dict[str, object] = {"logger": "csv"}
    settings |= {"impact.model": options.encoder, "vectors.model": options.encoder}
    print(f"{options.encoder}, a review of {len(text.split())} words\naspects  CPU s  ratio")
    with tempfile.TemporaryDirectory() as scratch:
        (rows := Path(scratch, "rows.csv")).write_text(f"text,aspect,label\n{_ROWS}")
        settings |= {"data": "custom", "data.train": rows, "trainer.max_epochs": 1}
        run = absc.train(settings | {"output_dir": Path(scratch, "run")}).folder
        for count in options.aspects:
            os.environ["ABSC_CACHE_DIR"] = str(Path(scratch, f"cache{count}"))
            model, began = absc.load(run), time.process_time()
            for start in aspect_starts(text, count):
                model.predict(text, text[start:].split()[0], start=start)
            seconds.append(time.process_time() - began)
            print(f"{count:7}{seconds[-1]:7.1f}{seconds[-1] / seconds[0]:7.1f}", flush=True)


if __name__ == "__main__":
    main()
