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
    command = [sys.executable, "-c", program, *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": "."}
    return subprocess.check_output(command, cwd=source, env=environment, text=True)


def printed_seconds(source: Path, program: str, *arguments: object) -> float:
    """The one number that `run_program` prints."""
    return float(run_program(source, program, *arguments))
