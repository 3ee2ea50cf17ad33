"""`absc compare`."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

import absc
from absc.cli.evaluate import first_rows
from absc.cli.options import add_overwrite_option

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("a", metavar="A", help="a run or an evaluation, or a folder with the seeds or folds of one")
    add("b", metavar="B", help="the same, on the same test set")
    add("--out", type=Path, metavar="FILE", help="every example, as an .html page or a table")
    add("--data", type=Path, metavar="FILE", help="the labelled file, if it has moved")
    add("--trust-provider", action="store_true", help="import an outside tree source or model")
    add_overwrite_option(parser)


def run(options: Namespace) -> None:
    names = ("out", "data", "trust_provider", "overwrite")
    found = absc.compare(options.a, options.b, **{name: getattr(options, name) for name in names})
    print(found)
    for verb, rows in (("fixed", found.fixed), ("broke", found.broken)):
        if rows:
            table = first_rows(rows, ["line", "aspect", "gold", "a", "b", "text"])
            print("", f"B {verb} {len(rows)}, such as:", *table, sep="\n")
    if options.out:
        log.info("Wrote %s", options.out)
