"""The shipped parser's recipe, and others that each differ from it, scored on EWT's dev set.

Every 5th sentence of EWT may serve as text to learn from, and so only the others are scored.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

from absc.config import paths
from absc.config.compose import from_mapping
from absc.config.data import TreebankConfig
from absc.jobs.distill import DistillConfig
from absc.jobs.unlabelled import training_sentences
from absc.metrics import describe, ratios
from absc.probes.base import Heads
from absc.probes.dependency import agreement
from absc.probes.treebank import load_treebank
from trees.distill.student import Student, TrainingConfig
from trees.encoder.checkpoint import pick_device
from trees.encoder.word_states import WordStates
from trees.providers.content import ContentControl, ContentTrees
from trees.tree import Sentences, TreeProvider

SHIPPED = {"data": ["restaurant", "laptop"], "impact": "fast"}
LAYERS = (6, 8, 10, 12)


def main() -> None:
    task = DistillConfig.read(from_mapping("distill", SHIPPED).settings)
    checkpoint, impact = task.encoder.checkpoint, task.impact.build()
    states = WordStates(checkpoint, task.layers, pick_device(task.device))
    config = TrainingConfig(**task.student.model_dump(), seed=task.seed)

    def student(text: Sentences, rounds: int = config.rounds) -> Student:
        read = states.of_corpus(list(map(checkpoint.align, text)), paths.cache_dir())
        return Student(read, replace(config, rounds=rounds), states.device)

    ewt = load_treebank(TreebankConfig(format="conllu", public="ewt/en_ewt-ud-dev.conllu"))
    web = list(dict.fromkeys(ewt.texts[::5]))
    gold = [tree for tree in ewt.items if tree.words not in web]
    evaluation = student([tree.words for tree in gold])

    def row(name: str, text: Sentences, teacher: TreeProvider, rounds: int = config.rounds) -> None:
        with tempfile.TemporaryDirectory() as progress:
            scorer = student(text, rounds).learn(teacher.parse(text), Path(progress))
        heads: list[Heads] = [tree.heads for tree in evaluation.parse(scorer)]
        print(f"{name:32}{describe(ratios(agreement(gold, heads, True)))}", flush=True)

    print(f"Scored on {len(gold)} sentences.")
    reviews = training_sentences([task.data, *task.other_data.values()])
    content = ContentTrees(impact)
    row("As shipped", reviews, content)
    row("Its control", reviews, ContentControl())
    row("One round", reviews, content, rounds=1)
    row("spaCy's stop list", reviews, ContentTrees(impact, stop_list=True))
    row("Restaurant alone", training_sentences([task.data]), content)
    row("With EWT's words too", reviews + web, content)
    readings = [impact.masking.reading_at(layer, "dist") for layer in LAYERS]
    impact.fill(impact.align(web), readings)
    for reading in readings:
        row(f"EWT's words alone, layer {reading.layer}", web, ContentTrees(impact.at(reading)))


if __name__ == "__main__":
    main()
