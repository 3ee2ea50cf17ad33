"""`absc probe`: one job that scores a tree source on a treebank."""

from copy import copy
from pathlib import Path
from typing import Annotated, Any, Literal

from absc.config.component import Name, Role
from absc.config.data import TreebankData
from absc.config.impact import ImpactSettings, Layers, layer_readings
from absc.config.trees import TreeSettings, provider_fingerprint
from absc.output.paths import record_output
from absc.probes.dataset import load_treebank
from absc.probes.kind import Rules
from absc.runs.folder import RunFolder
from absc.runs.result import Evidence, Outcome
from absc.runs.tracking import Tracker
from absc.tasks.task import Task, Work
from trees.errors import InputError
from trees.providers.content import Controlled
from trees.providers.induced import FromImpact


class Probe(Task):
    data: TreebankData
    trees: TreeSettings
    impact: Annotated[ImpactSettings, Role.MACHINE]  # It counts where `trees` refers to it.
    protocol: Literal["heldout", "paper"]
    punctuation: bool = True
    layers: Layers = None
    save_trees: Annotated[Name | None, Role.MACHINE] = None

    def prepare(self) -> Work:
        return Probing(self)


class Probing(Work):
    def __init__(self, task: Probe) -> None:
        self.task = task
        self.treebank = load_treebank(**task.data.model_dump())
        self.kind, self.rules = (
            self.treebank.kind,
            Rules(task.protocol == "paper", task.punctuation),
        )
        self.provider = task.trees.build(spans=self.kind.spans)
        self.kind.require_fit(self.provider)
        inputs = {"trees": provider_fingerprint(self.provider)}
        self.evidence = Evidence(self.treebank.hashes, inputs)

    def is_complete(self, folder: Path) -> bool:
        return self.task.save_trees is None

    def warm_up(self) -> None:
        self.by_layer = self._layer_sweep() if self.task.layers is not None else None
        self.found = self.treebank.probe(self.provider, self.rules)
        # Only the margin over a control is the encoder's, so no score goes out without it.
        control = self.provider.control if isinstance(self.provider, Controlled) else None
        self.of_control = self.treebank.probe(control, self.rules) if control else None

    def run(self, folder: RunFolder, tracker: Tracker) -> Outcome:
        task, found, name = self.task, self.found, folder.job.names["trees"]
        for path in folder.job.outputs:
            self.kind.save(path, self.treebank.texts, found.predicted)
            record_output(path)
        details = {"items": len(self.treebank.items), **found.details}
        predictions = {"counts": found.counts}
        if self.by_layer:
            details["by_layer"] = self.by_layer
        if control := self.of_control:
            details["control"] = {"trees": f"{name}_control", "scores": control.scores}
            predictions["control_counts"] = control.counts
        row = {"trees": "+".join([name, *task.trees.marks()])}
        return Outcome(self.kind.name, found.scores, details, predictions, found.caveats, row)

    def _layer_sweep(self) -> dict[str, Any]:
        if not isinstance(self.provider, FromImpact):
            raise InputError(
                "`layers` needs trees from impact: trees=content, eisner, cle or mart."
            )
        impact = self.provider.impact
        readings = layer_readings(impact, self.task.layers)
        texts = impact.align(self.treebank.texts)
        impact.fill(texts, list(dict.fromkeys([*readings, impact.reading])))
        scores = {}
        for reading in readings:
            at_layer = copy(self.provider)
            at_layer.impact = impact.at(reading)
            scores[str(reading.layer)] = self.treebank.probe(at_layer, self.rules).scores
        return scores
