"""`absc adapt`: continue an encoder's pre-training on the text of a domain."""

import logging
from pathlib import Path
from typing import Annotated, Any

import torch
import transformers
from pydantic import Field
from pytorch_lightning.loggers import CSVLogger

from absc.config.component import Count
from absc.config.data import SentimentData
from absc.config.encoders import EncoderSettings
from absc.fitting.callbacks import SaveProgress
from absc.fitting.pretraining import MaskedText, Masker, Pretrainer, mean_losses
from absc.fitting.settings import OptimizerSettings, TrainerSettings
from absc.fitting.trainer import build_trainer, run_trainer
from absc.models.finetuned import is_whole_encoder, save_encoder
from absc.runs.folder import RunFolder
from absc.runs.result import Evidence, Outcome
from absc.runs.tracking import Tracker
from absc.tasks.task import Task, Work
from absc.tasks.text import training_text
from trees.encoder.checkpoint import Checkpoint, quiet_transformers
from trees.errors import InputError
from trees.io.storage import digest

log = logging.getLogger(__name__)
Fraction = Annotated[float, Field(gt=0, lt=1)]


class Adapt(Task):
    data: SentimentData
    encoder: EncoderSettings
    mask_share: Fraction
    next_sentence: bool
    held_out: Fraction
    max_pieces: Annotated[Count, Field(ge=8)]
    fit: OptimizerSettings
    trainer: TrainerSettings

    def prepare(self) -> Work:
        build_trainer(self.trainer)  # Lightning checks its own settings.
        return Adapting(self)


class Adapting(Work):
    # At the top of the folder, so that any tool can load it.
    own_files = ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json")

    def __init__(self, task: Adapt) -> None:
        self.task, self.checkpoint = task, task.encoder.checkpoint
        text = training_text(task.data)
        documents = sorted(text.documents, key=digest)
        held = max(2, round(task.held_out * len(documents)))
        if len(documents) < held + 2:
            raise InputError(f"{len(documents)} texts are too few to adapt on and hold some out.")
        self.held_out, self.documents = documents[:held], documents[held:]
        self.evidence = Evidence(text.hashes, {"encoder": self.checkpoint.fingerprint})

    def is_complete(self, folder: Path) -> bool:
        return is_whole_encoder(folder)

    def warm_up(self) -> None:
        task, checkpoint = self.task, self.checkpoint
        # The text has documents if most of its sentences stand beside another.
        sizes = list(map(len, self.documents))
        wants_pairs = task.next_sentence and 2 * sizes.count(1) < sum(sizes)
        paired = _with_next_sentence_head(checkpoint) if wants_pairs else None
        self.network = paired or _masked_lm(checkpoint)
        pieces = min(task.max_pieces, checkpoint.max_length)
        self.masker = Masker(checkpoint.tokenizer, pieces, task.mask_share, paired is not None)
        log.info("Objectives: masked LM%s.", " and next sentence" if paired else " only")
        self._warn_of_long_sentences(pieces)

    def run(self, folder: RunFolder, tracker: Tracker) -> Outcome:
        task, network, size = self.task, self.network, self.task.fit.batch_size
        loggers = [CSVLogger(folder.path, name="logs"), *tracker.lightning_loggers()]
        progress = SaveProgress(folder.checkpoint)
        trainer = build_trainer(task.trainer, callbacks=[progress], logger=loggers)
        device = trainer.strategy.root_device
        # The same masks before and after, and for every seed.
        held_out = list(self.masker.batches(self.held_out, size, "held out"))
        before = mean_losses(network, held_out, device)
        torch.manual_seed(task.seed)
        data = MaskedText(self.documents, self.masker, size, task.seed)
        run_trainer(trainer, Pretrainer(network, task.fit, task.seed), data, folder.checkpoint)
        after = mean_losses(network, held_out, device)
        save_encoder(network, self.checkpoint.tokenizer, folder.path)
        sentences = {"train": self.documents, "held_out": self.held_out}
        details = {
            "sentences": {name: sum(map(len, part)) for name, part in sentences.items()},
            "held_out_loss_before": before,
            "held_out_loss_after": after,
        }
        return Outcome("adaptation", {}, details)

    def _warn_of_long_sentences(self, pieces: int) -> None:
        sentences = [sentence for document in self.documents for sentence in document]
        encoded = self.checkpoint.tokenizer(sentences, verbose=False)["input_ids"]
        if count := sum(len(ids) > pieces for ids in encoded):
            log.warning("%d sentences are past max_pieces=%d, and lose their ends.", count, pieces)


def _masked_lm(checkpoint: Checkpoint) -> Any:
    network, missing = _load(transformers.AutoModelForMaskedLM, checkpoint)
    if missing:
        raise InputError(
            f"Adapting needs a language-model head, and {checkpoint.name!r} has none (fine-tuning "
            "drops it). Adapt the base encoder, and fine-tune afterwards."
        )
    return network


def _with_next_sentence_head(checkpoint: Checkpoint) -> Any:
    """The network with both heads, or None if the checkpoint lacks one."""
    if type(checkpoint.config) not in transformers.MODEL_FOR_NEXT_SENTENCE_PREDICTION_MAPPING:
        return None
    network, missing = _load(transformers.AutoModelForPreTraining, checkpoint)
    return None if missing else network


def _load(loader: Any, checkpoint: Checkpoint) -> tuple[Any, bool]:
    with quiet_transformers():
        network, report = loader.from_pretrained(
            checkpoint.name,
            revision=checkpoint.commit,
            dtype=torch.float32,
            output_loading_info=True,
            trust_remote_code=False,
        )
    return network, bool(report["missing_keys"])
