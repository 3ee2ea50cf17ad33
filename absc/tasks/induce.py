"""`absc induce`: fill the impact cache for a corpus or treebank, and write its trees."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import Field, model_validator

from absc.config import paths
from absc.config.component import Count, Name
from absc.config.compose import from_overrides, resolve
from absc.config.data import AnyData, CorpusSettings, TreebankSettings
from absc.config.impact import ImpactSettings, Layers, layer_readings
from absc.config.trees import TreeSettings
from absc.corpora.corpus import all_examples
from absc.corpora.cutting import Cutter
from absc.output.paths import record_output, require_writable
from absc.probes.dataset import load_treebank
from absc.probes.dependency import Dependency
from absc.probes.kind import Kind
from absc.runs.job import Job, JobSettings
from trees.errors import InputError, require_integer
from trees.providers.by_sentence import split_sentences
from trees.providers.induced import FromImpact

if TYPE_CHECKING:
    from trees.impact.cache import CachedImpact
    from trees.impact.readout import Reading

log = logging.getLogger(__name__)


class Induce(JobSettings):
    """It leaves no result, so it needs no folder."""

    data: AnyData
    trees: TreeSettings
    impact: ImpactSettings
    max_words: Count
    by_sentence: bool | None = None
    layers: Layers = None
    metrics: list[str] | None = None
    shards: Count = 1
    shard: Annotated[int, Field(ge=0)] = 0
    save_trees: Name | None = None

    @model_validator(mode="after")
    def _check_shards(self) -> Self:
        require_integer("shard", self.shard, least=0, most=self.shards - 1)
        if self.save_trees is not None and self.shards > 1:
            raise InputError(
                "save_trees needs every text. Run it with shards=1 once the shards end."
            )
        return self

    def execute(self, job: Job) -> None:
        out = None if self.save_trees is None else Path(self.save_trees).expanduser()
        inputs = [*self.inputs(), *self._named_files()]
        require_writable(out, inputs=inputs, overwrite=self.overwrite, option="overwrite=true")
        kind, texts = self.load_texts()
        is_split = self._is_split()
        provider = self.trees.build(spans=kind.spans)
        if out:
            kind.require_fit(provider)
        if isinstance(provider, FromImpact):
            parts = [p for text in texts for p in split_sentences(text)] if is_split else texts
            self._fill(provider.impact, parts)
        elif out is None:
            raise InputError(
                "These trees use no impact, so there is nothing to do without save_trees."
            )
        if out:
            kind.save(out, texts, kind.predict(provider, texts, is_split))
            record_output(out)
            log.info("Wrote %d trees to %s", len(texts), self.save_trees)

    def load_texts(self) -> tuple[Kind, list[tuple[str, ...]]]:
        """The kind of tree, and the texts exactly as training or probing will ask for them."""
        if isinstance(self.data, TreebankSettings):
            treebank = load_treebank(**self.data.model_dump())
            return treebank.kind, treebank.texts
        cutter = Cutter(self.max_words, [self.impact.checkpoint])
        texts = [cutter.cut(example).words for example in all_examples(self.data.model_dump())]
        cutter.warn()
        return Dependency(), list(dict.fromkeys(texts))

    def _is_split(self) -> bool:
        """Whether each sentence of a text is parsed alone, as training would have it."""
        if self.by_sentence is not None:
            return self.by_sentence
        is_users_text = isinstance(self.data, CorpusSettings) and not self.data.is_named
        return is_users_text and not self.trees.treebank_settings()

    def _named_files(self) -> list[Path]:
        """A named corpus's files, which its settings give relative to their own folder."""
        data = self.data
        if isinstance(data, TreebankSettings):
            return [paths.data_dir() / data.public] if data.public else []
        root = paths.BUNDLED if data.source == "bundled" else paths.data_dir()
        return [root / name for _, name in data.locations() if data.is_named]

    def _fill(self, impact: "CachedImpact", texts: list[tuple[str, ...]]) -> None:
        share = impact.shard(impact.align(texts), self.shard, self.shards)
        impact.fill(share, self._readings(impact))
        done = len(share), self.shard, self.shards
        log.info("The impact of all %d texts is ready (shard %d of %d).", *done)

    def _readings(self, impact: "CachedImpact") -> list["Reading"]:
        layer = impact.reading.layer
        others = [impact.masking.reading_at(layer, metric) for metric in self.metrics or []]
        return list(dict.fromkeys([*layer_readings(impact, self.layers), *others, impact.reading]))


def induce_settings(overrides: list[str]) -> Induce:
    """The settings that these words of the command line give."""
    config = from_overrides("induce", overrides)
    return Induce.read(resolve(config, config.hydra).config)
