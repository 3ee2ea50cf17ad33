"""`absc inspect`: a file's examples, or its raw reviews, as a model would read them."""

import logging
from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

from absc.cli.options import add_file_options, file_options, mapping
from absc.data.labels import LabelMap
from absc.data.reading import SentimentFile, read_documents
from absc.document import examples_of
from absc.output.escaping import json_line
from trees.cleaning import clean
from trees.errors import InputError
from trees.sentences import sentence_spans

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
    texts = total = 0
    for document in file.documents():
        if not document.skipped:
            text = document.text
            sentences = [clean(text[start:end]) for start, end in sentence_spans(text)]
            print(json_line({"line": document.line, "text": text, "sentences": sentences}))
            texts, total = texts + 1, total + len(sentences)
    if not texts:
        file.read_log.warn()
        raise InputError(f"{file.path} has no text.")
    return f"{texts} raw reviews in {total} sentences"


def _print_examples(file: SentimentFile, names: LabelMap | None) -> str:
    (documents,) = read_documents([file], names)
    labels: Counter[str] = Counter()
    sentences, longest = set(), 0
    for example in examples_of(documents):
        print(json_line({"words": example.words, "aspect": example.aspect, "label": example.label}))
        labels[example.label or "no label"] += 1
        sentences.add(example.sentence)
        longest = max(longest, len(example.words))
    return (
        f"{labels.total()} examples in {len(sentences)} sentences of at most {longest} words; "
        + ", ".join(f"{count} {label}" for label, count in sorted(labels.items()))
    )
