"""`absc inspect`: a file's examples as training would read them."""

import logging
from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

from absc.corpora.reading import SentimentFile, read_labelled
from absc.output.escaping import json_line
from trees.errors import InputError

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path)
    parser.add_argument("--labels", metavar="MAPPING", help="as in 0=negative,1=neutral,2=positive")
    parser.add_argument(
        "--skip-invalid", action="store_true", help="skip and count unusable examples"
    )


def run(options: Namespace) -> None:
    file = SentimentFile(options.file, options.skip_invalid)
    (examples,) = read_labelled([file], _mapping(options.labels) if options.labels else None)
    for example in examples:
        print(json_line({"words": example.words, "aspect": example.aspect, "label": example.label}))
    labels = Counter(example.label or "no label" for example in examples)
    log.info(
        "%s, read as %s (%s): %d examples in %d sentences of at most %d words; %s",
        file.path.name,
        file.format,
        file.text.encoding,
        len(examples),
        len({example.sentence for example in examples}),
        max((len(example.words) for example in examples), default=0),
        ", ".join(f"{count} {label}" for label, count in sorted(labels.items())),
    )
    file.tally.warn()


def _mapping(text: str) -> dict[object, object]:
    pairs = [entry.partition("=") for entry in text.split(",")]
    if not all(written and name for written, _, name in pairs):
        raise InputError(f"--labels takes pairs such as 0=negative,1=positive; got {text!r}.")
    return {written: None if name == "null" else name for written, _, name in pairs}
