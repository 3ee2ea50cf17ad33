"""`absc distill`: train a small parser on another source's trees."""

import logging
import shutil
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Annotated

from pydantic import Field

from absc import paths
from absc.config.base import Count, Role
from absc.config.data import AnyData
from absc.config.encoders import EncoderConfig
from absc.config.settings import shareable
from absc.config.trees import ImpactConfig, TreeConfig, provider_fingerprint, require_parser
from absc.data.languages import training_languages
from absc.jobs.mismatches import language_caveats, require_encoder_read
from absc.jobs.unlabelled import training_sentences
from absc.runs.folder import RunFolder
from absc.runs.job import Job, JobConfig
from absc.runs.result import Result
from trees.distill import saved
from trees.distill.student import Student, StudentConfig
from trees.encoder.checkpoint import pick_device
from trees.encoder.word_states import WordStates
from trees.errors import InputError
from trees.io.storage import digest
from trees.providers.content import Controlled
from trees.tree import checked_parse

log = logging.getLogger(__name__)
_PROGRESS = "rounds"


class DistillConfig(JobConfig):
    """The settings that `configs/distill.yaml` explains."""

    data: AnyData
    other_data: dict[str, AnyData] = {}  # Those after the first of `data=[a,b,c]`.
    trees: TreeConfig
    impact: Annotated[ImpactConfig, Role.MACHINE]  # It counts where `trees` refers to it.
    encoder: EncoderConfig
    layers: Annotated[list[Count], Field(min_length=1)]
    student: StudentConfig
    max_words: Count
    device: Annotated[str, Role.MACHINE] = "auto"


def distill(job: Job[DistillConfig]) -> Result:
    """Train a parser, and a second one with the teacher's control, unless that is done already."""
    config, checkpoint = job.config, job.config.encoder.checkpoint
    states = WordStates(checkpoint, config.layers, pick_device(config.device))
    teacher = require_parser(config.trees.build())
    teachers = {saved.WEIGHTS: teacher}
    if isinstance(teacher, Controlled) and teacher.control:
        teachers[saved.CONTROL] = teacher.control
    sentences = short_sentences(config)
    texts = list(map(" ".join, sentences))
    if config.encoder.model != config.impact.model:
        require_encoder_read(config.trees, config.impact)
    caveats = language_caveats(config, [texts])
    inputs = {"encoder": checkpoint.fingerprint, "trees": provider_fingerprint(teacher)}
    files = (saved.RECIPE, saved.WEIGHTS, saved.CONTROL, _PROGRESS)

    with RunFolder(job, {"text": digest(sentences)}, inputs, files) as folder:
        if result := folder.finished(partial(_is_intact, teachers, states.width)):
            return result
        targets = {name: checked_parse(source, sentences) for name, source in teachers.items()}
        features = states.of_corpus(list(map(checkpoint.align, sentences)), paths.cache_dir())
        student = Student(features, config.student, config.seed, states.device)

        with folder.running():
            scorers = {
                name: student.learn(trees, folder.path / _PROGRESS / Path(name).stem)
                for name, trees in targets.items()
            }
            both = student.parse(scorers[saved.WEIGHTS]), targets[saved.WEIGHTS]
            heads = ([head for tree in trees for head in tree.heads] for trees in both)
            agreement = fmean(ours == theirs for ours, theirs in zip(*heads, strict=True))
            size = {"sentences": len(sentences), "words": sum(map(len, sentences))}
            made_from = {**size, "names": job.names, **shareable(job.experiment)}
            made_from["languages"] = training_languages(texts)
            saved.save_parser(folder.path, checkpoint, config.layers, made_from, scorers)
            shutil.rmtree(folder.path / _PROGRESS)
            details = {"taught": {**size, "heads_as_the_teacher": agreement}}
            return folder.finish("distillation", details, caveats=caveats)


def short_sentences(config: DistillConfig) -> list[tuple[str, ...]]:
    """The training sentences that fit `max_words` and the encoder."""
    checkpoint = config.encoder.checkpoint
    read = training_sentences([config.data, *config.other_data.values()])
    kept = [
        words
        for words in read
        if len(words) <= config.max_words
        and len(checkpoint.aligner.align(words).ids) <= checkpoint.max_length
    ]
    limit = f"past max_words={config.max_words} or the encoder's max length"
    if not kept:
        raise InputError(f"Every sentence is {limit}.")
    if len(kept) < len(read):
        log.warning("Left out %d sentences that are %s.", len(read) - len(kept), limit)
    return kept


def _is_intact(scorers: Iterable[str], width: int, folder: Path) -> bool:
    try:
        saved.read_recipe(folder)
        for name in scorers:
            saved.load_scorer(folder / name, width)
    except InputError as error:
        log.warning("%s So the parser is trained again.", error)
        return False
    return True
