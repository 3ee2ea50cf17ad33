"""Time, memory and the report's size as the reviews grow to 100,000.

python -m benchmarks.summary_scaling [--suffix .csv]

The opinions are MEMD's gold ones. Each review joins four sentences that are drawn at random.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from absc.corpora import downloads
from absc.data.reading import SentimentFile
from absc.document import Document, Opinion
from absc.inference.rows import RowLayout
from absc.output.tables import write_table
from benchmarks.topics import DOMAINS

LABELS = {"NEG": "negative", "NEU": "neutral", "POS": "positive"}


def reviews(count: int) -> Iterator[tuple[Document, list[Opinion]]]:
    files = (SentimentFile(downloads.fetch(f"memd/{d}/Train.json"), True) for d in DOMAINS)
    sentences, draw = [each for file in files for each in file.documents()], random.Random(0)
    for line in range(2, count + 2):
        text, opinions = "", []
        for sentence in draw.choices(sentences, k=4):
            opinions += [shifted(o, sentence.text, len(text)) for o in sentence.opinions]
            text += f"{sentence.text} "
        day = date(2022, 1, 1) + timedelta(draw.randrange(1000))
        yield (
            Document(text, (), {"shop": f"Shop {draw.randrange(30)}", "date": day}, line),
            opinions,
        )


def shifted(gold: Opinion, text: str, by: int) -> Opinion:
    """A gold opinion as a prediction, in a review where its sentence starts at `by`."""
    opinion = Opinion(
        None,
        None,
        LABELS.get(str(gold.label).upper(), gold.label),
        opinion="; ".join(text[start:end] for start, end in gold.opinion_spans),
        opinion_spans=tuple((start + by, end + by) for start, end in gold.opinion_spans),
    )
    if gold.start is None:
        return opinion
    start, end = gold.offsets
    return replace(opinion, start=start + by, end=end + by, aspect=text[start:end])


def write_predictions(path: Path, count: int) -> None:
    layout = RowLayout(None, extract=True)
    columns, _ = layout.rows([], [], path.suffix, {"opinions"})
    rows = (
        {**row, **result[0].fields}
        for result in reviews(count)
        for row in layout.rows([result], [], path.suffix, {"opinions"})[1]
    )
    write_table(path, [*columns, "shop", "date"], rows)


def browser_seconds(page: Page, report: Path) -> tuple[float, float]:
    """The CPU time of the page's main thread, to open the report and for a first search."""
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def spent() -> float:
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(each["value"] for each in metrics if each["name"] == "TaskDuration")

    page.goto(report.as_uri(), timeout=0)
    opening = spent()
    page.locator("input").evaluate(
        "box => { box.value = 'very good'; box.dispatchEvent(new Event('input', {bubbles: true}));"
        " return document.body.offsetHeight; }"
    )
    return opening, spent() - opening


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suffix", default=".csv", help="the format of the predictions")
    suffix = parser.parse_args().suffix
    print("reviews  table, MB  CPU s  peak, MB  report, MB  opening, CPU s  search, CPU s")
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        table, report = Path(scratch, f"opinions{suffix}"), Path(scratch, "report.html")
        for count in (10_000, 100_000):
            write_predictions(table, count)
            command = ["summarize", table, "--by=shop", "--over=date:month", f"--out={report}"]
            child = subprocess.Popen(
                [sys.executable, "-m", "absc", *map(str, command)], stderr=subprocess.DEVNULL
            )
            _, status, usage = os.wait4(child.pid, 0)
            assert status == 0
            opening, search = browser_seconds(browser.new_page(offline=True), report)
            print(
                f"{count:7}{table.stat().st_size / 1e6:11.0f}{usage.ru_utime + usage.ru_stime:7.0f}"
                f"{usage.ru_maxrss / 1e3:10.0f}{report.stat().st_size / 1e6:12.1f}"
                f"{opening:16.2f}{search:15.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
