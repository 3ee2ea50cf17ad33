"""Tables of opinions, as `absc predict` would write them."""

from pathlib import Path

from absc.data.reading import SentimentFile
from absc.document import Opinion
from absc.inference.rows import RowLayout
from absc.output.tables import write_table

LABELS = ["negative", "neutral", "positive", "request"]


def opinion(text, aspect, words, label):
    start = text.index(aspect) if aspect else None
    return Opinion(
        start,
        start + len(aspect) if aspect else None,
        label,
        aspect=aspect,
        opinion=words,
        opinion_spans=((text.index(words), text.index(words) + len(words)),),
        probabilities={name: float(name == label) for name in LABELS},
    )


def review(*triplets, text=None, **columns):
    """A review with these opinions, each an aspect or None, its opinion words and its label."""
    if text is None:
        text = " ".join(f"The {aspect or 'lot'} was {words}." for aspect, words, _ in triplets)
    return {"review": text, **columns}, [opinion(text, *triplet) for triplet in triplets]


def predictions(path, reviews):
    """Write the reviews and their opinions to `path`, through the layout of `absc predict`."""
    path = Path(path)
    rows, opinions = zip(*reviews, strict=True)
    write_table(source := path.with_name("reviews.jsonl"), list(rows[0]), rows)
    file = SentimentFile(source, columns={"text": "review"})
    layout, results = RowLayout(file, extract=True), zip(file.documents(), opinions, strict=True)
    write_table(path, *layout.rows(results, LABELS, path.suffix, {"opinions"}))
    return path
