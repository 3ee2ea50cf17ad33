"""A shipped parser's recipe, and others that each differ from it, scored on EWT's dev set.

Every 5th sentence of EWT may serve as text to learn from, and so only the others are scored.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

from absc import paths
from absc.config.compose import from_mapping
from absc.config.data import TreebankConfig
from absc.config.settings import Settings
from absc.jobs.distill import DistillConfig
from absc.jobs.unlabelled import training_sentences
from absc.metrics import describe, ratios
from absc.probes.base import GoldTree, Heads
from absc.probes.dependency import agreement
from absc.probes.treebank import load_treebank
from trees.distill.student import Student
from trees.encoder.checkpoint import pick_device
from trees.encoder.word_states import WordStates
from trees.providers.content import ContentControl, ContentTrees
from trees.tree import Sentences, TreeProvider, checked_parse

SHIPPED: Settings = {"data": ["restaurant", "laptop"], "impact": "fast"}
SMALL: Settings = {
    "data": ["restaurant", "laptop", "mams"],
    "trees": "distilled",
    "encoder.model": "sentence-transformers/all-MiniLM-L6-v2",
    "layers": [1, 2],
    "student.hidden": 96,
    "student.rounds": 1,
    "student.epochs": 6,
    "student.dropout": 0.3,
    "student.learning_rate": 4e-3,
}
LAYERS = (6, 8, 10, 12)
Recipe = tuple[str, DistillConfig, Sentences, TreeProvider]  # With its name, text and teacher.


def configured(settings: Settings) -> tuple[DistillConfig, Sentences]:
    """The settings of `absc distill`, and the text that they name."""
    config = DistillConfig.read(from_mapping("distill", settings).settings)
    return config, training_sentences([config.data, *config.other_data.values()])


def recipes(web: Sentences) -> Iterator[Recipe]:
    """Those around `trees=distilled`. `web` is the part of EWT that is not scored."""
    config, reviews = configured(SHIPPED)
    impact = config.impact.build()
    content = ContentTrees(impact)
    yield "As shipped", config, reviews, content
    yield "Its control", config, reviews, ContentControl()
    yield "One round", *configured(SHIPPED | {"student.rounds": 1}), content
    yield "spaCy's stop list", config, reviews, ContentTrees(impact, stop_list=True)
    yield "Restaurant alone", *configured(SHIPPED | {"data": "restaurant"}), content
    yield "With EWT's words too", config, [*reviews, *web], content
    readings = [impact.masking.reading_at(layer, "dist") for layer in LAYERS]
    impact.fill(impact.align(web), readings)
    for reading in readings:
        teacher = ContentTrees(impact.at(reading))
        yield f"EWT's words alone, layer {reading.layer}", config, web, teacher


def small_recipes() -> Iterator[Recipe]:
    """Those around `trees=distilled_small`. Most learn from less text, which is quicker."""
    config, reviews = configured(SMALL)
    teacher, quick = config.trees.build(), SMALL | {"data": SHIPPED["data"]}
    yield "As shipped", config, reviews, teacher
    yield "Its control", config, reviews, teacher.control
    for layers in ([1], [1, 2], [2, 3]):
        yield f"No MAMS, layers {layers}", *configured(quick | {"layers": layers}), teacher
    yield "No MAMS, two rounds", *configured(quick | {"student.rounds": 2}), teacher


def score(
    config: DistillConfig, text: Sentences, teacher: TreeProvider, gold: list[GoldTree]
) -> dict[str, float]:
    """Train a parser on the teacher's trees of `text`, and score it on `gold`."""
    checkpoint = config.encoder.checkpoint
    states = WordStates(checkpoint, config.layers, pick_device(config.device))

    def student(sentences: Sentences) -> Student:
        read = states.of_corpus(list(map(checkpoint.align, sentences)), paths.cache_dir())
        return Student(read, config.student, config.seed, states.device)

    with tempfile.TemporaryDirectory() as progress:
        scorer = student(text).learn(checked_parse(teacher, text), Path(progress))
    parsed = student([tree.words for tree in gold]).parse(scorer)
    heads: list[Heads] = [tree.heads for tree in parsed]
    return ratios(agreement(gold, heads, True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true", help="those of trees=distilled_small")
    options = parser.parse_args()
    ewt = load_treebank(TreebankConfig(format="conllu", public="ewt/en_ewt-ud-dev.conllu"))
    web = list(dict.fromkeys(ewt.texts[::5]))
    gold = [tree for tree in ewt.items if tree.words not in web]
    print(f"Scored on {len(gold)} sentences.")
    for name, config, text, teacher in small_recipes() if options.small else recipes(web):
        print(f"{name:32}{describe(score(config, text, teacher, gold))}", flush=True)


if __name__ == "__main__":
    main()
