"""`absc train`: one job, from files to a saved model and its test scores."""

import logging
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any, Literal, Self

import torch
from pydantic import Field, model_validator
from pytorch_lightning.loggers import CSVLogger

from absc.config.component import Count, Role
from absc.config.data import SentimentData
from absc.config.impact import ImpactSettings
from absc.config.trees import TreeSettings
from absc.corpora.corpus import Corpus, load_corpus, load_training_file
from absc.corpora.joining import with_training_data
from absc.corpora.overlap import count_overlap, overlap_caveats, without_scored
from absc.corpora.sampling import with_share
from absc.fitting.callbacks import Best
from absc.fitting.fit import Learner
from absc.fitting.lightning import Split
from absc.fitting.settings import FitSettings, TrainerSettings
from absc.fitting.trainer import build_trainer
from absc.models.batches import probabilities
from absc.models.model import AnyModel, Texts, View
from absc.models.pipeline import Pipeline, Recipe
from absc.runs.alarms import alarms
from absc.runs.card import write_card
from absc.runs.folder import RunFolder
from absc.runs.result import Evidence, Outcome, Result
from absc.runs.saved_model import damage, save_model
from absc.runs.tracking import Tracker
from absc.tasks.task import Task, Work
from absc.vectors.settings import AnyVectors
from trees.errors import InputError
from trees.io.storage import digest

log = logging.getLogger(__name__)
_SPLITS = ("train", "dev", "test")
_PAPER_CAVEAT = "paper protocol: chosen on the test set, so the scores are optimistic"


class Train(Task):
    data: SentimentData
    also_train: SentimentData | None = None
    train_share: Annotated[float, Field(gt=0, le=1), Role.ADDED] = 1.0
    model: AnyModel
    vectors: AnyVectors
    trees: TreeSettings | None
    impact: Annotated[ImpactSettings, Role.MACHINE]  # It counts where `trees` refers to it.
    protocol: Literal["heldout", "paper"]
    max_words: Count
    by_sentence: Annotated[bool | None, Role.ADDED] = None
    fit: FitSettings
    trainer: TrainerSettings
    save_model: Annotated[bool, Role.MACHINE] = True
    copy_inputs: Annotated[bool, Role.MACHINE] = True

    @model_validator(mode="after")
    def _check_needs(self) -> Self:
        if self.trees is None and "trees" in self.model.needs():
            raise InputError("This model needs trees, so trees=none will not do. Try position.")
        return self

    def unused(self) -> set[str]:
        taken = {name for name in self.model.takes() if getattr(self, name)}
        unused = {"trees", "vectors"} - self.model.needs() - taken
        return unused | ({"by_sentence"} if "trees" in unused else set())

    def ignored(self) -> set[str]:
        is_named = self.data.is_named and (self.also_train is None or self.also_train.is_named)
        if is_named and not self.by_sentence:  # Null and false then train the same model.
            return super().ignored() | {"by_sentence"}
        return super().ignored()

    def caveats(self) -> list[str]:
        caveats = super().caveats()
        return [_PAPER_CAVEAT, *caveats] if self.protocol == "paper" else caveats

    def objective(self, result: Result) -> float | None:
        return result["details"].get("validation", {}).get(self.model.chosen_by)

    def prepare(self) -> Work:
        build_trainer(self.trainer)  # Lightning checks its own settings.
        return Training(self)

    def corpus(self) -> tuple[Corpus, list[str]]:
        """All that the job trains and is scored on, and those texts that are a named corpus's."""
        corpus = load_corpus(self.protocol, **self.data.model_dump())
        named = [text for split in _SPLITS for text in corpus.texts(split) if self.data.is_named]
        if not self.data.keeps_published_split:
            corpus = without_scored(corpus, self.data.train)
        corpus = with_share(corpus, self.train_share)
        if self.also_train is None:
            return corpus, named
        other = load_training_file(self.also_train.model_dump())
        if set(other.labels).isdisjoint(corpus.labels):
            raise InputError("The two corpora share no label. Rename some with also_train.labels.")
        if self.also_train.is_named:
            named += other.texts("train")
        return with_training_data(corpus, other), named

    def recipe(self) -> Recipe:
        wanted = Recipe.model_fields.keys() - self.unused()
        recipe = {name: value for name, value in self.given().items() if name in wanted}
        if self.model.needs():
            recipe["window"] = {"model": self.impact.model, "revision": self.impact.revision}
        return Recipe.read(recipe)


