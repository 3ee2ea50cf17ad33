"""The last release as a baseline: the same program runs on its code and on this checkout's."""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

RELEASE = "bf773a9"
CHECKOUT = Path(__file__).parent.parent
_ASPECTS = {"train": ("soup", "bread"), "dev": ("wine",), "test": ("fish",)}
_OPINIONS = {"positive": "great", "neutral": "average", "negative": "awful"}


@contextmanager
def unpacked_release() -> Iterator[Path]:
    """Yield a temporary folder that holds the release's source."""
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=CHECKOUT)
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(folder, filter="data")
        yield Path(folder)


def run_program(source: Path, program: str, *arguments: object) -> str:
    """Run Python code in a fresh interpreter.

    Args:
        source: The folder from which it imports `absc` and `trees`.
        program: The code.
        arguments: Its `sys.argv[1:]`.

    Returns:
        What it printed.
    """
    return _run_python(source, "-c", program, *arguments)


def printed_seconds(source: Path, program: str, *arguments: object) -> float:
    """The one number that `run_program` prints."""
    return float(run_program(source, program, *arguments))


def train_one_step(source: Path, run: Path, *overrides: str) -> Path:
    """Train a run on a few short rows, for benchmarks that do not depend on what it has learnt.

    Args:
        source: The folder whose `absc` trains it.
        run: The run's folder. The rows are written beside it. A finished run is kept.
        overrides: More settings of `absc train`.

    Returns:
        The run's folder.
    """
    settings = ["data=custom", "trainer.max_epochs=1", "trainer.accelerator=cpu", "logger=csv"]
    for split, aspects in _ASPECTS.items():
        rows = [
            f"The {aspect} was {opinion}.,{aspect},{label}\n"
            for aspect in aspects
            for label, opinion in _OPINIONS.items()
        ]
        file = run.with_name(f"{split}.csv")
        file.write_text("text,aspect,label\n" + "".join(rows))
        settings.append(f"data.{split}={file}")
    _run_python(source, "-m", "absc", "train", *overrides, *settings, f"output_dir={run}")
    return run


def _run_python(source: Path, *arguments: object) -> str:
    command = [sys.executable, *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": "."}
    return subprocess.check_output(command, cwd=source, env=environment, text=True)
