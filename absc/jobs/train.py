"""`absc train`: one job, from files to a saved model and its test scores."""

import logging
import math
import random
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import filterfalse
from pathlib import Path
from statistics import fmean
from typing import Any

import torch

from absc.config.encoders import EncoderConfig
from absc.config.settings import Settings
from absc.config.trees import count_learnt, require_unseen
from absc.corpora.corpus import SPLITS, Corpus, Split, load_corpus, overlap_caveats
from absc.corpora.mixture import Member, Mixture
from absc.jobs.mismatches import language_caveats, require_encoder_read
from absc.jobs.train_config import TrainConfig
from absc.metrics import Predictions, ratios, sentence_numbers
from absc.models.base import Encoded, Extractor, Model, View
from absc.models.batching import classify
from absc.models.dataset import Dataset, LabelledSample, TrainingSet
from absc.models.fine_tuned import FineTuned
from absc.models.on_encoder import OnEncoder
from absc.models.pipeline import Pipeline, PipelineConfig
from absc.runs.folder import RunFolder
from absc.runs.job import Job
from absc.runs.result import CorpusResult, Result
from absc.runs.saved_model import damage, save_model
from absc.runs.tracking import Tracker
from absc.training.classifier import Classifier, Selection, fit_classifier
from absc.training.trainer import build_loggers, build_trainer
from trees.io.storage import digest

log = logging.getLogger(__name__)


def train(job: Job[TrainConfig]) -> Result:
    """Train a model, score it on each test set and save it, unless that is done already."""
    config = job.config
    build_trainer(config.trainer)  # Lightning checks its own settings.
    mixture = training_corpora(job)
    corpus, members = mixture.whole, mixture.members
    model = config.model.for_corpora(mixture.by_scheme(), corpus.labels)
    if start := model.start():
        corpus = replace(corpus, labels=start.labels)
    pipeline, recipe = build_pipeline(job, model)
    model, is_paper = pipeline.model, config.protocol == "paper"
    pipeline.keep_whole(mixture.named_texts())
    require_encoder_read(pipeline.config.trees, config.impact)
    caveats = language_caveats(config, [s.texts for member in members for s in member.splits])
    provider = pipeline.sources.provider
    # A published split may repeat a few test sentences in training, which has its own caveat.
    require_unseen(provider, filterfalse(corpus.train.hashes.overlaps, corpus.test.texts))
    splits = [pipeline.truncate(split) for member in members for split in member.splits]
    sizes = {name: len(getattr(corpus, name).examples) for name in SPLITS}
    details: dict[str, Any] = {"examples": sizes | {"cut": pipeline.report_truncation()}}

    with RunFolder(job, *_hashes(corpus, splits, pipeline)) as folder:
        if result := folder.finished(lambda path: not config.save_model or _is_intact(path)):
            return result
        torch.manual_seed(config.seed)
        network = model.network(pipeline.width, len(corpus.labels))
        encoded = pipeline.encode(*splits, is_corpus=True)
        if is_paper or config.fit.per_aspect or folder.began_per_aspect():
            encoded = list(map(Encoded.per_aspect, encoded))
        datasets = list(map(partial(Dataset, labels=corpus.labels), splits, encoded))
        training, validation, test = (
            {member.name: dataset for member, dataset in zip(members, datasets[n::3], strict=True)}
            for n in range(len(SPLITS))
        )
        weights = {member.name: member.weight for member in members if member.weight}
        rows = TrainingSet(
            [training[name] for name in weights],
            list(weights.values()),
            partial(_augment, pipeline, corpus.labels),
        )
        split, scored = ("test", test) if is_paper else ("validation", validation)
        selection = Selection(split, {name: scored[name] for name in weights}, config.fit.patience)

        with folder.running():
            module = Classifier(model, network, len(corpus.labels), config.fit, config.seed)
            loggers = build_loggers(folder.path, folder.tracker.run)
            fit_classifier(
                module, rows, selection, config.fit, config.trainer, loggers, folder.checkpoint
            )
            results = {
                member.name: _test(
                    job, module, member, test[member.name], selection, folder.tracker
                )
                for member in members
            }
            first, *_ = results.values()
            details["best_epoch"] = selection.epoch
            if first.validation:
                details["validation"] = first.validation
            if config.save_model:
                save_model(folder.path, network, pipeline, recipe, corpus, config.copy_inputs)

            row = {"model": pipeline.config.model.title() or job.names["model"]}
            if isinstance(model, OnEncoder):
                row["model"] += f"+{Path(model.states.checkpoint.name).name}"
            if source := pipeline.config.trees:
                row["trees"] = "+".join([job.names["trees"], *source.tags()])
                details["trees"] = tree_statistics(test[members[0].name].encoded.views)
            details |= {"overlap": corpus.overlap(), "alarms": first.predictions.alarms()}
            for alarm in details["alarms"]:
                log.warning("This model %s.", alarm)
            caveats += overlap_caveats(details["overlap"])
            if learnt := count_learnt(provider, corpus.dev.texts):
                caveats.append(f"the trees' model learnt from {learnt} validation sentences")
            corpora = results if len(members) > 1 else None
            return folder.finish(
                "sentiment", details, first.scores, first.predictions, caveats, row, corpora
            )


