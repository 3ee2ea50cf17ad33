"""`absc show`."""

import logging
from argparse import Namespace

from absc.corpora.words import split_words
from absc.drawing import draw_impact, require_picture
from absc.settings import shareable
from absc.sources import build_impact
from trees.providers.induced import InducedTrees

log = logging.getLogger(__name__)


def run(options: Namespace) -> None:
    require_picture(options.out)
    settings = ("model", "method", "metric", "layer", "device")
    impact = build_impact({name: getattr(options, name) for name in settings})
    provider = InducedTrees(impact, options.decoder, options.root)
    words = split_words(options.text)
    (matrix,) = impact.matrices([words])
    method = "exact" if options.method == "exact" else "fast estimate"
    title = f"{shareable(options.model)}, layer {impact.reading.layer}, {options.metric}, {method}"
    draw_impact(options.out, words, matrix, provider.decode(matrix), title)
    log.info("Wrote %s", options.out)
