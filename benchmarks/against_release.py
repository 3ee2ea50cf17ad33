"""The analyst's commands, in CPU time, as ratios to the last release in the same run.

python -m benchmarks.against_release [reading] [sample] [ready]

`reading` is all that `absc predict --over` does with 100,000 reviews before it loads a model.
`sample` is the whole of the README's report. `ready` is the ready model on English reviews of
hotels from file to file, and on one text. Each figure is the best of three runs.
"""

import csv
import io
import os
import random
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

from absc import paths
from absc.corpora import downloads
from absc.output.tables import write_table

RELEASE = "832808e"
CHECKOUT = Path(__file__).parent.parent
SAMPLE = paths.BUNDLED / "demo" / "reviews.csv"
COMMAND = "import sys; from absc.cli.main import main; main(sys.argv[1:])"
_UP_TO_THE_MODEL = f"""
import os, sys
sys.addaudithook(lambda event, of: event == "import" and of[0] == "onnxruntime" and os._exit(0))
{COMMAND}
"""
Job = tuple[str, str, list[object]]  # Its title, a Python program, and that program's arguments.


def reading(folder: Path) -> Iterator[Job]:
    with SAMPLE.open(encoding="utf-8") as file:
        texts = [row["review"] for row in csv.DictReader(file)]
    draw = random.Random(0)
    for name, spelling in (
        ("timestamps.csv", "%Y-%m-%d %H:%M:%S"),
        ("numeric.csv", "%d/%m/%Y %H:%M"),
        ("worded.csv", "%d %B %Y"),
        ("timestamps.jsonl", "%Y-%m-%dT%H:%M:%SZ"),
    ):
        times = (datetime(2022, 1, 1) + timedelta(draw.uniform(0, 1000)) for _ in range(100_000))
        rows = (
            {"id": n, "date": f"{at:{spelling}}", "review": " ".join(draw.choices(texts, k=3))}
            for n, at in enumerate(times)
        )
        write_table(folder / name, ["id", "date", "review"], rows)
        options = ["--over=date:month", f"--counts={folder / 'counts.csv'}"]
        yield f"reading {name}", _UP_TO_THE_MODEL, ["predict", folder / name, *options]


def sample(folder: Path) -> Iterator[Job]:
    options = ["--by=shop", "--over=date:quarter", f"--report={folder / 'a.html'}", "--overwrite"]
    yield "the sample's report", COMMAND, ["predict", SAMPLE, *options]


def ready(folder: Path) -> Iterator[Job]:
    with downloads.fetch("reviews/deceptive-opinion.csv").open(encoding="utf-8") as file:
        texts = [row["Ori_Review"] for row in csv.DictReader(file)][::8]
    write_table(folder / "hotels.csv", ["text"], ({"text": text} for text in texts))
    words, out = sum(len(text.split()) for text in texts), f"--out={folder / 'out.csv'}"
    yield f"{words:,} words", COMMAND, ["predict", folder / "hotels.csv", out, "--overwrite"]
    yield "a first prediction", COMMAND, ["predict", "--text=Too dear, but the staff are lovely."]


def usage(source: Path, program: str, arguments: list[object]) -> tuple[float, float]:
    """The CPU seconds and peak megabytes of a fresh interpreter with the absc of `source`."""
    command = [sys.executable, "-c", program, *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": ".", "ORT_DISABLE_TELEMETRY": "1"}
    child = subprocess.Popen(command, cwd=source, env=environment, stderr=subprocess.DEVNULL)
    _, status, used = os.wait4(child.pid, 0)
    assert status == 0, command
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1e3


def unpack_release(folder: Path) -> Path:
    """The release's source, in a new folder within this one."""
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=CHECKOUT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(folder / "release", filter="data")
    return folder / "release"


def main(names: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        release = unpack_release(Path(scratch))
        print(f"{'':28}release, s  now, s  ratio")
        for jobs in (
            each for each in (reading, sample, ready) if each.__name__ in names or not names
        ):
            for title, program, arguments in jobs(Path(scratch)):
                runs = [
                    [usage(s, program, arguments)[0] for s in (release, CHECKOUT)] for _ in range(3)
                ]
                before, now = map(min, zip(*runs, strict=True))
                print(f"{title:28}{before:10.2f}{now:8.2f}{now / before:7.2f}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
