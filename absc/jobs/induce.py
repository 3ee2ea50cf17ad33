"""`absc induce`: fill the impact cache for a corpus or treebank, and write its trees."""

import logging
from itertools import chain
from typing import Self

from pydantic import model_validator

from absc.config.base import Count
from absc.config.data import AnyData, TreebankConfig
from absc.config.trees import layer_readings
from absc.corpora.corpus import open_split
from absc.corpora.truncation import Truncator
from absc.jobs.mismatches import language_caveats, require_encoder_read
from absc.output.overwriting import record_output
from absc.probes.base import Probe
from absc.probes.dependency import Dependency
from absc.probes.treebank import load_treebank
from absc.runs.job import Job, TreeJobConfig
from trees.errors import InputError, require_integer
from trees.providers.by_sentence import split_sentences
from trees.providers.induced import FromImpact
from trees.tree import Sentences

log = logging.getLogger(__name__)


class InduceConfig(TreeJobConfig):
    """The settings that `configs/induce.yaml` explains."""

    data: AnyData
    max_words: Count
    by_sentence: bool | None = None
    metrics: list[str] | None = None
    shards: Count = 1
    shard: int = 0

    @model_validator(mode="after")
    def _check_shards(self) -> Self:
        require_integer("shard", self.shard, least=0, most=self.shards - 1)
        if self.save_trees is not None and self.shards > 1:
            raise InputError(
                "save_trees needs every text. Run it with shards=1 after all shards have finished."
            )
        return self


def induce(job: Job[InduceConfig]) -> None:
    """Compute the impact of the job's shard of the texts, and write their trees if asked to."""
    config = job.config
    kind, texts = load_texts(config)
    provider = config.trees.build(spans=kind.spans)
    require_encoder_read(config.trees, config.impact)
    for caveat in language_caveats(config, [[" ".join(chain(*text)) for text in texts]]):
        log.warning("%s.", caveat)
    if config.outputs():
        kind.require_fit(provider)
    if isinstance(provider, FromImpact):
        impact, parts = provider.impact, [part for text in texts for part in text]
        others = [impact.masking.reading_at(impact.reading.layer, m) for m in config.metrics or []]
        readings = [*layer_readings(impact, config.layers), *others, impact.reading]
        shard = impact.shard(impact.align(parts), config.shard, config.shards)
        impact.fill(shard, list(dict.fromkeys(readings)))
        done = len(shard), config.shard, config.shards
        log.info("The impact of all %d texts is ready (shard %d of %d).", *done)
    elif not config.outputs():
        raise InputError("These trees use no impact, so there is nothing to do without save_trees.")
    for path in config.outputs():
        words = [tuple(chain(*text)) for text in texts]
        kind.save(path, words, kind.predict_split(provider, texts))
        record_output(path)
        log.info("Wrote %d trees to %s", len(texts), config.save_trees)


def load_texts(config: InduceConfig) -> tuple[Probe, list[Sentences]]:
    """The kind of tree, and each text as the parts that training or probing will parse alone."""
    data = config.data
    if isinstance(data, TreebankConfig):
        treebank = load_treebank(data)
        texts = treebank.texts
        return treebank.probe, [split_sentences(t) if config.by_sentence else [t] for t in texts]
    truncator = Truncator(config.max_words, [config.impact.checkpoint])
    edges: dict[tuple[str, ...], tuple[int, ...] | None] = {}
    for name in (name for names in reversed(data.files().values()) for name in names):
        file = open_split(data, name)
        edges |= {example.words: example.edges for example in map(truncator.truncate, file)}
        file.read_log.warn()
    truncator.report()
    is_split = config.by_sentence
    if is_split is None:
        is_split = not data.is_named and not config.trees.treebank_settings()
    return Dependency(), [split_sentences(w, edges[w]) if is_split else [w] for w in edges]
