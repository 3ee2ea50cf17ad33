"""`absc report`."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

from absc.reports.collect import find_runs
from absc.reports.files import write_report
from absc.reports.render import FORMATS
from absc.reports.summary import summarise

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path)
    parser.add_argument("--baseline", metavar="ROW", help="the row to compare with (position)")
    parser.add_argument("--format", choices=["text", "markdown", "latex", "csv"], default="text")
    parser.add_argument("--plot", type=Path, metavar="PICTURE", help="also draw the tables")
    parser.add_argument("--out", type=Path, metavar="FOLDER", help="also write every format here")


def run(options: Namespace) -> None:
    report = summarise(find_runs(options.folder), options.baseline)
    render, _ = FORMATS[options.format]
    print(render(report), end="")
    for problem in report.problems if options.format == "csv" else []:
        log.warning("%s", problem)
    if options.out:
        write_report(report, options.out)
    if options.plot:
        from absc.reports.plot import plot_report

        plot_report(report, options.plot)
