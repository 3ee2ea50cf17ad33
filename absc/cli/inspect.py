"""`absc inspect`: a file's examples, or its raw reviews, as a model would read them."""

import logging
from argparse import ArgumentParser, Namespace
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from absc.cli.options import add_file_options, file_options, mapping
from absc.data.formats.predictions import NUMBER
from absc.data.labels import LabelMap
from absc.data.numbering import numbered
from absc.data.read_log import DISPUTED
from absc.data.reading import SentimentFile, read_documents
from absc.data.wording import readings
from absc.document import Document, Dropped, Opinion, examples_of
from absc.output.escaping import json_line
from absc.scheme import Scheme
from trees.errors import InputError
from trees.text.cleaning import clean
from trees.text.sentences import sentence_spans

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path)
    parser.add_argument("--labels", metavar="MAPPING", help="as in 0=negative,1=neutral,2=positive")
    add_file_options(parser)


def run(options: Namespace) -> None:
    labels = mapping("--labels", options.labels)
    file = SentimentFile(options.file, **file_options(options))
    counts = _print_examples(file, labels) if file.names_aspects else _print_texts(file)
    log.info("%s, read as %s: %s", file.path.name, file.format, counts)
    file.read_log.warn()


def _print_texts(file: SentimentFile) -> str:
    reviews, total = set(), 0
    for document in numbered(file.documents()):
        if not document.skipped:
            text, read = document.text, readings(document.text)[0]
            sentences = [clean(read[start:end]) for start, end in sentence_spans(read)]
            place = {NUMBER: document.number, "column": document.column, "line": document.line}
            print(json_line({**place, "text": text, "sentences": sentences}))
            reviews.add(document.number)
            total += len(sentences)
    if not reviews:
        file.read_log.warn()
        raise InputError(f"No row of {file.path} has a text.")
    return f"{len(reviews)} raw reviews in {total} sentences"


def _print_examples(file: SentimentFile, names: LabelMap | None) -> str:
    (documents,) = read_documents([file], names)
    scheme = Scheme.of(documents)
    for document in documents:
        for record in _records(document, scheme):
            print(json_line(record))
    examples = examples_of(documents)
    labels = Counter(example.label or "no label" for example in examples)
    sentences = {example.sentence for example in examples}
    longest = max((len(example.words) for example in examples), default=0)
    parts = [
        f"{len(examples)} examples in {len(sentences)} sentences of at most {longest} words",
        ", ".join(f"{count} {label}" for label, count in sorted(labels.items())),
    ]
    if scheme.layers:
        opinions = [opinion for document in documents for opinion in document.labelled]
        parts.append(
            f"{len(opinions)} opinions, {sum(bool(o.opinion_spans) for o in opinions)} with "
            f"opinion words and {sum(o.start is None for o in opinions)} with an implicit aspect, "
            f"in {len(scheme.categories)} categories"
        )
    return "; ".join(parts)


def _records(document: Document, scheme: Scheme) -> Iterator[dict[str, object]]:
    """One for each example, with its opinions if the file has layers.

    With opinion words, an implicit aspect or one with several labels has a record too.
    """
    by_aspect: dict[tuple[int | None, int | None], list[dict[str, object]]] = defaultdict(list)
    for opinion in document.labelled if scheme.layers else ():
        by_aspect[opinion.start, opinion.end].append(_layers(document.text, opinion))
    if scheme.opinions:
        document = document.map_opinions(_undisputed)
    for example in document.examples():
        record = {"words": example.words, "aspect": example.aspect, "label": example.label}
        yield record | ({"opinions": by_aspect[example.opinion.offsets]} if scheme.layers else {})
    if scheme.opinions and (implicit := by_aspect[None, None]):
        words = [document.text[start:end] for start, end in document.word_spans()]
        yield {"words": words, "aspect": None, "label": None, "opinions": implicit}


def _undisputed(opinion: Opinion) -> Opinion:
    is_disputed = isinstance(opinion, Dropped) and opinion.reason == DISPUTED
    return Opinion(opinion.start, opinion.end) if is_disputed else opinion


def _layers(text: str, opinion: Opinion) -> dict[str, object]:
    words = "; ".join(text[start:end] for start, end in opinion.opinion_spans)
    return {"opinion": words or None, "label": opinion.label, "category": opinion.category}
