"""`absc show`."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

from absc.config.impact import build_impact
from absc.config.settings import shareable
from absc.corpora.words import split_words
from absc.output.drawing import draw_impact, require_picture
from trees.impact.methods import METHODS
from trees.impact.metrics import METRICS
from trees.providers.induced import InducedTrees

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text")
    parser.add_argument("--out", type=Path, default=Path("map.png"), help=".png, .svg or .pdf")
    parser.add_argument(
        "--model", default="google-bert/bert-base-uncased", help="name, folder or run"
    )
    parser.add_argument("--method", choices=list(METHODS), default="exact")
    parser.add_argument("--metric", choices=list(METRICS), default="dist")
    parser.add_argument("--layer", type=int, default=-1)
    parser.add_argument("--decoder", choices=["eisner", "cle"], default="eisner")
    parser.add_argument("--root", default="most_affected", help="or most_influential, or free")
    parser.add_argument("--device", default="auto")


def run(options: Namespace) -> None:
    require_picture(options.out)
    settings = ("model", "method", "metric", "layer", "device")
    impact = build_impact({name: getattr(options, name) for name in settings})
    provider = InducedTrees(impact, options.decoder, options.root)
    words = split_words(options.text)
    (matrix,) = impact.matrices([words])
    method = METHODS[options.method].title
    title = f"{shareable(options.model)}, layer {impact.reading.layer}, {options.metric}, {method}"
    draw_impact(options.out, words, matrix, provider.decode(matrix), title)
    log.info("Wrote %s", options.out)
