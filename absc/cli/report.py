"""`absc report`."""

import logging
from argparse import Namespace

from absc.reports.collect import find_runs
from absc.reports.files import write_report
from absc.reports.render import FORMATS
from absc.reports.summary import summarise

log = logging.getLogger(__name__)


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
