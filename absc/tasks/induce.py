"""`absc induce`: fill the impact cache for a corpus or treebank, and write its trees."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

from absc.config.settings import Settings, call
from absc.config.sources import build_provider, layer_readings, open_encoder
from absc.corpora.corpus import all_examples
from absc.corpora.cutting import Cutter
from absc.probes import tasks
from absc.probes.dataset import load_treebank
from trees.errors import InputError, require_integer
from trees.providers.induced import FromImpact
from trees.tree import checked_parse

if TYPE_CHECKING:
    from trees.impact.cache import CachedImpact
    from trees.impact.readout import Reading

log = logging.getLogger(__name__)


def induce(config: Settings) -> None:
    shard, shards, output = config["shard"], config["shards"], config["save_trees"]
    require_integer("shards", shards, least=1)
    require_integer("shard", shard, least=0, most=shards - 1)
    if output is not None and shards > 1:
        raise InputError("save_trees needs every text. Run it with shards=1 once the shards end.")
    task, texts = load_texts(config)
    provider = build_provider(config["trees"], spans=task == "discourse")
    if output is not None:
        tasks.require_fit(task, provider)

    if isinstance(provider, FromImpact):
        impact = provider.impact
        share = impact.shard(impact.align(texts), shard, shards)
        impact.fill(share, _readings(impact, config))
        log.info("The impact of all %d texts is ready (shard %d of %d).", len(share), shard, shards)
    elif output is None:
        raise InputError("These trees use no impact, so there is nothing to do without save_trees.")
    if output is not None:
        if task == "constituency":
            predicted = provider.bracket(texts)
        else:
            predicted = [tree.heads for tree in checked_parse(provider, texts)]
        tasks.save_trees(Path(str(output)).expanduser(), task, texts, predicted)
        log.info("Wrote %d trees to %s", len(texts), output)


def load_texts(config: Settings) -> tuple[str, list[tuple[str, ...]]]:
    """The task, and its texts exactly as training or probing will ask for them."""
    if "format" in config["data"]:
        treebank = call(load_treebank, "data", config["data"])
        return treebank.task, treebank.texts
    cutter = Cutter(config["max_words"], [open_encoder(config["impact"]["model"])])
    texts = [cutter.cut(example).words for example in all_examples(config["data"])]
    cutter.warn()
    return "sentiment", list(dict.fromkeys(texts))


def _readings(impact: "CachedImpact", config: Settings) -> list["Reading"]:
    metrics = config["metrics"] or []
    if not isinstance(metrics, list):
        raise InputError(f"metrics must be a list such as [dist,prob]; got {metrics!r}.")
    others = [impact.masking.reading_at(impact.reading.layer, metric) for metric in metrics]
    return list(dict.fromkeys([*layer_readings(impact, config["layers"]), *others, impact.reading]))
