"""`absc probe`: one job that scores a tree source on a treebank."""

from copy import copy
from pathlib import Path
from typing import Annotated, Any, Literal

from absc.config.component import Name, Role
from absc.config.data import TreebankData
from absc.config.impact import ImpactSettings, Layers, layer_readings
from absc.config.trees import TreeSettings, provider_fingerprint
from absc.probes import tasks
from absc.probes.dataset import load_treebank
from absc.runs.folder import RunFolder
from absc.runs.result import Evidence, Outcome
from absc.runs.tracking import Tracker
from absc.tasks.task import Task, Work
from trees.errors import InputError
from trees.providers.induced import FromImpact

_PAPER_CAVEATS = {
    "dependency": "paper protocol: every system was told the gold root",
    "discourse": "paper protocol: gold root given; root arcs and last units earn nothing",
}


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
        self.provider = task.trees.build(spans=self.treebank.task == "discourse")
        tasks.require_fit(self.treebank.task, self.provider)
        inputs = {"trees": provider_fingerprint(self.provider)}
        self.evidence = Evidence(self.treebank.hashes, inputs)

    def is_complete(self, folder: Path) -> bool:
        return self.task.save_trees is None

    def warm_up(self) -> None:
        self.by_layer = self._layer_sweep() if self.task.layers is not None else None
        self.found = self._probe(self.provider)

    def run(self, folder: RunFolder, tracker: Tracker) -> Outcome:
        task, kind = self.task, self.treebank.task
        if task.save_trees is not None:
            path = Path(task.save_trees).expanduser()
            tasks.save_trees(path, kind, self.treebank.texts, self.found.predicted)
        details = {"items": len(self.treebank.items), **self.found.details}
        if self.by_layer:
            details["by_layer"] = self.by_layer
        caveats = (
            [_PAPER_CAVEATS[kind]] if task.protocol == "paper" and kind in _PAPER_CAVEATS else []
        )
        caveats += ["punctuation is not scored"] * (kind == "dependency" and not task.punctuation)
        row = {"trees": "+".join([folder.job.names["trees"], *task.trees.marks()])}
        return Outcome(kind, self.found.scores, details, caveats=caveats, row=row)

    def _probe(self, provider: Any) -> tasks.Outcome:
        return tasks.probe(self.treebank, provider, self.task.protocol, self.task.punctuation)

    def _layer_sweep(self) -> dict[str, Any]:
        if not isinstance(self.provider, FromImpact):
            raise InputError("`layers` needs trees from impact: trees=eisner, cle or mart.")
        impact = self.provider.impact
        readings = layer_readings(impact, self.task.layers)
        texts = impact.align(self.treebank.texts)
        impact.fill(texts, list(dict.fromkeys([*readings, impact.reading])))
        scores = {}
        for reading in readings:
            at_layer = copy(self.provider)
            at_layer.impact = impact.at(reading)
            scores[str(reading.layer)] = self._probe(at_layer).scores
        return scores
