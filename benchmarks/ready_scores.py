"""The ready model's scores, as its card gives them.

    python -m benchmarks.ready_scores [PART...] [--model FOLDER]

The parts are `statements`, `requests`, `stars`, `languages` and `english`. A recipe is chosen on
three others: `validation`, `validation_stars` and `validation_aspects`.
"""

import argparse
import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from statistics import fmean

import numpy as np

import absc
from absc import paths
from absc.corpora import downloads, statements
from absc.data.reading import SentimentFile, read_documents
from absc.document import Document, Opinion
from absc.exporting.calibration import calibration_error, labels_at
from absc.output.tables import markdown_table

Table = Iterator[Sequence[object]]
_LABELS = "negative", "positive", "request"
_NATIVE = {code: f"semeval16/{code}/test.xml" for code in ("en", "es", "fr", "nl", "ru", "tr")} | {
    "ja": "dimabsa/jpn/jpn_hotel_test_task3_polarity.jsonl",
    "zh": "dimabsa/zho/zho_restaurant_test_task3_polarity.jsonl",
}
_TRANSLATED = "en", "de", "pt", "sv", "ar", "ko"
_MOST = 600  # Sentences of a language, evenly spread.


def f1(found: Iterable[bool], marked: Iterable[bool]) -> str:
    """Over sentences, in percent."""
    pairs = list(zip(found, marked, strict=True))
    return f"{200 * sum(map(all, pairs)) / max(sum(map(sum, pairs)), 1):.1f}"


def has(label: str, groups: Iterable[Iterable[Opinion]]) -> list[bool]:
    return [any(opinion.label == label for opinion in group) for group in groups]


def extract(model: Path | None, texts: Iterable[str]) -> list[list[Opinion]]:
    return absc.load(model, any_language=True).extract_many(texts)


def by_sentence(name: str, pairs: Sequence[tuple[Document, list[Opinion]]]) -> list[object]:
    """A row with each label's F1, and the calibration error of the opinions that were found."""
    marked, found = [document.opinions for document, _ in pairs], [group for _, group in pairs]
    judged = [
        (opinion.confidence or 0, opinion.label in labels_at(opinion, document.opinions))
        for document, group in pairs
        for opinion in group
    ]
    error = calibration_error(*np.array(judged).T)
    return [name, len(pairs), *(f1(has(y, found), has(y, marked)) for y in _LABELS), f"{error:.3f}"]


def on_sets(model: Path | None, *names: str) -> Table:
    yield "Statements", "Sentences", "Complaint", "Praise", "Request", "Calibration error"
    for name in names:
        documents = list(statements.documents(paths.BUNDLED / f"statements/{name}.jsonl"))
        pairs = list(zip(documents, extract(model, (d.text for d in documents)), strict=True))
        yield by_sentence(name, pairs)
        if name != "familiar":
            for source, group in groupby(pairs, lambda pair: Path(str(pair[0].fields["file"]))):
                title = str(source.with_suffix("")).removeprefix("reviews/")
                yield by_sentence(f"{name}: {title}", list(group))
            foreign = [pair for pair in pairs if "_en." not in str(pair[0].fields["file"])]
            yield by_sentence(f"{name}: not English", foreign)


def requests(model: Path | None) -> Table:
    with downloads.fetch("suggestions/test.csv").open(encoding="utf-8", newline="") as file:
        _, texts, labels = zip(*csv.reader(file), strict=True)
    yield "Forum", "Sentences", "Request"
    found = has("request", extract(model, texts))
    yield "SemEval-2019", len(texts), f1(found, (label == "1" for label in labels))


def stars(model: Path | None, name: str, text: str, rating: str) -> Table:
    yield f"Stars in {name}", "Reviews", "With a complaint"
    for count in "15":
        rows = statements.review_rows(f"reviews/{name}.csv")
        texts = [row[text] for row in rows if row[rating] == count and row[text].strip()][:_MOST]
        yield count, len(texts), f"{fmean(has('negative', extract(model, texts))):.1%}"


def languages(model: Path | None) -> Table:
    """These corpora mostly mark judgements, so a complaint that is only reported is false."""
    yield "Language", "Text", "Sentences", "Complaint", "Praise"
    files = [(code, "native", [name]) for code, name in _NATIVE.items()]
    for code in _TRANSLATED:
        names = [f"m-absa/{domain}/{code}/dev.txt" for domain in ("coursera", "food", "laptop")]
        files.append((code, "original" if code == "en" else "translated", names))
    for code, kind, names in files:
        read = read_documents([SentimentFile(downloads.fetch(n), True) for n in names], None)
        documents = [d for group in read for d in group if d.sentence and not d.skipped]
        documents = documents[:: 1 + len(documents) // _MOST]
        found, marked = extract(model, (d.text for d in documents)), [d.opinions for d in documents]
        yield code, kind, len(found), *(f1(has(y, found), has(y, marked)) for y in _LABELS[:2])


def english(model: Path | None) -> Table:
    scores = "accuracy", "pair_f1", "triplet_precision", "triplet_recall"
    yield "Test set", "Accuracy", "Aspect-and-label F1", "Triplet precision", "Triplet recall"
    for corpus in ("restaurant_xml", "laptop_xml", "dmaste_pet"):
        evaluation = absc.evaluate(model, corpus)
        assert isinstance(evaluation, absc.Evaluation)
        figures = map(evaluation.scores.get, scores)
        yield corpus, *("" if figure is None else f"{100 * figure:.1f}" for figure in figures)


def on_training_sets(model: Path | None) -> Table:
    """SemEval-2014's training sets are never learnt, so they can stand in for its test sets."""
    yield "Given aspects", "Aspects", "Accuracy"
    for name in ("Restaurants", "Laptop"):
        file = SentimentFile(downloads.fetch(f"semeval14/{name}_Train.xml"))
        documents = read_documents([file], None)[0][1::4]
        right = [
            found.label == given.label
            for document, opinions in absc.load(model).predict_documents(documents)
            for given, found in zip(document.given, opinions, strict=True)
            if given.label
        ]
        yield name, len(right), f"{100 * fmean(right):.1f}"


PARTS: dict[str, Callable[[Path | None], Table]] = {
    "statements": lambda model: on_sets(model, "familiar", "test"),
    "requests": requests,
    "stars": lambda model: stars(model, "language_app_en", "content", "score"),
    "languages": languages,
    "english": english,
}
VALIDATION: dict[str, Callable[[Path | None], Table]] = {
    "validation": lambda model: on_sets(model, "validation"),
    "validation_stars": lambda model: stars(model, "food_delivery_en", "review_text", "rating"),
    "validation_aspects": on_training_sets,
}


def markdown(table: Table) -> str:
    return "\n".join(markdown_table([list(map(str, row)) for row in table]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--model", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    for name in options.parts or PARTS:
        print(markdown((PARTS | VALIDATION)[name](options.model)), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
