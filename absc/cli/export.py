"""`absc export`."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

import absc
from absc.cli.options import add_overwrite_option, mapping
from absc.output.escaping import terminal

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("run", help="a run of model=span: its folder, or its name on the Hugging Face hub")
    add("--out", type=Path, metavar="DIR", required=True, help="the folder to write")
    add("--scheme", metavar="CORPUS", help="of a run on several corpora, whose marks to keep")
    add("--check", type=Path, metavar="FILE", help="texts on which to compare it with the run")
    add("--calibrate", type=Path, metavar="FILE", help="unseen labels to fit its confidence on")
    add("--columns", metavar="MAPPING", help="those files' names, as in text=Comment")
    add_overwrite_option(parser)


def run(options: Namespace) -> None:
    agreement = absc.export(
        options.run,
        options.out,
        scheme=options.scheme,
        check=options.check,
        calibrate=options.calibrate,
        columns=mapping("--columns", options.columns),
        overwrite=options.overwrite,
    )
    print(terminal(agreement.describe()))
    log.info("Saved in %s", options.out)
