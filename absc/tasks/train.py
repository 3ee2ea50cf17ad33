"""`absc train`: one job, from files to a saved model and its test scores."""

from dataclasses import replace
from typing import Any

import torch
from pytorch_lightning.loggers import CSVLogger

from absc.config.settings import call
from absc.corpora.corpus import Corpus, load_corpus
from absc.corpora.cutting import Cutter
from absc.corpora.example import Example
from absc.fitting.callbacks import Best
from absc.fitting.lightning import FitSettings, Split
from absc.fitting.trainer import build_trainer, fit_network
from absc.models.batches import probabilities
from absc.models.metrics import classification_scores
from absc.models.pipeline import Encoded, Pipeline, recipe_of
from absc.models.proximity import tree_statistics
from absc.runs.folder import RunFolder
from absc.runs.job import Job
from absc.runs.result import Result, make_result
from absc.runs.saved_model import save_model
from absc.runs.tracking import track
from trees.io.storage import digest


def train(job: Job) -> Result:
    config = job.config
    fit = call(FitSettings, "fit", config["fit"])
    build_trainer(config["trainer"], fit)
    corpus = call(load_corpus, "data", config["data"], protocol=config["protocol"])
    pipeline = Pipeline(recipe_of(config))
    corpus = _cut(corpus, pipeline.cutter)
    with RunFolder(job, corpus.hashes, pipeline.fingerprints) as folder:
        return folder.finished() or _run(folder, corpus, pipeline, fit)


def _run(folder: RunFolder, corpus: Corpus, pipeline: Pipeline, fit: FitSettings) -> Result:
    config, classes = folder.job.config, len(corpus.labels)
    is_paper = config["protocol"] == "paper"
    torch.manual_seed(config["seed"])
    network = pipeline.build_network(classes)
    encoded = pipeline.encode([*corpus.train, *corpus.dev, *corpus.test], whole_corpus=True)
    training, validation, test = _splits(corpus, encoded)

    folder.begin()
    with track(folder.job, folder.attempt, folder.group) as tracker:
        best = fit_network(
            network,
            training,
            test if is_paper else validation,
            selection_name="test" if is_paper else "validation",
            classes=classes,
            seed=config["seed"],
            fit=fit,
            trainer_settings=config["trainer"],
            loggers=[CSVLogger(folder.path, name="logs"), *tracker.lightning_loggers()],
            checkpoint=folder.checkpoint,
        )
        chances = probabilities(network, test.items)
        predicted = chances.argmax(dim=1)
        scores = classification_scores(predicted, test.gold, classes)
        predictions = {
            "labels": corpus.labels,
            "gold": test.gold.tolist(),
            "predicted": predicted.tolist(),
            "sentence": corpus.test_sentences,
        }
        if is_paper:
            scores["accuracy"] = best.top_accuracy
            predictions["predicted_at_best_accuracy"] = best.most_accurate

        details = _details(corpus, encoded, best, pipeline.cutter.count)
        result = make_result(folder, "sentiment", scores, details, predictions)
        save_model(folder.path, network, pipeline, corpus.labels, config["copy_inputs"])
        tracker.log_result(result)
        tracker.log_predictions(corpus.test, corpus.labels, chances.tolist())
        folder.finish(result)
    return result


def _cut(corpus: Corpus, cutter: Cutter) -> Corpus:
    train, dev, test = (
        [cutter.cut(example) for example in split]
        for split in (corpus.train, corpus.dev, corpus.test)
    )
    cutter.warn()
    # Runs are comparable only if reading, splitting and cutting left them the same examples.
    examples = digest([[(e.words, e.aspect, e.label) for e in part] for part in (train, dev, test)])
    hashes = {**corpus.hashes, "examples": examples}
    return replace(corpus, train=train, dev=dev, test=test, hashes=hashes)


def _splits(corpus: Corpus, encoded: Encoded) -> tuple[Split, Split, Split]:
    items = iter(encoded.items)

    def take(examples: list[Example]) -> Split:
        gold = [corpus.labels.index(str(example.label)) for example in examples]
        return Split([next(items) for _ in examples], torch.tensor(gold))

    return take(corpus.train), take(corpus.dev), take(corpus.test)


def _details(corpus: Corpus, encoded: Encoded, best: Best, cut: int) -> dict[str, Any]:
    sizes = {"train": len(corpus.train), "dev": len(corpus.dev), "test": len(corpus.test)}
    details: dict[str, Any] = {"examples": {**sizes, "cut": cut}, "best_epoch": best.epoch}
    if corpus.dev:
        details["validation"] = best.scores
    if encoded.trees:
        aspects = [example.aspect for example in corpus.test]
        details["trees"] = tree_statistics(encoded.trees[-len(aspects) :], aspects)
    return details
