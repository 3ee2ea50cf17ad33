"""`absc predict`."""

import csv
import logging
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from tqdm import tqdm

import absc
from absc.corpora.reading import SentimentFile
from absc.output import escaping
from trees.errors import InputError
from trees.io.storage import atomic_path

if TYPE_CHECKING:
    from absc.prediction.predictor import Prediction

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", type=Path, help="a training run's folder")
    parser.add_argument("file", type=Path, nargs="?", help="examples in any sentiment format")
    parser.add_argument("--text", help="one text, in place of a file")
    parser.add_argument("--aspect", help="the aspect's words in that text")
    parser.add_argument("--start", type=int, help="the aspect's first character, from 0")
    parser.add_argument("--ordinal", type=int, help="which occurrence of the aspect, from 0")
    parser.add_argument("--draw", type=Path, metavar="PICTURE", help="draw its tree and weights")
    parser.add_argument("--out", type=Path, help="write a .csv or .jsonl file in place of printing")
    parser.add_argument(
        "--skip-invalid", action="store_true", help="skip and count unusable examples"
    )
    parser.add_argument("--trees", type=Path, metavar="CONLLU", help="trees for the new text")
    parser.add_argument("--trust-provider", action="store_true", help="import an outside provider")
    parser.add_argument("--device", default="auto")


def run(options: Namespace) -> None:
    _check(options)
    # A first pass finds a bad line before any long work, and gives the progress bar its total.
    total = sum(1 for _ in SentimentFile(options.file, options.skip_invalid)) if options.file else 1
    model = absc.load(
        options.run,
        device=options.device,
        trees=options.trees,
        trust_provider=options.trust_provider,
    )
    predictions: Iterable[Prediction]
    if options.file:
        stream = model.predict_file(options.file, skip_invalid=options.skip_invalid)
        predictions = tqdm(stream, "Predicting", total, unit=" examples", delay=1, smoothing=0)
    else:
        only = model.predict(
            options.text, options.aspect, start=options.start, ordinal=options.ordinal
        )
        predictions = [only]
        if options.draw:
            _draw(only, options)

    if options.out is None:
        _write_json(predictions, sys.stdout)
        return
    is_csv = options.out.suffix.lower() == ".csv"
    encoding = "utf-8-sig" if is_csv else "utf-8"  # Excel needs the mark to recognise UTF-8.
    with (
        atomic_path(options.out) as scratch,
        scratch.open("w", encoding=encoding, newline="") as file,
    ):
        if is_csv:
            _write_csv(predictions, model.labels, file)
        else:
            _write_json(predictions, file)
    log.info("Wrote %d predictions to %s", total, options.out)


def _check(options: Namespace) -> None:
    for_text = (options.text, options.aspect, options.start, options.ordinal, options.draw)
    if options.file and any(value is not None for value in for_text):
        raise InputError("--text, --aspect, --start, --ordinal and --draw do not go with a file.")
    if not options.file and None in (options.text, options.aspect):
        raise InputError("Give a file, or both --text and --aspect.")
    if options.out and options.file and options.out.resolve() == options.file.resolve():
        raise InputError(f"--out would overwrite the input, {options.file}.")


def _draw(prediction: "Prediction", options: Namespace) -> None:
    from absc.output.drawing import draw_weights

    if prediction.tree is None or prediction.weights is None:
        raise InputError("This run's model uses no tree, so there is none to draw.")
    title = (
        f"{prediction.aspect}: {prediction.label} ({max(prediction.probabilities.values()):.0%})"
    )
    words, tree, weights = prediction.words, prediction.tree, prediction.weights
    draw_weights(options.draw, words, tree, weights, prediction.span, title)


def _write_json(predictions: Iterable["Prediction"], file: TextIO) -> None:
    fields = ("aspect", "label", "probabilities", "words", "span", "line")
    for prediction in predictions:
        print(escaping.json_line({name: getattr(prediction, name) for name in fields}), file=file)


def _write_csv(predictions: Iterable["Prediction"], labels: list[str], file: TextIO) -> None:
    writer = csv.writer(file)
    header = ["line", "text", "aspect", "label", *(f"p({label})" for label in labels)]
    writer.writerow(map(escaping.spreadsheet, header))
    for row in predictions:
        cells = [row.line, " ".join(row.words), row.aspect, row.label, *row.probabilities.values()]
        writer.writerow(map(escaping.spreadsheet, cells))
