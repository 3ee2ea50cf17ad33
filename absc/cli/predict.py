"""`absc predict`."""

import logging
import shutil
import signal
import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from tqdm import tqdm

import absc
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
from absc.document import Document, Opinion
from absc.inference.progress import Progress, keeping_progress, progress_folder
from absc.inference.rows import Results, RowLayout
from absc.inference.summary import Summary
from absc.output.overwriting import record_output, require_writable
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
    layout = RowLayout(
        file,
        extract=not file.names_aspects if file else options.aspect is None,
        explain=options.explain,
    )
    summarizer = _summarizer(file, options)
    model = absc.load(options.run, any_language=options.any_language, **model_options(options))
    if summarizer:
        summarizer.check_labels(model.labels)
    write = partial(_write, layout, model, summarizer)
    if file and folder:
        with keeping_progress(folder, _identity(model, file, options)) as progress:
            drafts = {name: progress.drafts / (name + p.suffix) for name, p in outputs.items()}
            write(_of_file(model, file, layout, progress), drafts)
            _check_outputs(options)  # Hours may have passed.
            for name, path in outputs.items():
                path.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(drafts[name], path)
                record_output(path)
    elif file:
        try:
            write(_of_file(model, file, layout), outputs)
        except KeyboardInterrupt:
            log.error("Interrupted. With --out, an interrupted prediction can be continued.")
            raise SystemExit(128 + signal.SIGINT) from None
    else:
        write(_of_text(model, options), outputs)
        record_output(*outputs.values())
    if outputs:
        log.info("Wrote %s", ", ".join(map(str, outputs.values())))


def _summarizer(file: SentimentFile | None, options: Namespace) -> "Summarizer | None":
    """What finds the topics, if an option asks for them. It has checked the file's columns."""
    if not (options.report or options.counts or options.topics):
        return None
    summarizer = create_summarizer(file.read_log if file else ReadLog(Path("--text")), options)
    summarizer.check_columns(file.documents() if file else ())
    return summarizer


def _write(
    layout: RowLayout,
    model: "Predictor",
    summarizer: "Summarizer | None",
    results: Results,
    paths: dict[str, Path],
) -> None:
    labels = model.labels
    summary = Summary(labels)
    if "summary" in paths or "chart" in paths:
        results = summary.counting(results)
    suffix = paths["out"].suffix.lower() if "out" in paths else ".jsonl"
    columns, rows = layout.rows(results, labels, suffix, model.layers)
    if summarizer:
        # A row's topic depends on all the other rows, so none is written until the last is there.
        with summarizer.summary(columns, ((cast(int, row["line"]), row) for row in rows)) as topics:
            write_summary(topics, paths)
            if not paths.keys() & {"out", "report", "counts"}:
                write_json_lines(sys.stdout, *topics.rows_with_topics())
    elif "out" in paths:
        write_table(paths["out"], columns, rows)
    else:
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
    results, total = model.predict_rows(file, progress, layout.explain), layout.documents
    aspects = without = 0
    for document, predictions in tqdm(
        results, "Predicting", total, unit=" texts", delay=1, smoothing=0
    ):
        aspects, without = aspects + len(predictions), without + (not predictions)
        yield document, predictions
    file.read_log.warn()
    if not file.names_aspects:
        log.info("Texts: %d. Aspects found: %d. Texts with none: %d.", total, aspects, without)


def _of_text(model: "Predictor", options: Namespace) -> Results:
    text, aspect = options.text, options.aspect
    if reason := model.reasons_to_skip([text])[0]:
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
