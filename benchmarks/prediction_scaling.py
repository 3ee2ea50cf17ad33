"""`absc predict` on ten times the rows, and on a review ten times as long.

    python -m benchmarks.prediction_scaling RUN

RUN may be any training run. If it finds aspects, raw reviews are measured too. Times are CPU times,
less that of loading the run and predicting one row.
"""

import argparse
import json
import logging
import tempfile
import time
from pathlib import Path

import absc
from absc.cli.main import main as absc_command

_SENTENCE = "The soup was lovely, but we waited {} minutes for it"


def review(sentences: int, first: int = 0, stop: str = ". ") -> dict[str, object]:
    """A review with one aspect in each sentence. No two sentences are the same."""
    text, spans = "", []
    for number in range(first, first + sentences):
        spans.append([len(text) + 4, len(text) + 8, "positive"])
        text += _SENTENCE.format(number) + stop
    return {"text": text, "label": spans}


def measure(run: str, records: list[dict[str, object]], is_raw: bool) -> tuple[float, int]:
    """Run `absc predict` on the records, and return its CPU seconds and the bytes of its CSV."""
    with tempfile.TemporaryDirectory() as folder:
        file, out = Path(folder, "reviews.jsonl"), Path(folder, "out.csv")
        kept = [{"text": record["text"]} for record in records] if is_raw else records
        file.write_text("\n".join(map(json.dumps, kept)))
        start = time.process_time()
        absc_command(["predict", run, str(file), "--out", str(out)])
        return time.process_time() - start, out.stat().st_size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    run = parser.parse_args().run
    logging.disable(logging.WARNING)
    cases = {
        "rows": [[review(1, first) for first in range(n)] for n in (500, 5000)],
        "length": [[review(n)] for n in (200, 2000)],
        "length, one sentence": [[review(n, stop=" and ")] for n in (200, 2000)],
    }
    measure(run, [review(1)], is_raw=False)  # Imports are paid for once.
    loading, _ = measure(run, [review(1)], is_raw=False)
    for is_raw in (False, True) if absc.load(run).finds_aspects else (False,):
        for name, sizes in cases.items():
            (short, small), (long, large) = (measure(run, records, is_raw) for records in sizes)
            print(
                f"{'raw reviews' if is_raw else 'given aspects'}, 10 x {name}: "
                f"{short - loading:.2f} s to {long - loading:.2f} s "
                f"({(long - loading) / (short - loading):.1f} x), "
                f"{small:,} to {large:,} bytes ({large / small:.1f} x)",
                flush=True,
            )


if __name__ == "__main__":
    main()
