"""Start-up time of the light commands, and reading at one and at ten times the size of MAMS."""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from absc.config import paths
from absc.corpora import downloads
from absc.corpora.reading import SentimentFile


def run(*arguments: object) -> tuple[float, float]:
    """Seconds and peak megabytes of one command."""
    command = [sys.executable, "-m", "absc", *map(str, arguments)]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(command)}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - start, peak / 1e6


def write_copies(folder: Path, times: int) -> list[Path]:
    """MAMS's training set, repeated, in each format."""
    source = downloads.fetch("mams/train.xml")
    files = [folder / f"mams.{suffix}" for suffix in ("xml", "seg", "csv", "jsonl")]
    body = source.read_text().partition("<sentences>")[2].partition("</sentences>")[0]
    with files[0].open("w") as xml:
        xml.writelines(["<sentences>", *[body] * times, "</sentences>"])
    with files[1].open("w") as seg, files[2].open("w") as table, files[3].open("w") as jsonl:
        writer = csv.DictWriter(table, ["text", "aspect", "label", "start"])
        writer.writeheader()
        for example in SentimentFile(source):
            before, after = example.words[: example.aspect[0]], example.words[example.aspect[1] :]
            row = {
                "text": " ".join(example.words),
                "aspect": " ".join(example.aspect_words),
                "label": example.label,
                "start": sum(len(word) + 1 for word in before),
            }
            seg.write(
                f"{' '.join([*before, '$T$', *after])}\n{row['aspect']}\n{row['label']}\n" * times
            )
            writer.writerows([row] * times)
            jsonl.write((json.dumps(row) + "\n") * times)
    return files


def main() -> None:
    results = Path(__file__).parent.parent / "results" / "probes"
    demo = paths.BUNDLED / "demo" / "test.csv"
    for arguments in (["--help"], ["train", "--help"], ["inspect", demo], ["report", results]):
        seconds = min(run(*arguments)[0] for _ in range(3))
        print(f"absc {arguments[0]:8}{seconds:6.2f} s")
    for times in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            for file in write_copies(Path(folder), times):
                seconds, peak = run("inspect", file)
                print(f"{times:3}x {file.name:12}{seconds:6.1f} s{peak:6.0f} MB", flush=True)


if __name__ == "__main__":
    main()
