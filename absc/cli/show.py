"""`absc show`."""

import logging
import re
import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

import absc
from absc.cli.options import add_overwrite_option
from absc.config.compose import from_mapping
from absc.config.encoders import BERT
from absc.config.settings import Settings, shareable
from absc.config.trees import TreeConfig
from absc.data.offsets import Annotation, find_aspect
from absc.document import words_touched
from absc.drawing import Structure, draw_evidence, draw_sentence, require_picture
from absc.output.overwriting import record_output, require_writable
from trees.errors import InputError, excerpt
from trees.impact.methods import METHODS
from trees.impact.metrics import METRICS
from trees.providers.induced import FromImpact
from trees.text.words import split_words, word_spans
from trees.tree import (
    AspectTreeProvider,
    BracketProvider,
    Span,
    TreeProvider,
    checked_parse,
    checked_parse_around,
)

log = logging.getLogger(__name__)
_IMPACT_OPTIONS = ("model", "method", "metric", "layer", "device")


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("text")
    add("--out", type=Path, default=Path("map.png"), help=".png, .svg or .pdf")
    add_overwrite_option(parser)
    add(
        "--trees",
        action="append",
        metavar="SOURCE",
        help="a choice of trees=, and any settings, as in 'distilled trees.path=parser'; "
        "repeat it, or write content,spacy, to draw several",
    )
    add("--aspect", help="the aspect's words, for a source such as opinions, or for --explain")
    add("--ordinal", type=int, help="which occurrence of the aspect, from 0")
    add("--config-dir", type=Path, help="a folder with your own trees/NAME.yaml")
    add("--model", default=BERT, help="name, folder or run")
    add("--method", choices=list(METHODS), default="exact")
    add("--metric", choices=list(METRICS), default="dist")
    add("--layer", type=int, default=-1)
    add("--decoder", choices=["eisner", "cle"], default="eisner")
    add("--root", default="most_affected", help="or most_influential, or free")
    add("--device", default="auto")
    add = parser.add_argument_group(
        "why a label was given, in place of a map and trees"
    ).add_argument
    add("--explain", action="store_true", help="draw each word's effect on each opinion's label")
    add("--run", help="the run to explain; by default the ready model")
    add("--any-language", action="store_true", help="also label languages the run never saw")
    add("--trust-provider", action="store_true", help="import an outside tree source or model")


def run(options: Namespace) -> None:
    out = options.out.expanduser()
    require_picture(out)
    if not (words := split_words(options.text)):
        raise InputError("A sentence needs at least one word.")
    if options.ordinal is not None and options.aspect is None:
        raise InputError("--ordinal is about one aspect: give --aspect.")
    if options.explain or options.run:
        _show_evidence(out, options)
    else:
        _show_trees(out, words, options)
    record_output(out)
    log.info("Wrote %s", options.out)


def _show_evidence(out: Path, options: Namespace) -> None:
    if options.trees:
        raise InputError("--explain draws no trees, so it does not go with --trees.")
    require_writable(out, inputs=[options.run], overwrite=options.overwrite)
    settings = {n: getattr(options, n) for n in ("device", "trust_provider", "any_language")}
    model, text = absc.load(options.run, **settings), options.text
    if options.aspect is not None:
        opinions = [model.predict(text, options.aspect, ordinal=options.ordinal, explain=True)]
    elif not (opinions := model.extract(text, explain=True)):
        raise InputError("The run finds no opinion in this text. Name an aspect with --aspect.")
    draw_evidence(out, opinions)


def _show_trees(out: Path, words: list[str], options: Namespace) -> None:
    sources = {
        _title(name, settings): _tree_settings(name, settings, options)
        for source in options.trees or [options.decoder]
        for name, settings in _read_source(source)
    }
    inputs = [value for source in sources.values() for _, value in source.locations()]
    require_writable(out, inputs=inputs, overwrite=options.overwrite)
    providers = {name: source.build() for name, source in sources.items()}
    aspect = None
    if options.aspect is not None:
        if not any(isinstance(provider, AspectTreeProvider) for provider in providers.values()):
            raise InputError(
                "--aspect goes with --explain, or with a source such as --trees opinions."
            )
        offsets = find_aspect(Annotation(options.text, options.aspect), options.ordinal)
        aspect = words_touched(word_spans(options.text), offsets)
    structures = {name: _structure(source, words, aspect) for name, source in providers.items()}
    matrix, title = None, ""
    if impact := next((p.impact for p in providers.values() if isinstance(p, FromImpact)), None):
        (matrix,), masking = impact.matrices([words]), impact.masking
        model, (layer, metric) = shareable(masking.checkpoint.name), impact.reading
        title = f"{model}, layer {layer}, {metric}, {METHODS[masking.method].title}"
    draw_sentence(out, words, structures, matrix, title)


def _read_source(source: str) -> list[tuple[str, Settings]]:
    """Each name in `a,b key=value`, with those settings."""
    try:
        names, *pairs = shlex.split(re.sub(r",\s+", ",", source))
        settings = {key: yaml.safe_load(value) for key, value in (p.split("=", 1) for p in pairs)}
    except (ValueError, yaml.YAMLError) as error:
        example = "a name and any settings, as in 'distilled trees.path=parser'"
        raise InputError(f"--trees takes {example}; got {excerpt(source)}.") from error
    return [(name, settings) for name in names.split(",")]


def _title(name: str, settings: Settings) -> str:
    return "\n".join([name, *(f"{key}={value}" for key, value in shareable(settings).items())])


def _tree_settings(name: str, settings: Settings, options: Namespace) -> TreeConfig:
    impact = {f"impact.{key}": getattr(options, key) for key in _IMPACT_OPTIONS}
    composed = from_mapping("induce", {"trees": name, **impact, **settings}, options.config_dir)
    if (trees := composed.settings.get("trees")) is None:
        raise InputError(f"trees={name} gives no tree to draw.")
    for key in ("root", "device"):
        if key in trees and f"trees.{key}" not in settings:
            trees[key] = getattr(options, key)
    return TreeConfig.read(trees, "trees")


def _structure(provider: Any, words: Sequence[str], aspect: Span | None) -> Structure:
    if isinstance(provider, BracketProvider):
        return provider.bracket([words])[0]
    if aspect:
        return checked_parse_around(provider, [words], [aspect], graphs=True)[0]
    if not isinstance(provider, TreeProvider):
        raise InputError(
            f"{type(provider).__name__} builds a tree around an aspect: give --aspect."
        )
    return checked_parse(provider, [words], graphs=True)[0]
