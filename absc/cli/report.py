"""`absc report`."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

import absc
from absc.reports.render import FORMATS
from absc.reports.sheets import alarms

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, nargs="+")
    add("--baseline", metavar="ROW", help="the row or tree source to compare with (position)")
    add("--validation", action="store_true", help="show validation scores, and no test score")
    add("--slices", action="store_true", help="also score training runs by aspects a sentence")
    add("--format", choices=list(FORMATS), default="text")
    add("--plot", type=Path, metavar="PICTURE", help="also draw the tables")
    add("--out", type=Path, metavar="FOLDER", help="also write every format here")


def run(options: Namespace) -> None:
    report = absc.report(
        *options.folder,
        baseline=options.baseline,
        validation=options.validation,
        slices=options.slices,
    )
    print(report.render(options.format), end="")
    if options.format == "csv":
        for line in [*report.problems, *(a for table in report.tables for a in alarms(table))]:
            log.warning("%s", line)
    if not report.tables and not report.problems:
        kind = "validation scores" if options.validation else "scores"
        log.warning("None of these runs has %s to show.", kind)
    if options.out:
        report.write(options.out)
    if options.plot:
        report.plot(options.plot)