def training_corpora(job: Job[TrainConfig]) -> Mixture:
    """All that a job trains and is scored on."""
    config = job.config
    corpora = {job.names["data"].partition("+")[0]: config.data, **config.other_data}
    weights, schemes = config.data_weights or [1] * len(corpora), config.data_schemes or corpora
    members = []
    for (name, data), weight, scheme in zip(corpora.items(), weights, schemes, strict=True):
        corpus = load_corpus(
            data, config.protocol, isinstance(config.model, Extractor), config.fold
        )
        if not data.keeps_published_split:
            corpus = corpus.without_overlap(str(data.train), [corpus.dev, corpus.test])
        if weight:
            corpus = corpus.with_share(config.train_share)
        members.append(Member(name, corpus, weight, scheme, data.is_named))
    mixture = Mixture.of(members)
    if mixture.whole.removed_sentences:
        log.warning(
            "Left %d sentences (%d examples) out of training, as validation or test has them.",
            mixture.whole.removed_sentences, mixture.whole.removed_examples,
        )  # fmt: skip
    return mixture


def build_pipeline(job: Job[TrainConfig], model: Model) -> tuple[Pipeline, Settings]:
    """The pipeline of the parts that the job's `model` uses, and their settings as written."""
    config = job.config
    used = {"model", "max_words", "vectors", "trees", "by_sentence"} - config.unused()
    parts: Settings = {name: value for name, value in config if name in used} | {"model": model}
    recipe = {name: value for name, value in job.composed.settings.items() if name in used}
    if learnt := model.learnt_settings():
        recipe["model"] = recipe["model"] | learnt
    if model.needs():
        recipe["tokenizer"] = {"model": config.impact.model, "revision": config.impact.revision}
        parts["tokenizer"] = EncoderConfig.model_construct(**recipe["tokenizer"])
    return Pipeline(PipelineConfig.model_construct(**parts)), recipe


def tree_statistics(views: Sequence[View]) -> dict[str, float] | None:
    """The share of arcs that join neighbours, and the mean distance of a word from the aspect.

    A graph's links count by their weight, and words that it leaves out of reach do not count.
    """
    distances = [d for view in views for d in view.tree.distances(view.aspect) if 0 < d < math.inf]
    if not distances:
        return None
    weights = [view.tree.weights.astype(float) for view in views]
    beside = sum(each.trace(1) + each.trace(-1) for each in weights)
    share = beside / sum(each.sum() - each.trace() for each in weights)
    return {"neighbour_arcs": float(share), "aspect_distance": fmean(distances)}


def _hashes(
    corpus: Corpus, splits: list[Split], pipeline: Pipeline
) -> tuple[dict[str, str], dict[str, str | None]]:
    """Those of the data and of the other inputs, for the job's identity."""
    # Runs are comparable only if reading, splitting and truncation left them the same examples.
    examples = [[(e.words, e.aspect, e.label) for e in split.examples] for split in splits]
    inputs = dict(pipeline.fingerprints)
    if isinstance(pipeline.model, FineTuned):
        inputs["encoder"] = pipeline.model.checkpoint.fingerprint
    if isinstance(pipeline.model, OnEncoder):
        inputs["encoder"] = pipeline.model.states.checkpoint.fingerprint
    texts = {e.words: pipeline.sources.sentences(e) for split in splits for e in split.examples}
    if lengths := [list(map(len, parts)) for parts in texts.values() if len(parts) > 1]:
        inputs["sentences"] = digest(lengths)
    return {**corpus.hashes, "examples": digest(examples)}, inputs


def _is_intact(folder: Path) -> bool:
    if problem := damage(folder):
        log.warning("%s So the job trains again.", problem)
    return not problem


def _augment(
    pipeline: Pipeline, labels: list[str], split: Split, generator: random.Random
) -> list[LabelledSample]:
    added = pipeline.truncate(pipeline.model.augment(split, generator))
    return Dataset(added, pipeline.encode(added)[0], labels).rows if added.documents else []


def _test(
    job: Job[TrainConfig],
    module: Classifier,
    member: Member,
    test: Dataset,
    selection: Selection,
    tracker: Tracker,
) -> CorpusResult:
    """Score the chosen checkpoint on one corpus's test set."""
    config, labels = job.config, test.labels
    probabilities, predicted = classify(module.network, test.encoded.samples).max(dim=1)
    counts = test.extraction_counts(module.model, module.network)
    scores = module.test_scores(member.name, predicted, test.gold) | ratios(counts)
    predictions = Predictions(
        labels=labels,
        gold=test.gold.tolist(),
        predicted=predicted.tolist(),
        # Numbered before truncation, which can part two aspects of one text.
        sentence=sentence_numbers(example.sentence for example in member.corpus.test.examples),
        counts=counts,
    )
    prefix = f"{member.name}/" if config.other_data else ""
    tracker.log_confusion(predictions, f"{prefix}confusion_matrix")
    if member.is_named if config.logger.text is None else config.logger.text:
        outcomes = zip(test.split.examples, predicted.tolist(), probabilities.tolist(), strict=True)
        rows = [
            [" ".join(e.words), " ".join(e.aspect_words), e.label, labels[choice], p]
            for e, choice, p in outcomes
        ]
        columns = ["text", "aspect", "gold", "predicted", "probability"]
        tracker.log_table(f"{prefix}predictions", columns, rows)

    best = selection.best.get(member.name)
    if best and config.protocol == "paper":
        scores["accuracy"] = best.top_accuracy
        predictions.predicted_at_best_accuracy = best.most_accurate
    validation = best.scores if best and config.protocol != "paper" else {}
    return CorpusResult(scores=scores, validation=validation, predictions=predictions)
