"""`absc train`: one job, from files to a saved model and its test scores."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any, Literal, Self

import torch
from pydantic import Field, model_validator
from torch import nn

from absc.config.base import Count, Role
from absc.config.data import SentimentData
from absc.config.encoders import EncoderConfig
from absc.config.settings import Settings
from absc.config.trees import ImpactConfig, TreeConfig
from absc.data.corpus import SPLITS, Corpus, Split, load_corpus, overlap_caveats
from absc.metrics import Predictions, sentence_numbers
from absc.models.base import View
from absc.models.batching import classify
from absc.models.dataset import Dataset
from absc.models.fine_tuned import FineTuned
from absc.models.pipeline import AnyModel, Pipeline, PipelineConfig
from absc.runs.folder import RunFolder
from absc.runs.job import Job, JobConfig
from absc.runs.result import Result
from absc.runs.saved_model import damage, save_model
from absc.runs.tracking import Tracker
from absc.training.classifier import Classifier, FitConfig, Selection, fit_classifier
from absc.training.trainer import TrainerConfig, build_loggers, build_trainer
from absc.vectors.config import AnyVectors
from trees.errors import InputError
from trees.io.storage import digest

log = logging.getLogger(__name__)

_PAPER_CAVEAT = "paper protocol: chosen on the test set, so the scores are optimistic"


class TrainConfig(JobConfig):
    """The settings that `configs/train.yaml` explains."""

    data: SentimentData
    also_train: SentimentData | None = None
    train_share: Annotated[float, Field(gt=0, le=1)] = 1.0
    model: AnyModel
    vectors: AnyVectors
    trees: TreeConfig | None
    impact: Annotated[ImpactConfig, Role.MACHINE]  # It counts where `trees` refers to it.
    protocol: Literal["heldout", "paper"]
    max_words: Count
    by_sentence: bool | None = None
    fit: FitConfig
    trainer: TrainerConfig
    save_model: Annotated[bool, Role.MACHINE] = True
    copy_inputs: Annotated[bool, Role.MACHINE] = True

    @model_validator(mode="after")
    def _check_needs(self) -> Self:
        if self.trees is None and "trees" in self.model.needs():
            raise InputError("This model needs trees, so trees=none will not do. Try position.")
        if self.trees and "trees" not in self.unused():
            self.trees.check()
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
        return result.validation.get(self.model.monitor)


def train(job: Job[TrainConfig]) -> Result:
    """Train a model, score it on the test set and save it, unless that is done already."""
    config = job.config
    build_trainer(config.trainer)  # Lightning checks its own settings.
    corpus, named_texts = training_corpus(config)
    pipeline, recipe = build_pipeline(job)
    pipeline.keep_whole(named_texts)
    splits = [pipeline.truncate(split) for split in (corpus.train, corpus.dev, corpus.test)]
    sizes = {name: len(split.examples) for name, split in zip(SPLITS, splits, strict=True)}
    details: dict[str, Any] = {"examples": sizes | {"cut": pipeline.report_truncation()}}

    with RunFolder(job, *_hashes(corpus, splits, pipeline)) as folder:
        if result := folder.finished(lambda path: not config.save_model or _is_intact(path)):
            return result
        torch.manual_seed(config.seed)
        network = config.model.network(pipeline.width, len(corpus.labels))
        encoded = pipeline.encode(*splits, is_corpus=True)
        training, validation, test = map(partial(Dataset, labels=corpus.labels), splits, encoded)
        is_paper = config.protocol == "paper"
        scored = ("test", test) if is_paper else ("validation", validation)

        with folder.running():
            module = Classifier(config.model, network, config.fit, config.seed)
            selection = Selection(*scored, config.fit.patience)
            loggers = build_loggers(folder.path, folder.tracker.run)
            best = fit_classifier(
                module, training, selection, config.fit, config.trainer, loggers, folder.checkpoint
            )
            scores, predictions = _test(config, network, test, corpus, folder.tracker)
            details["best_epoch"] = best.epoch
            if is_paper:
                scores["accuracy"] = best.top_accuracy
                predictions.predicted_at_best_accuracy = best.most_accurate
            else:
                details["validation"] = best.scores
            if config.save_model:
                save_model(folder.path, network, pipeline, recipe, corpus, config.copy_inputs)

            row = {"model": config.model.title() or job.names["model"]}
            if source := pipeline.config.trees:
                row["trees"] = "+".join([job.names["trees"], *source.tags()])
                details["trees"] = tree_statistics(test.encoded.views)
            details |= {"overlap": corpus.overlap(), "alarms": predictions.alarms()}
            for alarm in details["alarms"]:
                log.warning("This model %s.", alarm)
            caveats = overlap_caveats(details["overlap"])
            return folder.finish("sentiment", details, scores, predictions, caveats, row)


def training_corpus(config: TrainConfig) -> tuple[Corpus, list[str]]:
    """All that a job trains and is scored on, and those of its texts that are a named corpus's."""
    corpus = load_corpus(config.data, config.protocol)
    texts = [*corpus.train.texts, *corpus.dev.texts, *corpus.test.texts]
    named = texts if config.data.is_named else []
    if not config.data.keeps_published_split:
        corpus = corpus.without_overlap(config.data.train)
    corpus = corpus.with_share(config.train_share)
    if config.also_train:
        first_size = len(corpus.train.documents)
        corpus = corpus.with_training_data(config.also_train)
        if config.also_train.is_named:
            named += [document.text for document in corpus.train.documents[first_size:]]
    if corpus.removed_sentences:
        log.warning(
            "Left %d sentences (%d examples) out of training, as validation or test has them.",
            corpus.removed_sentences, corpus.removed_examples,
        )  # fmt: skip
    return corpus, named


