"""`absc sample`."""

import logging
import shutil
from argparse import ArgumentParser, Namespace
from pathlib import Path

from absc.cli.options import add_overwrite_option
from absc.output.overwriting import record_output, require_writable
from absc.paths import BUNDLED
from trees.errors import InputError
from trees.io.storage import atomic_path

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, nargs="?", default="reviews.csv", help="where to save it"
    )
    add_overwrite_option(parser)


def run(options: Namespace) -> None:
    path, sample = options.file.expanduser(), BUNDLED / "demo" / "reviews.csv"
    if path.suffix.lower() != ".csv":
        raise InputError(f"The sample's name must end in .csv; got {path}.")
    require_writable(path, inputs=[sample], overwrite=options.overwrite)
    with atomic_path(path) as scratch:
        shutil.copyfile(sample, scratch)
    record_output(path)
    log.info("Wrote %s: reviews of three imaginary cafés, written by a language model.", path)
