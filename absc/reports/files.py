"""A report in every format at once."""

from pathlib import Path

from absc.reports.render import FORMATS
from absc.reports.summary import Report
from trees.io.storage import atomic_path


def write_report(report: Report, folder: Path) -> None:
    from absc.reports.plot import plot_report

    for render, suffix in FORMATS.values():
        with atomic_path(folder / f"report{suffix}") as scratch:
            scratch.write_text(render(report), encoding="utf-8")
    if report.tables:
        plot_report(report, folder / "report.png")
    else:
        (folder / "report.png").unlink(missing_ok=True)