def build_pipeline(job: Job[TrainConfig]) -> tuple[Pipeline, Settings]:
    """The pipeline of the parts that the job's model uses, and their settings as written."""
    config = job.config
    used = {"model", "max_words", "vectors", "trees", "by_sentence"} - config.unused()
    parts = {name: value for name, value in config if name in used}
    recipe = {name: value for name, value in job.composed.settings.items() if name in used}
    if config.model.needs():
        recipe["tokenizer"] = {"model": config.impact.model, "revision": config.impact.revision}
        parts["tokenizer"] = EncoderConfig.model_construct(**recipe["tokenizer"])
    return Pipeline(PipelineConfig.model_construct(**parts)), recipe


def tree_statistics(views: Sequence[View]) -> dict[str, float] | None:
    """The share of arcs that join neighbours, and the mean distance of a word from the aspect."""
    joins_neighbours = [abs(word - head) == 1 for view in views for word, head in view.tree.arcs]
    distances = [d for view in views for d in view.tree.distances(view.aspect) if d]
    if not distances:
        return None
    return {"neighbour_arcs": fmean(joins_neighbours), "aspect_distance": fmean(distances)}


def _hashes(
    corpus: Corpus, splits: list[Split], pipeline: Pipeline
) -> tuple[dict[str, str], dict[str, str | None]]:
    """Those of the data and of the other inputs, for the job's identity."""
    # Runs are comparable only if reading, splitting and truncation left them the same examples.
    examples = [[(e.words, e.aspect, e.label) for e in split.examples] for split in splits]
    inputs = dict(pipeline.fingerprints)
    if isinstance(pipeline.model, FineTuned):
        inputs["encoder"] = pipeline.model.checkpoint.fingerprint
    texts = {e.words: pipeline.sources.sentences(e) for split in splits for e in split.examples}
    if lengths := [list(map(len, parts)) for parts in texts.values() if len(parts) > 1]:
        inputs["sentences"] = digest(lengths)
    return {**corpus.hashes, "examples": digest(examples)}, inputs


def _is_intact(folder: Path) -> bool:
    if problem := damage(folder):
        log.warning("%s So the job trains again.", problem)
    return not problem


def _test(
    config: TrainConfig, network: nn.Module, test: Dataset, corpus: Corpus, tracker: Tracker
) -> tuple[dict[str, float], Predictions]:
    probabilities, predicted = classify(network, test.encoded.samples).max(dim=1)
    scores, counts = test.evaluate(config.model, network, predicted)
    predictions = Predictions(
        labels=corpus.labels,
        gold=test.gold.tolist(),
        predicted=predicted.tolist(),
        # Numbered before truncation, which can part two aspects of one text.
        sentence=sentence_numbers(example.sentence for example in corpus.test.examples),
        counts=counts,
    )
    tracker.log_confusion(predictions)
    if config.data.is_named if config.logger.text is None else config.logger.text:
        outcomes = zip(test.split.examples, predicted.tolist(), probabilities.tolist(), strict=True)
        rows = [
            [" ".join(e.words), " ".join(e.aspect_words), e.label, corpus.labels[choice], p]
            for e, choice, p in outcomes
        ]
        tracker.log_table(
            "predictions", ["text", "aspect", "gold", "predicted", "probability"], rows
        )
    return scores, predictions
