"""The options of every command that reads a sentiment file."""

import re
from argparse import ArgumentParser, Namespace

from absc.corpora.offsets import UNITS
from absc.corpora.reading import SentimentFile
from trees.errors import InputError


def add_file_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--columns",
        metavar="MAPPING",
        action="append",
        help="your names for text, aspect, label, start, end or ordinal, as in text=Comment; "
        "start=null says that no column holds it",
    )
    parser.add_argument(
        "--offsets", choices=UNITS, help="what offsets count, if the file leaves that open"
    )
    parser.add_argument(
        "--skip-invalid", action="store_true", help="skip and count unusable examples"
    )


def open_file(options: Namespace) -> SentimentFile:
    columns = mapping("--columns", ",".join(options.columns)) if options.columns else None
    return SentimentFile(options.file, options.skip_invalid, columns, options.offsets)


def mapping(option: str, text: str) -> dict[str, str | None]:
    """From `a=b,c=null`. A comma that no `key=` follows is part of the name before it."""
    pairs = [entry.partition("=") for entry in re.split(r",(?=[^,=]*=)", text)]
    if not all(key.strip() and name.strip() for key, _, name in pairs):
        raise InputError(f"{option} takes pairs of the form a=b,c=d; got {text!r}.")
    return {key.strip(): None if name.strip() == "null" else name.strip() for key, _, name in pairs}
