"""Summing up 100,000 reviews: CPU time as a ratio to the last release's, memory, and the page.

python -m benchmarks.summary_scaling [--reviews N]

Each review joins four of MEMD's sentences, with their gold opinions. A random word is added to each
opinion, so that wordings seldom repeat, as in real reviews. The table has the release's columns.
"""

import argparse
import random
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from absc.analysis.grouping.vectors import load_vectors
from absc.corpora import downloads
from absc.data.formats.predictions import NUMBER, TOTAL
from absc.data.reading import SentimentFile
from absc.document import Document, Opinion
from absc.inference.rows import RowLayout
from absc.output.tables import write_table
from benchmarks.against_release import CHECKOUT, COMMAND, unpack_release, usage
from benchmarks.topics import DOMAINS

LABELS = {"NEG": "negative", "NEU": "neutral", "POS": "positive"}


def reviews(count: int) -> Iterator[tuple[Document, list[Opinion]]]:
    files = (SentimentFile(downloads.fetch(f"memd/{d}/Train.json"), True) for d in DOMAINS)
    sentences, draw = [each for file in files for each in file.documents()], random.Random(0)
    words = load_vectors().words[100:600]
    for line in range(2, count + 2):
        text, opinions = "", []
        for sentence in draw.choices(sentences, k=4):
            written = f"{sentence.text} {draw.choice(words)}"
            added = len(sentence.text) + 1, len(written)
            for gold in sentence.opinions:
                gold = replace(gold, opinion_spans=(*gold.opinion_spans, added))
                opinions.append(shifted(gold, written, len(text)))
            text += f"{written} "
        day = date(2022, 1, 1) + timedelta(draw.randrange(1000))
        yield (
            Document(
                text,
                (),
                {"shop": f"Shop {draw.randrange(30)}", "date": day, "stars": draw.randint(1, 5)},
                line,
            ),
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
        {**row, **result[0].fields, "line": result[0].line}
        for result in reviews(count)
        for row in layout.rows([result], [], path.suffix, {"opinions"})[1]
    )
    released = [name for name in columns if name not in (NUMBER, TOTAL, "column")]
    write_table(path, [*released, "shop", "date", "stars"], rows)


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
    parser.add_argument("--reviews", type=int, default=100_000)
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        table, report = Path(scratch, "opinions.csv"), Path(scratch, "report.html")
        write_predictions(table, parser.parse_args().reviews)
        options = ["--by=shop", "--over=date:month", f"--out={report}", "--overwrite"]
        print(f"The table has {table.stat().st_size / 1e6:.0f} MB.")
        print("         CPU s  peak, MB  report, MB  opening, CPU s  search, CPU s")
        for name, source in (("release", unpack_release(Path(scratch))), ("now", CHECKOUT)):
            seconds, peak = usage(source, COMMAND, ["summarize", table, *options])
            opening, search = browser_seconds(browser.new_page(offline=True), report)
            size = report.stat().st_size / 1e6
            print(f"{name:8}{seconds:6.1f}{peak:10.0f}{size:12.1f}{opening:16.2f}{search:15.2f}")


if __name__ == "__main__":
    main()
