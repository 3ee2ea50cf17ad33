"""Does the report lead with the main complaints? This draws what a reader lists and judges.

python -m benchmarks.main_complaints FOLDER [--reading]

For each file, FOLDER gets 1,000 of its reviews, and 150 of those to read. Without `--reading`, it
also gets their report, and a list of its first ten complaints and of its ten largest themes, with
ten random opinions of each.
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import absc
from absc.corpora.statements import review_rows
from absc.output.tables import write_table

REPORTED, READ, LEADING, JUDGED = 1000, 150, 10, 10


class Export(NamedTuple):
    """A public file of reviews.

    Attributes:
        text, rating: its columns.
        is_content: whether a rating is so high that its review is not worth reading for complaints.
        has_effects: the report gets that rating. The patients' grades were given by other people.
    """

    name: str
    text: str
    rating: str
    is_content: Callable[[str], bool] = "5".__eq__
    has_effects: bool = True


EXPORTS = (
    Export("bank_apps_en.csv", "review_text", "rating"),
    Export("clothes_en.csv", "Review Text", "Rating"),
    Export("electronics_alexa_en.tsv", "verified_reviews", "rating"),
    Export("patient_survey_en.csv", "feedback", "criticality", lambda r: r[:1] != "-", False),
    Export("restaurant_reviews.csv", "Review Text", "Review"),
    Export("games_es.csv", "review", "voted_up", "1".__eq__),
)


def draw(export: Export, folder: Path) -> Path:
    """Write the reviews to report on, which it returns, and those to read."""
    generator, stem = random.Random(0), folder / Path(export.name).stem
    rows = [row for row in review_rows(f"reviews/{export.name}") if row[export.text].strip()]
    rows = generator.sample(rows, min(REPORTED, len(rows)))
    columns = {"review": export.text} | ({"rating": export.rating} if export.has_effects else {})
    kept = ({ours: row[theirs] for ours, theirs in columns.items()} for row in rows)
    write_table(stem.with_suffix(".csv"), list(columns), kept)
    read = [row[export.text] for row in rows if not export.is_content(row[export.rating])][:READ]
    lines = (" ".join(text.split()) for text in read)
    stem.with_suffix(".read.txt").write_text("\n".join(lines), encoding="utf-8")
    return stem.with_suffix(".csv")


def first_ten(analysis: absc.Analysis) -> Iterator[str]:
    """Lines with each theme that is judged, and some of its opinions in their sentences."""
    summary, generator, by_theme = analysis.summary, random.Random(0), defaultdict(list)
    for row in analysis.opinions:
        by_theme[row["theme"]].append(row)
    leading = [summary.themes[number] for number in summary.leading("negative")]
    largest = [theme for theme in summary.themes if theme.is_specific]
    for title, themes in (("FIRST COMPLAINTS", leading), ("LARGEST THEMES", largest)):
        yield title
        for place, theme in enumerate(themes[:LEADING], 1):
            rows = by_theme[theme.name]
            yield f"{place}. {theme.name} ({len(rows)} opinions, {rows[0]['label']})"
            for row in generator.sample(rows, min(JUDGED, len(rows))):
                sentence = " ".join(str(row["context"]).split())
                yield f"    [{row['aspect'] or ''} / {row['opinion']}] {sentence}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--reading", action="store_true")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    for export in EXPORTS:
        file = draw(export, options.folder)
        if not options.reading:
            table, page = file.with_suffix(".opinions.csv"), file.with_suffix(".html")
            analysis = absc.analyze(file, text="review", out=table, report=page, overwrite=True)
            file.with_suffix(".ten.txt").write_text("\n".join(first_ten(analysis)), "utf-8")


if __name__ == "__main__":
    main()
