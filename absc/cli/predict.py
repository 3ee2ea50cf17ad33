"""`absc predict`."""

import logging
import signal
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

import absc
from absc.analysis.outputs import Outputs
from absc.analysis.predicting import Predictions
from absc.analysis.result import Analysis
from absc.analysis.summary import Summarizer
from absc.cli.options import (
    add_file_options,
    add_model_options,
    add_overwrite_option,
    add_summary_options,
    file_options,
    model_options,
    summary_options,
)
from absc.data.read_log import ReadLog
from absc.data.wording import readings
from absc.document import Document, Opinion
from absc.inference.predictor import Predictor
from absc.inference.rows import RowLayout
from absc.output.overwriting import record_output, require_writable
from absc.output.tables import SUFFIXES
from trees.errors import InputError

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
    add("--any-language", action="store_true", help="also label languages the run never saw")
    add_summary_options(parser)
    add_file_options(parser)
    add_model_options(parser)
    add_overwrite_option(parser)


def run(options: Namespace) -> None:
    _settle_run(options)
    _check_input(options)
    out = options.out or (None if _has_summary(options) else sys.stdout)
    if not options.file:
        _predict_text(options, Outputs.of(out, None, None, bool(options.topics), options.overwrite))
        return
    try:
        absc.analyze(
            options.file,
            model=options.run,
            labelled=False,
            out=out,
            explain=options.explain,
            any_language=options.any_language,
            **file_options(options),
            **model_options(options),
            **summary_options(options),
        )
    except KeyboardInterrupt:
        if out is not sys.stdout:
            raise
        log.error("Interrupted. With --out, an interrupted prediction can be continued.")
        raise SystemExit(128 + signal.SIGINT) from None


def _predict_text(options: Namespace, outputs: Outputs) -> None:
    inputs = list(map(Path, filter(None, [options.run, options.trees, options.topics])))
    outputs.check(inputs)
    if picture := options.draw and options.draw.expanduser():
        from absc.drawing import require_picture

        require_picture(picture)
        require_writable(picture, inputs=inputs, overwrite=options.overwrite)
    summarizer = Summarizer(options.topics)
    model = absc.load(options.run, any_language=options.any_language, **model_options(options))
    document, opinions = _opinions(model, options)
    if picture:
        _draw(picture, opinions[0])
    layout = RowLayout(None, options.aspect is None, options.explain)
    source = Predictions([(document, opinions)], layout, model, ReadLog(Path("--text")))
    Analysis([source], summarizer, inputs).write(outputs)


def _opinions(model: Predictor, options: Namespace) -> tuple[Document, list[Opinion]]:
    text, aspect = options.text, options.aspect
    if all(reasons := model.reasons_to_skip(readings(text))):
        advice = f"This text is in {reasons[0]}. To label it anyway, use --any-language."
        if options.draw:
            raise InputError(advice)
        log.warning("%s", advice)
        return Document(text, skipped=reasons[0]), []
    if aspect is not None:
        place = {"start": options.start, "ordinal": options.ordinal}
        return Document(text), [model.predict(text, aspect, **place, explain=options.explain)]
    if not (opinions := model.extract(text, explain=options.explain)):
        log.info("The run finds no aspect in this text.")
    return Document(text), opinions


def _settle_run(options: Namespace) -> None:
    """One name alone is the file, for the ready model, unless it can only be a run."""
    if options.run is None or options.file:
        return
    path = Path(options.run).expanduser()
    if path.is_file() or (options.text is None and not path.is_dir()):
        options.run, options.file = None, path


def _has_summary(options: Namespace) -> bool:
    return bool(options.report or options.counts or options.save_themes)


def _check_input(options: Namespace) -> None:
    for_aspect = any(value is not None for value in (options.start, options.ordinal, options.draw))
    if options.file and (for_aspect or options.text is not None or options.aspect is not None):
        raise InputError("--text, --aspect, --start, --ordinal and --draw do not go with a file.")
    if not options.file and options.text is None:
        raise InputError("Give a file or --text, after the run if you name one.")
    if not options.file and _has_summary(options):
        raise InputError("--report, --counts and --save-themes sum up a file, and not one --text.")
    if (options.by or options.over is not None or options.rating) and not _has_summary(options):
        raise InputError("--by, --over and --rating shape a summary: give --report or --counts.")
    if for_aspect and options.aspect is None:
        raise InputError("--start, --ordinal and --draw are about one aspect: give --aspect.")


def _draw(picture: Path, opinion: Opinion) -> None:
    from absc.drawing import draw_weights

    if opinion.tree is None or opinion.weights is None or opinion.span is None:
        raise InputError("This run's model uses no tree, so there is none to draw.")
    title = f"{opinion.aspect}: {opinion.label} ({max(opinion.probabilities.values()):.0%})"
    draw_weights(picture, opinion.words, opinion.tree, opinion.weights, opinion.span, title)
    record_output(picture)
    log.info("Wrote %s", picture)
