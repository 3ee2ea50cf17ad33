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
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=CHECKOUT)
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(folder, filter="data")
        yield Path(folder)


def printed_seconds(source: Path, program: str, *arguments: object) -> float:
    """The number that `program` prints, when it imports absc from the folder `source`."""
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return float(subprocess.check_output(command, cwd=source, env=os.environ | {"PYTHONPATH": "."}))
