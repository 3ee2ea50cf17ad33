"""A folder that really refuses writes, also when the tests run as root."""

import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

_NOBODY = 65534


@contextmanager
def read_only_copy(folder):
    """Root gives up its rights for the block, so load models and other private files first."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(folder, Path(scratch, "cache"))
        for path in [Path(scratch), *Path(scratch).rglob("*")]:
            path.chmod(0o555)
        user = os.geteuid()
        os.seteuid(user or _NOBODY)
        try:
            yield copy
        finally:
            os.seteuid(user)