class Training(Work):
    def __init__(self, task: Train) -> None:
        self.task = task
        corpus, named_texts = task.corpus()
        self.corpus, self.overlap = corpus, count_overlap(corpus)
        if corpus.removed_sentences:
            log.warning(
                "Left %d sentences (%d examples) out of training, as validation or test has them.",
                corpus.removed_sentences, corpus.removed_examples,
            )  # fmt: skip
        self.pipeline = Pipeline(task.recipe())
        self.pipeline.keep_whole(named_texts)
        self.parts = [
            Texts(self.pipeline.cut(getattr(corpus, name)), corpus.documents[name])
            for name in _SPLITS
        ]
        self.cut = self.pipeline.report_cuts()
        # Runs are comparable only if reading, splitting and cutting left them the same examples.
        examples = [[(e.words, e.aspect, e.label) for e in part.examples] for part in self.parts]
        hashes = {**corpus.hashes, "examples": digest(examples)}
        inputs = dict(self.pipeline.fingerprints)
        if lengths := self.pipeline.sentence_lengths(e for p in self.parts for e in p.examples):
            inputs["sentences"] = digest(lengths)
        self.evidence = Evidence(hashes, inputs)

    def is_complete(self, folder: Path) -> bool:
        if problem := self.task.save_model and damage(folder):
            log.warning("%s So the job trains again.", problem)
        return not problem

    def warm_up(self) -> None:
        labels = self.corpus.labels
        torch.manual_seed(self.task.seed)
        self.learner = Learner(self.task.model, self.pipeline.build_network(len(labels)), labels)
        encoded = self.pipeline.encode(*self.parts, is_corpus=True)
        self.splits = [
            Split.of(own, part, labels) for own, part in zip(encoded, self.parts, strict=True)
        ]

    def run(self, folder: RunFolder, tracker: Tracker) -> Outcome:
        task, labels, network = self.task, self.corpus.labels, self.learner.network
        training, validation, test = self.splits
        is_paper = task.protocol == "paper"
        best = self.learner.fit(
            training,
            test if is_paper else validation,
            selection_name="test" if is_paper else "validation",
            seed=task.seed,
            settings=task.fit,
            trainer_settings=task.trainer,
            loggers=[CSVLogger(folder.path, name="logs"), *tracker.lightning_loggers()],
            checkpoint=folder.checkpoint,
        )
        chances = probabilities(network, test.encoded.samples)
        predicted = chances.argmax(dim=1)
        scores, counts = self.learner.judge(test, predicted)
        predictions: dict[str, Any] = {
            "labels": labels,
            "gold": test.gold.tolist(),
            "predicted": predicted.tolist(),
            "sentence": self.corpus.test_sentences,
            **({"counts": counts} if counts else {}),
        }
        if is_paper:
            scores["accuracy"] = best.top_accuracy
            predictions["predicted_at_best_accuracy"] = best.most_accurate
        if task.save_model:
            save_model(folder.path, network, self.pipeline, self.corpus, task.copy_inputs)

        with_text = task.data.source != "local" if task.logger.text is None else task.logger.text
        tracker.log_predictions(self.parts[-1].examples, labels, chances.tolist(), with_text)
        details = {**self._details(best), "overlap": self.overlap, "alarms": alarms(predictions)}
        for alarm in details["alarms"]:
            log.warning("This model %s.", alarm)
        caveats, row = overlap_caveats(self.overlap), self._row(folder.job.names)
        return Outcome("sentiment", scores, details, predictions, caveats, row)

    def describe(self, folder: Path, result: Result) -> None:
        if self.task.save_model:
            write_card(folder, result)

    def _row(self, names: dict[str, str]) -> dict[str, str]:
        row = {"model": self.task.model.title() or names["model"]}
        if self.task.trees and "trees" in names:
            row["trees"] = "+".join([names["trees"], *self.task.trees.marks()])
        return row

    def _details(self, best: Best) -> dict[str, Any]:
        sizes = {name: len(part.examples) for name, part in zip(_SPLITS, self.parts, strict=True)}
        details: dict[str, Any] = {"examples": {**sizes, "cut": self.cut}, "best_epoch": best.epoch}
        if sizes["dev"]:
            details["validation"] = best.scores
        if views := [view for view in self.splits[-1].encoded.views if view.tree]:
            details["trees"] = tree_statistics(views)
        return details


def tree_statistics(views: Sequence[View]) -> dict[str, float] | None:
    """The share of arcs that join neighbours, and the mean distance of a word from the aspect."""
    joins_neighbours = [abs(word - head) == 1 for view in views for word, head in view.tree.arcs]
    distances = [d for view in views for d in view.tree.distances(view.aspect) if d]
    if not distances:
        return None
    return {"neighbour_arcs": fmean(joins_neighbours), "aspect_distance": fmean(distances)}
