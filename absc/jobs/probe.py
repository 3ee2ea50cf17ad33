"""`absc probe`: one job that scores a tree source on a treebank."""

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
from absc.metrics import Predictions, ratios
from absc.output.overwriting import record_output
from absc.probes.base import ScoringRules
from absc.probes.treebank import Treebank, load_treebank
from absc.runs.folder import RunFolder
from absc.runs.job import Job, TreeJobConfig
from absc.runs.result import Result
from trees.errors import InputError
from trees.providers.content import Controlled
from trees.providers.induced import FromImpact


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

    with RunFolder(job, treebank.hashes, {"trees": provider_fingerprint(provider)}) as folder:
        if result := folder.finished(lambda _: config.save_trees is None):
            return result
        details: dict[str, Any] = {"items": len(treebank.items)}
        if config.layers is not None:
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
        raise InputError("`layers` needs trees from impact: trees=content, eisner, cle or mart.")
    impact, scores = provider.impact, {}
    readings = layer_readings(impact, layers)
    impact.fill(impact.align(treebank.texts), list(dict.fromkeys([*readings, impact.reading])))
    for reading in readings:
        at_layer = copy(provider)
        at_layer.impact = impact.at(reading)
        counts = treebank.probe.score(treebank.items, at_layer, rules).counts
        scores[str(reading.layer)] = ratios(counts)
    return scores
