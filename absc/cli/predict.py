"""`absc predict`."""

import logging
import signal
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

import absc
from absc.analysis.sentiments import require_sentiments
from absc.cli.options import (
    add_file_options,
    add_model_options,
    add_overwrite_option,
    file_options,
    model_options,
)
from absc.cli.summarize import (
    add_summary_options,
    check_summary_options,
    create_summarizer,
    write_summary,
)
from absc.data.read_log import ReadLog
from absc.data.reading import SentimentFile
from absc.data.wording import readings
from absc.document import Document, Opinion
from absc.inference.progress import Progress, keeping_progress, progress_folder
from absc.inference.rows import Results, RowLayout, as_predicted
from absc.inference.summary import Summary
from absc.output.overwriting import record_output, require_writable
from absc.output.spool import Spool
from absc.output.tables import SUFFIXES, require_table, write_json_lines, write_table
from trees.errors import InputError
from trees.io.storage import digest, file_sha256

if TYPE_CHECKING:
    from absc.analysis.summary import Summarizer
    from absc.inference.predictor import Predictor

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    run = add("run", metavar="[run]", help="a run's folder or hub name; by default the ready model")
    file = add("file", type=Path, metavar="[file]", help="examples in any format, or raw reviews")
    # With nargs="?", no option could stand between the run and the file.
    run.required = file.required = False
    add("--text", help="one text, in place of a file")
    add("--aspect", help="the aspect's words in that text; without it, the run finds the aspects")
    add("--start", type=int, help="the aspect's first character, from 0")
    add("--ordinal", type=int, help="which occurrence of the aspect, from 0")
    add("--explain", action="store_true", help="add each word's effect on the label, as evidence")
    add("--draw", type=Path, metavar="PICTURE", help="draw its tree and weights")
    add("--out", type=Path, metavar="TABLE", help=f"write {', '.join(SUFFIXES)}, and print nothing")
    add("--summary", type=Path, metavar="TABLE", help="write each aspect's mentions and sentiments")
    add("--chart", type=Path, metavar="PICTURE", help="draw that summary")
    add("--any-language", action="store_true", help="also label languages the run never saw")
    add_summary_options(parser)
    add_file_options(parser)
    add_model_options(parser)
    add_overwrite_option(parser)


def run(options: Namespace) -> None:
    _settle_run(options)
    _check_input(options)
    _check_outputs(options)
    outputs = _outputs(options)
    folder = progress_folder(next(iter(outputs.values()))) if outputs and options.file else None
    file = SentimentFile(options.file, **file_options(options)) if options.file else None
    is_summed_up = options.report or options.counts or options.topics
    summarizer = create_summarizer(options) if is_summed_up else None
    layout = RowLayout(
        file,
        extract=not file.names_aspects if file else options.aspect is None,
        explain=options.explain,
        checking=summarizer.checking if summarizer else None,
    )
    model = absc.load(options.run, any_language=options.any_language, **model_options(options))
    if summarizer:
        require_sentiments(model.labels)
    write = partial(_write, layout, model, summarizer, file, outputs)
    if file and folder:
        with keeping_progress(folder, _identity(model, file, options)) as progress:
            results = Spool(_of_file(model, file, layout, progress))
            _check_outputs(options)  # Hours may have passed.
            write(results)
    elif file:
        try:
            write(_of_file(model, file, layout))
        except KeyboardInterrupt:
            log.error("Interrupted. With --out, an interrupted prediction can be continued.")
            raise SystemExit(128 + signal.SIGINT) from None
    else:
        write(_of_text(model, options))
    record_output(*outputs.values())
    if outputs:
        log.info("Wrote %s", ", ".join(map(str, outputs.values())))


@dataclass
class _Predicted:
    """Predictions, as a source for a summary."""

    read_log: ReadLog
    results: Results
    predicted: list[str] = field(default_factory=list)
    total: int = 0

    def documents(self) -> Iterator[Document]:
        return starmap(as_predicted, self.results)


def _write(
    layout: RowLayout,
    model: "Predictor",
    summarizer: "Summarizer | None",
    file: SentimentFile | None,
    paths: dict[str, Path],
    results: Results,
) -> None:
    labels = model.labels
    summary = Summary(labels)
    if "summary" in paths or "chart" in paths:
        results = summary.counting(results)
    suffix = paths["out"].suffix.lower() if "out" in paths else ".jsonl"
    if summarizer:
        # An opinion's topic depends on all the others, so none is written until the last is there.
        source = _Predicted(file.read_log if file else ReadLog(Path("--text")), Spool(results))
        topics = summarizer.summary([source])
        write_summary(topics, paths)
        results = (
            (document, list(topics.with_topics(as_predicted(document, opinions)).opinions))
            for document, opinions in source.results
        )
    columns, rows = layout.rows(results, labels, suffix, model.layers, bool(summarizer))
    if "out" in paths:
        write_table(paths["out"], columns, rows)
    elif not paths.keys() & {"report", "counts"}:
        write_json_lines(sys.stdout, columns, rows)
    if "summary" in paths:
        summary.write(paths["summary"])
    if "chart" in paths:
        from absc.drawing import draw_aspects

        draw_aspects(paths["chart"], summary.ranked(), labels)


