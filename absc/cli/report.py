"""`absc report`."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

import absc
from absc.cli.options import add_overwrite_option
from absc.comparison.layout import alarms
from absc.comparison.render import FORMATS
from absc.comparison.report import report_files
from absc.output.overwriting import require_writable
from trees.errors import InputError

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, nargs="+", help="folders of runs, or zip archives of them")
    add("--baseline", metavar="ROW", help="the row or tree source to compare with (position)")
    add("--validation", action="store_true", help="show validation scores, and no test score")
    add("--slices", action="store_true", help="also score training runs by aspects a sentence")
    add(
        "--rows", metavar="NAME", help="make one table for a paper: trees, model, data or a setting"
    )
    add("--columns", metavar="NAME", help="the same for its columns (data)")
    add("--scores", metavar="A,B", help="the scores in that table, such as accuracy,macro_f1")
    add("--holm", action="store_true", help="correct its marks for multiple comparisons")
    add("--format", choices=list(FORMATS), default="text")
    add("--plot", type=Path, metavar="PICTURE", help="also draw the tables")
    add("--out", type=Path, metavar="FOLDER", help="also write every format here")
    add_overwrite_option(parser)


def run(options: Namespace) -> None:
    files = report_files(options.out.expanduser()) if options.out else []
    plot = options.plot and options.plot.expanduser()
    if plot:
        from absc.drawing import require_picture

        require_picture(plot)
    require_writable(*files, plot, overwrite=options.overwrite)
    is_pivot = bool(options.rows or options.columns or options.scores or options.holm)
    if is_pivot and options.format == "csv":
        raise InputError(
            "--rows, --columns, --scores and --holm lay out text, markdown or latex. A CSV always "
            "has a line for each system and score."
        )
    shown = {name: getattr(options, name) for name in ("baseline", "validation", "slices")}
    report = absc.report(*options.folder, **shown)
    if is_pivot:
        rows = options.rows or ("model" if options.columns == "trees" else "trees")
        columns = options.columns or ("trees" if rows == "data" else "data")
        scores = options.scores.split(",") if options.scores else ()
        report = report.pivot(rows, columns, scores, options.holm)
    print(report.render(options.format), end="")
    if options.format == "csv":
        for line in [*report.problems, *(a for table in report.tables for a in alarms(table))]:
            log.warning("%s", line)
    if not report.tables and not report.problems:
        kind = "validation scores" if options.validation else "scores"
        log.warning("None of these runs has %s to show.", kind)
    if options.out:
        report.write(options.out, overwrite=options.overwrite)
    if plot:
        report.plot(plot, overwrite=options.overwrite)
