"""`absc summarize`."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

import absc
from absc.analysis.counts_table import ALL_TOPICS, counts_table
from absc.analysis.grouping.topics import OTHER, OVERALL
from absc.analysis.outputs import PAGE_SUFFIXES
from absc.analysis.sentiments import NEGATIVE
from absc.analysis.summary import Summary
from absc.cli.options import add_overwrite_option, add_summary_options, summary_options
from absc.output.tables import SUFFIXES, text_table
from trees.errors import InputError

log = logging.getLogger(__name__)
_PRINTED_TOPICS, _PRINTED_THEMES = 20, 10


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", type=Path, nargs="+", help="tables of opinions, as `absc predict` writes them")
    add(
        "--out",
        type=Path,
        metavar="FILE",
        help=f"write the report as .html, or the rows with their topics as {', '.join(SUFFIXES)}",
    )
    add_summary_options(parser)
    add("--skip-invalid", action="store_true", help="skip bad rows, and leave bad dates out")
    add_overwrite_option(parser)


def run(options: Namespace) -> None:
    if options.out and not options.report and options.out.suffix.lower() in PAGE_SUFFIXES:
        options.out, options.report = None, options.out
    if options.out and options.out.suffix.lower() not in SUFFIXES:
        names = ", ".join([".html", *SUFFIXES])
        raise InputError(f"--out takes one report, or a table: {names}. It got {options.out}.")
    analysis = absc.analyze(
        options.files,
        labelled=True,
        out=options.out,
        skip_invalid=options.skip_invalid,
        **summary_options(options),
    )
    if not (options.out or options.report or options.counts or options.save_themes):
        _print_counts(analysis.summary)


def _print_counts(summary: Summary) -> None:
    shown = {*summary.topics[:_PRINTED_TOPICS], OVERALL, OTHER, ALL_TOPICS}
    names = ["topic", *(("by", "group") if summary.breakdowns else ()), "reviews", "mentioned"]
    grid = [[*names, "negative (95% interval)", "positive (95% interval)"]]
    for row in counts_table(summary)[1]:
        if row["topic"] in shown and not row["theme"]:
            shares = (
                f"{row[s]} ({row[f'low({s})']:.1%} to {row[f'high({s})']:.1%})"
                for s in ("negative", "positive")
            )
            grid.append([*(str(row[name]) for name in names), *shares])
    print("\n".join(text_table(grid)))
    if first := summary.leading(NEGATIVE)[:_PRINTED_THEMES]:
        grid = [["fix first", "reviews", *["effect on the rating"] * bool(summary.effects)]]
        for theme in first:
            reviews, effect = (
                summary.whole.share(summary.subject(theme), 0),
                summary.effects.get(theme),
            )
            cost = "{:+.2f} ({:+.2f} to {:+.2f})".format(*effect) if effect else ""
            grid.append([summary.themes[theme].name, str(reviews.reviews), cost][: len(grid[0])])
        print("", *text_table(grid), sep="\n")
    if smaller := len(set(summary.topics) - shown):
        log.info("%d smaller topics are left out. --counts writes them all.", smaller)