def _identity(model: "Predictor", file: SentimentFile, options: Namespace) -> str:
    """A hash of all that the predictions depend on. The run's identity covers --trees."""
    settings = [file_options(options), options.device, options.explain]
    return digest([model.identity(), file_sha256(file.path), file.format, settings])


def _of_file(
    model: "Predictor", file: SentimentFile, layout: RowLayout, progress: Progress | None = None
) -> Results:
    found, with_opinion = 0, set()
    with tqdm(None, "Predicting", layout.reviews, unit=" reviews", delay=1, smoothing=0) as bar:
        for document, predictions in model.predict_rows(file, progress, layout.explain):
            bar.update(max(document.number - bar.n, 0))
            found += len(predictions)
            with_opinion.update([document.number] if predictions else [])
            yield document, predictions
    file.read_log.warn()
    if not file.names_aspects:
        without = layout.reviews - len(with_opinion)
        log.info(
            "Texts: %d. Aspects found: %d. Texts with none: %d.", layout.reviews, found, without
        )


def _of_text(model: "Predictor", options: Namespace) -> Results:
    text, aspect = options.text, options.aspect
    reasons = model.reasons_to_skip(readings(text))
    if reason := all(reasons) and reasons[0]:
        advice = f"This text is in {reason}. To label it anyway, use --any-language."
        if options.draw:
            raise InputError(advice)
        log.warning("%s", advice)
        return [(Document(text, skipped=reason), [])]
    if aspect is None:
        predictions = model.extract(text, explain=options.explain)
        if not predictions:
            log.info("The run finds no aspect in this text.")
    else:
        place = {"start": options.start, "ordinal": options.ordinal}
        predictions = [model.predict(text, aspect, **place, explain=options.explain)]
        if options.draw:
            _draw(predictions[0], options)
    return [(Document(text), predictions)]


def _settle_run(options: Namespace) -> None:
    """One name alone is the file, for the ready model, unless it can only be a run."""
    if options.run is None or options.file:
        return
    path = Path(options.run).expanduser()
    if path.is_file() or (options.text is None and not path.is_dir()):
        options.run, options.file = None, path


def _check_input(options: Namespace) -> None:
    for_aspect = any(value is not None for value in (options.start, options.ordinal, options.draw))
    if options.file and (for_aspect or options.text is not None or options.aspect is not None):
        raise InputError("--text, --aspect, --start, --ordinal and --draw do not go with a file.")
    if not options.file and options.text is None:
        raise InputError("Give a file or --text, after the run if you name one.")
    if not options.file and (options.report or options.counts):
        raise InputError("--report and --counts sum up a file of reviews, and not one --text.")
    if (options.by or options.over is not None) and not (options.report or options.counts):
        raise InputError("--by and --over divide a summary: give --report or --counts.")
    if for_aspect and options.aspect is None:
        raise InputError("--start, --ordinal and --draw are about one aspect: give --aspect.")


def _check_outputs(options: Namespace) -> None:
    for table in filter(None, (options.out, options.summary)):
        require_table(table)
    check_summary_options(options)
    for picture in filter(None, (options.draw, options.chart)):
        from absc.drawing import require_picture

        require_picture(picture)
    inputs = [options.file, options.run, options.trees, options.topics]
    require_writable(*_outputs(options).values(), inputs=inputs, overwrite=options.overwrite)


def _outputs(options: Namespace) -> dict[str, Path]:
    names = ("out", "summary", "chart", "draw", "report", "counts")
    paths = {name: getattr(options, name) for name in names}
    return {name: path.expanduser() for name, path in paths.items() if path}


def _draw(prediction: Opinion, options: Namespace) -> None:
    from absc.drawing import draw_weights

    if prediction.tree is None or prediction.weights is None or prediction.span is None:
        raise InputError("This run's model uses no tree, so there is none to draw.")
    confidence = max(prediction.probabilities.values())
    title = f"{prediction.aspect}: {prediction.label} ({confidence:.0%})"
    words, tree, weights = prediction.words, prediction.tree, prediction.weights
    draw_weights(options.draw.expanduser(), words, tree, weights, prediction.span, title)
