"""The options that several commands share."""

import re
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from absc.data.offsets import UNITS
from trees.errors import InputError


def add_file_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--columns",
        metavar="MAPPING",
        action="append",
        help="your names for text, aspect, label, start, end or ordinal, as in text=Comment; "
        "text=a,text=b reads both, and start=null says that no column holds the start",
    )
    add("--offsets", choices=UNITS, help="what offsets count, if the file leaves that open")
    add("--skip-invalid", action="store_true", help="skip and count unusable examples")


def add_model_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--trees", type=Path, metavar="CONLLU", help="trees for the new text")
    add("--trust-provider", action="store_true", help="import an outside tree source or model")
    add("--scheme", metavar="CORPUS", help="of a run on several corpora, whose marks to follow")
    add("--device", default="auto")


def add_summary_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--report", type=Path, metavar="HTML", help="write what to fix first, as one page")
    add("--counts", type=Path, metavar="TABLE", help="write each topic's and theme's counts")
    add("--topics", type=Path, metavar="YAML", help="your topics, as in `price: [cost, expensive]`")
    add("--by", metavar="COLUMN", action="append", help="compare the groups of this column")
    add(
        "--over",
        metavar="COLUMN[:UNIT]",
        help="follow dates by day, week, month, quarter or year, "
        "or compare before and after a date or a version, as in date:2025-03-01",
    )
    add("--rating", metavar="COLUMN", help="the ratings, for each theme's cost; `none` uses none")
    add("--save-themes", type=Path, metavar="YAML", help="write the themes, for a later --topics")
    add(
        "--dates",
        choices=("day-first", "month-first", "year-first"),
        help="how to read 01/02/2024, if no date in the column settles it",
    )
    add("--as-of", metavar="DATE", help='the day of the export, from which "3 months ago" counts')


def add_overwrite_option(parser: ArgumentParser) -> None:
    purpose = "also replace files that absc did not write"
    parser.add_argument("--overwrite", action="store_true", help=purpose)


def file_options(options: Namespace) -> dict[str, Any]:
    """The values of `add_file_options`, as keyword arguments."""
    columns: dict[str, list[str | None]] = {}
    for field, name in _pairs("--columns", ",".join(options.columns or [])):
        columns.setdefault(field, []).append(name)
    return {
        "skip_invalid": options.skip_invalid,
        "columns": columns or None,
        "offsets": options.offsets,
    }


def model_options(options: Namespace) -> dict[str, Any]:
    """The values of `add_model_options`, as keyword arguments."""
    return {
        name: getattr(options, name) for name in ("trees", "trust_provider", "scheme", "device")
    }


def summary_options(options: Namespace) -> dict[str, Any]:
    """The values of `add_summary_options` and `add_overwrite_option`, as keyword arguments."""
    names = ("report", "counts", "topics", "save_themes", "by", "over", "dates", "as_of")
    rating = False if options.rating == "none" else options.rating
    return {name: getattr(options, name) for name in (*names, "overwrite")} | {"rating": rating}


def mapping(option: str, text: str | None) -> dict[str, str | None] | None:
    """The pairs of `a=b,c=null`."""
    return dict(_pairs(option, text)) or None


def _pairs(option: str, text: str | None) -> list[tuple[str, str | None]]:
    """A comma that no `key=` follows is part of the name before it."""
    if not text:
        return []
    pairs = [entry.partition("=") for entry in re.split(r",(?=[^,=]*=)", text)]
    if not all(key.strip() and name.strip() for key, _, name in pairs):
        raise InputError(f"{option} takes pairs of the form a=b,c=d; got {text!r}.")
    return [(key.strip(), None if n.strip() == "null" else n.strip()) for key, _, n in pairs]
