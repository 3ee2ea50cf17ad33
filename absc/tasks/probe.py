"""`absc probe`: one job that scores a tree source on a treebank."""

from copy import copy
from pathlib import Path
from typing import Any

from absc.config.settings import Settings, call
from absc.config.sources import build_provider, layer_readings, provider_fingerprint
from absc.probes import tasks
from absc.probes.dataset import Treebank, load_treebank
from absc.runs.folder import RunFolder
from absc.runs.job import Job
from absc.runs.result import Result, make_result
from absc.runs.tracking import track
from trees.errors import InputError
from trees.providers.induced import FromImpact


def probe(job: Job) -> Result:
    config = job.config
    treebank = call(load_treebank, "data", config["data"])
    provider = build_provider(config["trees"], spans=treebank.task == "discourse")
    tasks.require_fit(treebank.task, provider)
    with RunFolder(job, treebank.hashes, {"trees": provider_fingerprint(provider)}) as folder:
        if config["save_trees"] is None and (finished := folder.finished()):
            return finished

        by_layer = (
            _layer_sweep(treebank, provider, config) if config["layers"] is not None else None
        )
        outcome = tasks.probe(treebank, provider, config["protocol"], config["punctuation"])
        details = {"items": len(treebank.items), **outcome.details}
        if by_layer:
            details["by_layer"] = by_layer
        folder.begin()
        with track(job, folder.attempt, folder.group) as tracker:
            if config["save_trees"] is not None:
                path = Path(str(config["save_trees"])).expanduser()
                tasks.save_trees(path, treebank.task, treebank.texts, outcome.predicted)
            result = make_result(folder, treebank.task, outcome.scores, details)
            tracker.log_result(result)
            folder.finish(result)
    return result


def _layer_sweep(treebank: Treebank, provider: Any, config: Settings) -> dict[str, Any]:
    if not isinstance(provider, FromImpact):
        raise InputError("`layers` needs trees from impact: trees=eisner, cle or mart.")
    impact = provider.impact
    readings = layer_readings(impact, config["layers"])
    impact.fill(impact.align(treebank.texts), list(dict.fromkeys([*readings, impact.reading])))
    scores = {}
    for reading in readings:
        at_layer = copy(provider)
        at_layer.impact = impact.at(reading)
        outcome = tasks.probe(treebank, at_layer, config["protocol"], config["punctuation"])
        scores[str(reading.layer)] = outcome.scores
    return scores
