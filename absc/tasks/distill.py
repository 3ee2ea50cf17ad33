"""`absc distill`: teach a small parser with another source's trees."""

import logging
import shutil
from pathlib import Path
from statistics import fmean
from typing import Annotated

from pydantic import Field

from absc.config import paths
from absc.config.component import Component, Count, Role, Share
from absc.config.data import AnyData
from absc.config.encoders import EncoderSettings
from absc.config.impact import ImpactSettings
from absc.config.settings import shareable
from absc.config.trees import TreeSettings, provider_fingerprint
from absc.probes.dependency import Dependency
from absc.runs.folder import RunFolder
from absc.runs.result import Evidence, Outcome
from absc.runs.tracking import Tracker
from absc.tasks.task import Task, Work
from absc.tasks.text import training_sentences
from trees.distill import saved
from trees.distill.states import WordStates
from trees.distill.student import Student, TrainingConfig
from trees.encoder.checkpoint import pick_device
from trees.errors import InputError
from trees.io.storage import digest
from trees.providers.content import Controlled
from trees.tree import checked_parse

log = logging.getLogger(__name__)
_PROGRESS = "rounds"


class StudentSettings(Component):
    rounds: Count
    epochs: Count
    least_steps: Count
    rank: Count
    dropout: Share
    learning_rate: Share
    weight_decay: Share
    batch_size: Count


class Distill(Task):
    data: AnyData
    also_train: AnyData | None = None
    trees: TreeSettings
    impact: Annotated[ImpactSettings, Role.MACHINE]  # It counts where `trees` refers to it.
    encoder: EncoderSettings
    layers: Annotated[list[Count], Field(min_length=1)]
    student: StudentSettings
    max_words: Count
    device: Annotated[str, Role.MACHINE] = "auto"

    def prepare(self) -> Work:
        return Distilling(self)


class Distilling(Work):
    own_files = (saved.RECIPE, saved.WEIGHTS, saved.CONTROL, _PROGRESS)

    def __init__(self, task: Distill) -> None:
        self.task, self.checkpoint = task, task.encoder.checkpoint
        self.states = WordStates(self.checkpoint, task.layers, pick_device(task.device))
        teacher = task.trees.build()
        Dependency().require_fit(teacher)
        control = teacher.control if isinstance(teacher, Controlled) else None
        self.teachers = {saved.WEIGHTS: teacher, **({saved.CONTROL: control} if control else {})}
        self.sentences = self._short_sentences()
        inputs = {"encoder": self.checkpoint.fingerprint, "trees": provider_fingerprint(teacher)}
        self.evidence = Evidence({"text": digest(self.sentences)}, inputs)

    def is_complete(self, folder: Path) -> bool:
        try:
            saved.read_recipe(folder)
            for name in self.teachers:
                saved.load_scorer(folder / name, self.checkpoint.config.hidden_size)
        except InputError as error:
            log.warning("%s So the parser is taught again.", error)
            return False
        return True

    def warm_up(self) -> None:
        task, sentences = self.task, self.sentences
        self.taught = {name: checked_parse(t, sentences) for name, t in self.teachers.items()}
        texts = list(map(self.checkpoint.align, sentences))
        lessons = TrainingConfig(**task.student.model_dump(), seed=task.seed)
        states = self.states.of_corpus(texts, paths.cache_dir())
        self.student = Student(states, lessons, self.states.device)

    def run(self, folder: RunFolder, tracker: Tracker) -> Outcome:
        scorers = {
            name: self.student.learn(trees, folder.path / _PROGRESS / Path(name).stem)
            for name, trees in self.taught.items()
        }
        both = self.student.parse(scorers[saved.WEIGHTS]), self.taught[saved.WEIGHTS]
        heads = ([head for tree in trees for head in tree.heads] for trees in both)
        text = {"sentences": len(self.sentences), "words": sum(map(len, self.sentences))}
        is_same = (ours == theirs for ours, theirs in zip(*heads, strict=True))
        made_from = {**text, "names": folder.job.names, **shareable(folder.job.experiment)}
        saved.save_parser(folder.path, self.checkpoint, self.task.layers, made_from, scorers)
        shutil.rmtree(folder.path / _PROGRESS)
        details = {"taught": {**text, "heads_as_the_teacher": fmean(is_same)}}
        return Outcome("distillation", {}, details)

    def _short_sentences(self) -> list[tuple[str, ...]]:
        task, checkpoint = self.task, self.checkpoint
        read = training_sentences([data for data in (task.data, task.also_train) if data])
        kept = [
            words
            for words in read
            if len(words) <= task.max_words
            and len(checkpoint.aligner.align(words).ids) <= checkpoint.max_length
        ]
        limit = f"past max_words={task.max_words} or the encoder's window"
        if not kept:
            raise InputError(f"Every sentence is {limit}.")
        if len(kept) < len(read):
            log.warning("Left out %d sentences that are %s.", len(read) - len(kept), limit)
        return kept
