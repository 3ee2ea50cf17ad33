"""Our own corpus, whose labels ship as places in public files. `data/statements` describes it."""

import csv
import json
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from absc import paths
from absc.corpora import downloads
from absc.data.reading import SentimentFile
from absc.document import Document, Opinion
from trees.errors import require_choice
from trees.io.storage import atomic_path, file_sha256
from trees.tree import Span

FOLDER = "statements"
WRITTEN = "written", "written_more"
SETS = "train", "validation", "test", "familiar", "second_labelling", "aspect_terms", *WRITTEN
_FIELDS = "file", "chosen", "round", "language"


def is_set(name: str) -> bool:
    """Whether a public file of that name would be one of this corpus."""
    return name.startswith(f"{FOLDER}/")


def fetch(name: str) -> Path:
    """The file of a set, such as `statements/train`, with its texts. They are downloaded."""
    require_choice("A set of statements", name, [f"{FOLDER}/{each}" for each in SETS])
    places = paths.BUNDLED / f"{name}.jsonl"
    target = paths.cache_dir() / FOLDER / file_sha256(places)[:16] / places.name
    if not target.is_file():
        write_documents(target, documents(places))
    return target


def documents(places: Path) -> Iterator[Document]:
    """The sentences that a file of places names, or holds if they were written for it."""
    reviews, sentences = cache(review_rows), cache(_corpus_texts)
    for line in places.read_text(encoding="utf-8").splitlines():
        place = json.loads(line)
        if "text" not in place:
            file, row, column = place["file"], place["row"] - 1, place.get("column")
            cell = reviews(file)[row][column] if column else sentences(file)[row]
            place["text"] = cell[slice(*place["sentence"])]
        fields = {key: place[key] for key in _FIELDS if key in place}
        yield Document(place["text"], tuple(_opinion(*each) for each in place["opinions"]), fields)


def _opinion(label: str, aspect: Span | None, words: Span | None, theme: str = "") -> Opinion:
    start, end = aspect or (None, None)
    spans = ((words[0], words[1]),) if words else ()
    return Opinion(start, end, label, opinion_spans=spans, theme=theme or None)


def _corpus_texts(name: str) -> list[str]:
    return [each.text for each in SentimentFile(downloads.fetch(name), True).documents()]


def review_rows(name: str) -> list[dict[str, str]]:
    """The records of a public file of reviews. Places count on this plain reading of it."""
    with downloads.fetch(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t" if name.endswith(".tsv") else ","))


def write_documents(path: Path, labelled: Iterable[Document]) -> None:
    """Write JSON lines that absc reads back as these documents."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_path(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        for document in labelled:
            aspects = [_entry(document.text, opinion) for opinion in document.labelled]
            print(
                json.dumps({**document.fields, "text": document.text, "aspects": aspects}),
                file=file,
            )


def _entry(text: str, opinion: Opinion) -> dict[str, Any]:
    entry = {
        "aspect": None if opinion.start is None else text[slice(*opinion.offsets)],
        "start": opinion.start,
        "end": opinion.end,
        "label": opinion.label,
        "opinion": [text[start:end] for start, end in opinion.opinion_spans],
        "opinion_spans": opinion.opinion_spans,
        "category": opinion.category,
    }
    return {key: value for key, value in entry.items() if value or key in ("aspect", "start")}
