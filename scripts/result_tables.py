"""Regenerate the reports in results/*.md from results/results.zip.

A page gives an `absc report` command in a code block. What that command prints stands below it,
between `<!-- report -->` and `<!-- end of report -->`. The rest of the page is left as written.
"""

import argparse
import re
import shlex
from pathlib import Path

from absc.cli.report import add_arguments, build_report

RESULTS = Path(__file__).resolve().parent.parent / "results"
_REPORT = re.compile(
    r"(?P<opening>```bash\nabsc report (?P<arguments>[^\n]+)\n```\n\n<!-- report -->\n)"
    r".*?(?=<!-- end of report -->)",
    re.DOTALL,
)


def refreshed(page: str) -> str:
    """The page with each of its reports made again."""
    return _REPORT.sub(lambda block: f"{block['opening']}\n{_report(block['arguments'])}\n\n", page)


def _report(arguments: str) -> str:
    parser = argparse.ArgumentParser("absc report")
    add_arguments(parser)
    options = parser.parse_args(shlex.split(arguments))
    options.folder = [RESULTS.parent / path for path in options.folder]
    return build_report(options).render(options.format).strip()


if __name__ == "__main__":
    for path in sorted(RESULTS.glob("*.md")):
        path.write_text(refreshed(path.read_text(encoding="utf-8")), encoding="utf-8")
