"""`absc summarize`, and the options and outputs that it shares with `absc predict`."""

import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from absc.cli.options import add_overwrite_option
from absc.data.reading import read_opinions
from absc.output.overwriting import record_output, require_writable
from absc.output.tables import SUFFIXES, require_table, text_table, write_table
from trees.errors import InputError

if TYPE_CHECKING:
    from absc.analysis.summary import Summarizer, Summary

log = logging.getLogger(__name__)
_PAGE_SUFFIXES = (".html", ".htm")
_PRINTED_TOPICS = 20


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, help="a table of opinions, as `absc predict --out` writes it")
    add(
        "--out",
        type=Path,
        metavar="FILE",
        help=f"write the report as .html, or the rows with their topics as {', '.join(SUFFIXES)}",
    )
    add_summary_options(parser)
    add("--skip-invalid", action="store_true", help="skip bad rows, and leave bad dates out")
    add_overwrite_option(parser)


def add_summary_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--report", type=Path, metavar="HTML", help="write a report of the topics, as one page")
    add("--counts", type=Path, metavar="TABLE", help="write each topic's counts and shares")
    add("--topics", type=Path, metavar="YAML", help="your topics, as in `price: [cost, expensive]`")
    add("--by", metavar="COLUMN", action="append", help="compare the groups of this column")
    add("--over", metavar="COLUMN[:UNIT]", help="follow dates by week, month, quarter or year")
    add(
        "--dates",
        choices=("day-first", "month-first", "year-first"),
        help="how to read 01/02/2024, if no date in the column settles it",
    )
    add("--as-of", metavar="DATE", help='the day of the export, from which "3 months ago" counts')


def run(options: Namespace) -> None:
    if options.out and not options.report and options.out.suffix.lower() in _PAGE_SUFFIXES:
        options.out, options.report = None, options.out
    if options.out and options.out.suffix.lower() not in SUFFIXES:
        names = ", ".join([".html", *SUFFIXES])
        raise InputError(f"--out takes one report, or a table: {names}. It got {options.out}.")
    named = {name: getattr(options, name) for name in ("out", "report", "counts")}
    paths = {name: path.expanduser() for name, path in named.items() if path}
    check_summary_options(options)
    inputs = [options.file, options.topics]
    require_writable(*paths.values(), inputs=inputs, overwrite=options.overwrite)

    summarizer, table = (
        create_summarizer(options),
        read_opinions(options.file, options.skip_invalid),
    )
    summary = summarizer.summary([table])
    table.read_log.warn()
    if "out" in paths:
        documents = map(summary.with_topics, table.documents())
        write_table(paths["out"], *table.with_topics(documents))
    write_summary(summary, paths)
    if not paths:
        _print_counts(summary)
    record_output(*paths.values())
    if paths:
        log.info("Wrote %s", ", ".join(map(str, paths.values())))


def check_summary_options(options: Namespace) -> None:
    if options.report and options.report.suffix.lower() not in _PAGE_SUFFIXES:
        raise InputError(f"A report's name must end in .html; got {options.report}.")
    if options.counts:
        require_table(options.counts)
    if (options.dates or options.as_of) and options.over is None:
        raise InputError(
            "--dates and --as-of say how the dates of --over are written: give --over."
        )


def create_summarizer(options: Namespace) -> "Summarizer":
    """What the values of `add_summary_options` ask for."""
    from absc.analysis.summary import Summarizer

    return Summarizer(options.topics, options.by or (), options.over, options.dates, options.as_of)


def write_summary(summary: "Summary", paths: Mapping[str, Path]) -> None:
    """Write those of `counts` and `report` that `paths` has."""
    if "counts" in paths:
        write_table(paths["counts"], *summary.counts_table())
    if "report" in paths:
        from absc.analysis.page import write_page

        write_page(paths["report"], summary)
    reviews, skipped = len(summary.mentions.sizes), sum(map(len, summary.skipped.values()))
    log.info("Reviews: %d. Topics: %d. Rows skipped: %d.", reviews, len(summary.topics), skipped)


def _print_counts(summary: "Summary") -> None:
    from absc.analysis.counts import ALL_TOPICS

    shown = {*summary.topics[:_PRINTED_TOPICS], *summary.unsorted, ALL_TOPICS}
    names = ["topic", *(("by", "group") if summary.breakdowns else ()), "reviews", "mentioned"]
    grid = [[*names, "negative (95% interval)", "positive (95% interval)"]]
    for row in summary.counts_table()[1]:
        if row["topic"] in shown:
            shares = (
                f"{row[s]} ({row[f'low({s})']:.1%} to {row[f'high({s})']:.1%})"
                for s in ("negative", "positive")
            )
            grid.append([*(str(row[name]) for name in names), *shares])
    print("\n".join(text_table(grid)))
    if smaller := len(set(summary.topics) - shown):
        log.info("%d smaller topics are left out. --counts writes them all.", smaller)
