"""`absc adapt`: continue an encoder's pre-training on the text of a domain."""

import logging
from itertools import chain
from typing import Annotated

import transformers
from pydantic import Field

from absc.config.base import Count, Fraction
from absc.config.data import SentimentData
from absc.config.encoders import EncoderConfig
from absc.jobs.mismatches import language_caveats
from absc.jobs.unlabelled import training_text
from absc.models.fine_tuned import is_whole_encoder, save_encoder
from absc.runs.folder import RunFolder
from absc.runs.job import Job, JobConfig
from absc.runs.result import Result
from absc.training.pretraining import Masker, Pretrainer, pretrain
from absc.training.trainer import OptimizerConfig, TrainerConfig, build_loggers, build_trainer
from trees.encoder.checkpoint import Checkpoint
from trees.errors import InputError
from trees.io.storage import digest

log = logging.getLogger(__name__)
# They lie at the top of the folder, so that any tool can load it.
_FILES = ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json")


class AdaptConfig(JobConfig):
    """The settings that `configs/adapt.yaml` explains."""

    data: SentimentData
    encoder: EncoderConfig
    mask_share: Fraction
    next_sentence: bool
    held_out: Fraction
    max_pieces: Annotated[Count, Field(ge=8)]
    fit: OptimizerConfig
    trainer: TrainerConfig


def adapt(job: Job[AdaptConfig]) -> Result:
    """Pre-train an encoder further and save it, unless that is done already."""
    config, checkpoint = job.config, job.config.encoder.checkpoint
    build_trainer(config.trainer)  # Lightning checks its own settings.
    documents, hashes = training_text(config.data)
    caveats = language_caveats(config, [list(map(" ".join, documents))])
    documents.sort(key=digest)
    held = max(2, round(config.held_out * len(documents)))
    if len(documents) < held + 2:
        raise InputError(f"{len(documents)} texts are too few to adapt on and hold some out.")
    held_out, documents = documents[:held], documents[held:]

    with RunFolder(job, hashes, {"encoder": checkpoint.fingerprint}, _FILES) as folder:
        if result := folder.finished(is_whole_encoder):
            return result
        sentences = list(chain(*documents))
        # The text has documents if most of its sentences stand beside another.
        has_pairs = 2 * sum(len(document) == 1 for document in documents) < len(sentences)
        network, paired = _load(checkpoint, config.next_sentence and has_pairs)
        limit = min(config.max_pieces, checkpoint.max_length)
        log.info("Objectives: masked LM%s.", " and next sentence" if paired else " only")
        encoded = checkpoint.tokenizer(sentences, verbose=False)["input_ids"]
        if too_long := sum(len(ids) > limit for ids in encoded):
            log.warning("%d sentences are past max_pieces=%d, and are truncated.", too_long, limit)

        with folder.running():
            masker = Masker(checkpoint.tokenizer, limit, config.mask_share, paired)
            module = Pretrainer(network, config.fit, config.seed)
            loggers = build_loggers(folder.path, folder.tracker.run)
            before, after = pretrain(
                module, masker, documents, held_out, config.trainer, loggers, folder.checkpoint
            )
            save_encoder(network, checkpoint.tokenizer, folder.path)
            details = {
                "sentences": {"train": len(sentences), "held_out": sum(map(len, held_out))},
                "held_out_loss_before": before,
                "held_out_loss_after": after,
            }
            return folder.finish("adaptation", details, caveats=caveats)


def _load(checkpoint: Checkpoint, wants_pairs: bool) -> tuple[transformers.PreTrainedModel, bool]:
    """The network, and whether it predicts the next sentence, which takes a second head."""
    kinds = transformers.MODEL_FOR_NEXT_SENTENCE_PREDICTION_MAPPING
    if wants_pairs and type(checkpoint.config) in kinds:
        network, has_heads = checkpoint.load("AutoModelForPreTraining")
        if has_heads:
            return network, True
    network, has_head = checkpoint.load("AutoModelForMaskedLM")
    if not has_head:
        raise InputError(
            f"Adapting needs a language-model head, and {checkpoint.name!r} has none (fine-tuning "
            "drops it). Adapt the base encoder, and fine-tune afterwards."
        )
    return network, False
