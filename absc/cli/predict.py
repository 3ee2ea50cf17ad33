"""`absc predict`."""

import logging
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

import absc
from absc.cli.file_options import add_file_options, open_file
from absc.corpora.document import Document
from absc.corpora.reading import SentimentFile
from absc.output.tables import SUFFIXES, require_table, write_json_lines, write_table
from absc.prediction.rows import Results, RowLayout
from absc.prediction.summary import Summary
from trees.errors import InputError

if TYPE_CHECKING:
    from absc.prediction.predictor import Prediction, Predictor

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("run", help="a training run's folder, or its name on the Hugging Face hub")
    file = add("file", type=Path, metavar="[file]", help="examples in any format, or raw reviews")
    file.required = False  # With nargs="?", no option could stand between the run and the file.
    add("--text", help="one text, in place of a file")
    add("--aspect", help="the aspect's words in that text; without it, the run finds the aspects")
    add("--start", type=int, help="the aspect's first character, from 0")
    add("--ordinal", type=int, help="which occurrence of the aspect, from 0")
    add("--draw", type=Path, metavar="PICTURE", help="draw its tree and weights")
    add("--out", type=Path, metavar="TABLE", help=f"write {', '.join(SUFFIXES)}, and print nothing")
    add("--summary", type=Path, metavar="TABLE", help="write each aspect's mentions and sentiments")
    add("--chart", type=Path, metavar="PICTURE", help="draw that summary")
    add_file_options(parser)
    add("--trees", type=Path, metavar="CONLLU", help="trees for the new text")
    add("--trust-provider", action="store_true", help="import an outside provider or model")
    add("--device", default="auto")


def run(options: Namespace) -> None:
    _check_input(options)
    _check_outputs(options)
    file = open_file(options) if options.file else None
    layout = RowLayout(file, extract=not file.names_aspects if file else options.aspect is None)
    model = absc.load(
        options.run,
        device=options.device,
        trees=options.trees,
        trust_provider=options.trust_provider,
    )
    results = _of_file(model, file, layout.documents) if file else _of_text(model, options)
    summary = Summary(model.labels)
    if options.summary or options.chart:
        results = summary.counting(results)

    is_json = options.out is None or options.out.suffix.lower() == ".jsonl"
    columns, rows = layout.rows(results, model.labels, is_json)
    if options.out:
        write_table(options.out, columns, rows)
    else:
        write_json_lines(sys.stdout, columns, rows)
    if options.summary:
        summary.write(options.summary)
    if options.chart:
        summary.draw(options.chart)
    if written := [str(path) for path in _outputs(options).values()]:
        log.info("Wrote %s", ", ".join(written))


def _of_file(model: "Predictor", file: SentimentFile, total: int) -> Results:
    results = model.predict_rows(file)
    aspects = without = 0
    for document, predictions in tqdm(
        results, "Predicting", total, unit=" texts", delay=1, smoothing=0
    ):
        aspects, without = aspects + len(predictions), without + (not predictions)
        yield document, predictions
    file.tally.warn()
    if not file.names_aspects:
        log.info("Texts: %d. Aspects found: %d. Texts with none: %d.", total, aspects, without)


def _of_text(model: "Predictor", options: Namespace) -> Results:
    text, aspect = options.text, options.aspect
    if aspect is None:
        predictions = model.extract(text)
        if not predictions:
            log.info("The run finds no aspect in this text.")
    else:
        predictions = [model.predict(text, aspect, start=options.start, ordinal=options.ordinal)]
        if options.draw:
            _draw(predictions[0], options)
    return [(Document(text), predictions)]


def _check_input(options: Namespace) -> None:
    for_aspect = any(value is not None for value in (options.start, options.ordinal, options.draw))
    if options.file and (for_aspect or options.text is not None or options.aspect is not None):
        raise InputError("--text, --aspect, --start, --ordinal and --draw do not go with a file.")
    if not options.file and options.text is None:
        raise InputError("Give a run, and then a file or --text.")
    if for_aspect and options.aspect is None:
        raise InputError("--start, --ordinal and --draw are about one aspect: give --aspect.")


def _check_outputs(options: Namespace) -> None:
    for table in filter(None, (options.out, options.summary)):
        require_table(table)
    for picture in filter(None, (options.draw, options.chart)):
        from absc.output.drawing import require_picture

        require_picture(picture)
    taken = {options.file.expanduser().resolve(): "the input"} if options.file else {}
    for option, path in _outputs(options).items():
        if path.is_dir():
            raise InputError(f"{option} needs the name of a file, and {path} is a folder.")
        if (owner := taken.setdefault(path.resolve(), option)) != option:
            raise InputError(f"{option} would overwrite {owner}, {path}.")


def _outputs(options: Namespace) -> dict[str, Path]:
    paths = {f"--{name}": getattr(options, name) for name in ("out", "summary", "chart", "draw")}
    return {option: path for option, path in paths.items() if path}


def _draw(prediction: "Prediction", options: Namespace) -> None:
    from absc.output.drawing import draw_weights

    if prediction.tree is None or prediction.weights is None:
        raise InputError("This run's model uses no tree, so there is none to draw.")
    title = (
        f"{prediction.aspect}: {prediction.label} ({max(prediction.probabilities.values()):.0%})"
    )
    words, tree, weights = prediction.words, prediction.tree, prediction.weights
    draw_weights(options.draw, words, tree, weights, prediction.span, title)
