"""`absc probe`: one job that scores a tree source on a treebank."""

import logging
from copy import copy
from typing import Any, Literal

from absc.config.data import TreebankData
from absc.config.trees import (
    Layers,
    layer_readings,
    provider_fingerprint,
    require_unseen,
)
from absc.jobs.mismatches import language_caveats, require_encoder_read
from absc.metrics import Predictions, describe_best_head, ratios
from absc.output.overwriting import record_output
from absc.probes.base import ScoringRules
from absc.probes.treebank import Treebank, load_treebank
from absc.runs.folder import RunFolder
from absc.runs.job import Job, TreeJobConfig
from absc.runs.result import Result
from trees.errors import InputError
from trees.providers.attention import AttentionTrees
from trees.providers.content import Controlled
from trees.providers.induced import FromImpact
from trees.tree import Sentences, Structure, checked_parse

log = logging.getLogger(__name__)


class ProbeConfig(TreeJobConfig):
    """The settings that `configs/probe.yaml` explains."""

    data: TreebankData
    protocol: Literal["heldout", "paper"]
    punctuation: bool = True


def probe(job: Job[ProbeConfig]) -> Result:
    """Score a tree source, and its control if it has one, unless that is done already."""
    config, name = job.config, job.names["trees"]
    treebank = load_treebank(config.data)
    kind, rules = treebank.probe, ScoringRules(config.protocol == "paper", config.punctuation)
    provider = config.trees.build(spans=kind.spans)
    kind.require_fit(provider)
    texts = list(map(" ".join, treebank.texts))
    require_encoder_read(config.trees, config.impact)
    caveats = language_caveats(config, [texts])
    require_unseen(provider, texts)
    if config.outputs() and getattr(provider, "gives_graphs", False):
        raise InputError("This source gives weighted graphs, and save_trees needs real trees.")

    with RunFolder(job, treebank.hashes, {"trees": provider_fingerprint(provider)}) as folder:
        if result := folder.finished(lambda _: config.save_trees is None):
            return result
        details: dict[str, Any] = {"items": len(treebank.items)}
        if config.layers is not None and isinstance(provider, AttentionTrees):
            provider, by_layer, by_head = _scores_by_head(treebank, provider, config.layers, rules)
            details |= {"by_layer": by_layer, "by_head": by_head}
            log.info("Here %s.", describe_best_head(by_head))
        elif config.layers is not None:
            details["by_layer"] = _scores_by_layer(treebank, provider, config.layers, rules)
        scored = kind.score(treebank.items, provider, rules)
        details |= scored.details
        caveats += scored.caveats
        predictions = Predictions(counts=scored.counts)
        if isinstance(provider, Controlled) and provider.control:
            # The control separates the encoder's part from the rules', so it is always scored.
            predictions.control_counts = kind.score(treebank.items, provider.control, rules).counts
            scores = ratios(predictions.control_counts)
            details["control"] = {"trees": f"{name}_control", "scores": scores}

        with folder.running():
            for path in config.outputs():
                kind.save(path, treebank.texts, scored.predicted)
                record_output(path)
            row, scores = {"trees": "+".join([name, *config.trees.tags()])}, ratios(scored.counts)
            return folder.finish(kind.name, details, scores, predictions, caveats, row)


def _scores_by_layer(
    treebank: Treebank, provider: object, layers: Layers, rules: ScoringRules
) -> dict[str, dict[str, float]]:
    if not isinstance(provider, FromImpact):
        raise InputError("`layers` needs trees from impact, such as trees=eisner, or attention.")
    impact, scores = provider.impact, {}
    readings = layer_readings(impact, layers)
    impact.fill(impact.align(treebank.texts), list(dict.fromkeys([*readings, impact.reading])))
    for reading in readings:
        at_layer = copy(provider)
        at_layer.impact = impact.at(reading)
        counts = treebank.probe.score(treebank.items, at_layer, rules).counts
        scores[str(reading.layer)] = ratios(counts)
    return scores


class _Parsed:
    """A source whose structures for these `texts` are known already."""

    def __init__(self, texts: Sentences, structures: list[Structure]) -> None:
        self._structures = dict(zip(map(tuple, texts), structures, strict=True))

    def parse(self, sentences: Sentences) -> list[Structure]:
        return [self._structures[tuple(words)] for words in sentences]


def _scores_by_head(
    treebank: Treebank, provider: AttentionTrees, layers: Layers, rules: ScoringRules
) -> tuple[_Parsed, dict[str, Any], dict[str, Any]]:
    """The source's own trees, and from the same pass the scores by layer, and by layer and head."""
    checked_parse(provider, [], graphs=treebank.probe.name == "opinions")  # Before the long part.
    parsed = provider.parse_by_head(treebank.texts, None if layers == "all" else layers)
    by_layer, by_head = {}, dict[str, Any]()
    for (layer, head), structures in parsed.items():
        counts = treebank.probe.score(
            treebank.items, _Parsed(treebank.texts, structures), rules
        ).counts
        if head:
            by_head.setdefault(str(layer), {})[str(head)] = ratios(counts)
        elif layer:
            by_layer[str(layer)] = ratios(counts)
    return _Parsed(treebank.texts, parsed[provider.chosen]), by_layer, by_head
