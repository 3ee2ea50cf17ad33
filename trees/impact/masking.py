"""Perturbed Masking, which turns a text into an impact matrix."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from trees.encoder import int8
from trees.encoder.alignment import Subwords
from trees.encoder.bert import Bert, is_bert_like
from trees.encoder.checkpoint import open_checkpoint, pick_device
from trees.encoder.precision import FULL_PRECISION, PRECISIONS
from trees.errors import InputError, require_choice, require_integer
from trees.impact.encoders import Encoder, OptimisedEncoder, TransformersEncoder
from trees.impact.methods import METHODS
from trees.impact.metrics import METRICS
from trees.impact.passes import batch_size
from trees.impact.readout import Progress, Reading, Readout

log = logging.getLogger(__name__)

_CPU_MEMORY_MB, _GPU_MEMORY_MB = 40, 2048
_ROUNDED_MATMUL = {"tf32": "high", "bf16": "medium"}  # As stored recipes name them.


class PerturbedMasking:
    """A measure of how much masking one word changes a masked language model's view of another.

    Args:
        model: A name on the Hugging Face hub, or a folder.
        method: `exact`, the `fast` estimate, or that estimate `refined` where the tree is in doubt.
        revision: A branch, tag or commit of that name on the hub.
        layer: The layer to read, counted from 1, or from the end if negative.
        metric: `dist` between hidden states, or the drop in the true subword's `prob` or `logit`.
        refine: With `fast`, how many of each word's strongest partners to recompute exactly. With
            `refined`, the exact pairs for each word, where 0 stands for 3.
        precision: The number format of the linear layers: `float32`, `bfloat16` or `int8`.
        random_weights: Whether to keep only the architecture, and draw the weights at random.
        seed: The seed of the random weights.
        device: `auto`, `cpu`, `cuda`, `cuda:1` and so on.
        memory_mb: The working memory of a batch. It changes only the speed.
    """

    def __init__(
        self,
        model: str | Path = "google-bert/bert-base-uncased",
        method: str = "exact",
        *,
        revision: str | None = None,
        layer: int = -1,
        metric: str = "dist",
        refine: int = 0,
        precision: str = FULL_PRECISION,
        random_weights: bool = False,
        seed: int = 0,
        device: str = "auto",
        memory_mb: int | None = None,
    ) -> None:
        require_choice("impact.method", method, METHODS)
        require_integer("impact.refine", refine, least=0)
        require_integer("impact.seed", seed, least=0)
        self.method, self.refine = method, refine
        self.algorithm = METHODS[method](refine)
        require_choice("impact.precision", precision, PRECISIONS)
        self.precision, self._number_format = precision, PRECISIONS[precision]
        self._requested_device = pick_device(device)
        self.device = (
            torch.device("cpu") if self._number_format.quantised else self._requested_device
        )
        if memory_mb is None:
            memory_mb = _CPU_MEMORY_MB if self.device.type == "cpu" else _GPU_MEMORY_MB
        require_integer("impact.memory_mb", memory_mb, least=1)
        self.memory = memory_mb * 2**20
        self.shares_batches = self.device.type != "cpu"  # One sentence keeps a CPU busy.
        self._random_seed = seed if random_weights else None

        self.checkpoint = open_checkpoint(model, revision)
        if self.checkpoint.tokenizer.mask_token_id is None:
            raise InputError(f"{str(model)!r} has no mask token; use a masked language model.")
        if self.algorithm.needs_optimised_encoder and not self.is_optimised:
            raise InputError(f"{str(model)!r} is not a BERT or RoBERTa model; use impact=exact.")
        if precision != FULL_PRECISION and not self.is_optimised:
            raise InputError(
                f"{str(model)!r} is not a BERT or RoBERTa model; use impact.precision=float32."
            )
        if self._number_format.quantised:
            int8.require_support(self.checkpoint.config.hidden_act)
        self.reading = self.reading_at(layer, metric)
        self._encoders: dict[bool, Encoder] = {}

    def impact(self, words: Sequence[str]) -> np.ndarray:
        """Compute the impact matrix of a sentence, without any cache.

        Args:
            words: The sentence.

        Returns:
            [words, words], where `[i, j]` is the impact of word j on word i.
        """
        return self.measure(self.checkpoint.align(words), [self.reading])[self.reading]

    def span_impact(self, spans: Sequence[str]) -> np.ndarray:
        """Compute the impact between stretches of text, such as clauses, without any cache.

        Args:
            spans: The consecutive stretches of one text.

        Returns:
            [spans, spans], where `[i, j]` is the impact of span j on span i.
        """
        subwords = self.checkpoint.align(spans, are_spans=True)
        return self.measure(subwords, [self.reading])[self.reading]

    @property
    def is_optimised(self) -> bool:
        """Whether the model runs on `OptimisedEncoder`, as BERT and RoBERTa do."""
        return is_bert_like(self.checkpoint.config)

    @property
    def depth(self) -> int:
        """The number of the encoder's layers."""
        return int(self.checkpoint.config.num_hidden_layers)

    def reading_at(self, layer: int, metric: str) -> Reading:
        """Check a layer and a metric for this encoder.

        Args:
            layer: Counted from 1, or from the end if negative.
            metric: `dist`, `prob` or `logit`.

        Returns:
            The two, with the layer counted from 1.
        """
        require_choice("impact.metric", metric, METRICS)
        if type(layer) is not int or not 1 <= abs(layer) <= self.depth:
            raise InputError(
                f"impact.layer must be from 1 to {self.depth}, or from -{self.depth} to -1 to "
                f"count from the end; got {layer!r}."
            )
        layer = layer if layer > 0 else self.depth + 1 + layer
        if METRICS[metric].needs_head and layer != self.depth:
            raise InputError(f"impact.metric={metric} reads the last layer, not layer {layer}.")
        return Reading(layer, metric)

    def recipe(self, reading: Reading) -> dict[str, Any]:
        """Describe everything but the text that changes a matrix.

        Args:
            reading: The layer and the metric.

        Returns:
            A JSON object. Stored cache keys are its hash, so its layout must not change.
        """
        # A caller may have allowed TF32. torch's older getter raises once the newer setter is used.
        backend = torch.backends.cuda if self.device.type == "cuda" else torch.backends.mkldnn
        matmul = _ROUNDED_MATMUL.get(backend.matmul.fp32_precision)
        is_random = self._random_seed is not None
        return {
            "architecture": self.checkpoint.architecture_id,
            "weights": f"random-{self._random_seed}" if is_random else self.checkpoint.weights_id,
            "mask_id": self.checkpoint.tokenizer.mask_token_id,
            "layer": reading.layer,
            "metric": reading.metric,
            **self.algorithm.recipe(),
            "precision": f"{self.precision}-{matmul}" if matmul else self.precision,
        }

    def measure(
        self, subwords: Subwords, readings: list[Reading], progress: Progress | None = None
    ) -> dict[Reading, np.ndarray]:
        """Compute a text's matrices for several layers and metrics, from one set of passes.

        Args:
            subwords: The tokenised text.
            readings: The layers and metrics.
            progress: Called with each further number of subwords that have been encoded.

        Returns:
            One matrix [units, units] for each reading.
        """
        return self.measure_group([subwords], readings, progress)[0]

    @torch.inference_mode()
    def measure_group(
        self, texts: Sequence[Subwords], readings: list[Reading], progress: Progress | None = None
    ) -> list[dict[Reading, np.ndarray]]:
        """Compute the matrices of texts that share batches.

        Args:
            texts: Tokenised texts of one length, such as one of the `groups`.
            readings: The layers and metrics.
            progress: Called with each further number of subwords that have been encoded.

        Returns:
            For each text, what `measure` returns.
        """
        readouts = [Readout(subwords, readings, self.device, progress) for subwords in texts]
        if with_pairs := [readout for readout in readouts if readout.subwords.units > 1]:
            self.algorithm.measure(self.encoder(readings), with_pairs, self.memory)
        return [
            {reading: matrix.cpu().numpy() for reading, matrix in readout.matrices.items()}
            for readout in readouts
        ]

    def groups(self, texts: Sequence[Subwords], readings: list[Reading]) -> list[list[Subwords]]:
        """Group texts for `measure_group`.

        Args:
            texts: Tokenised texts.
            readings: The layers and metrics that will be measured.

        Returns:
            Groups of one length that each fill about a batch. On a CPU, each text is alone.
        """
        if not self.shares_batches:
            return [[subwords] for subwords in texts]
        groups: list[list[Subwords]] = []
        open_groups: dict[int, list[Subwords]] = {}
        for subwords in texts:
            length = len(subwords.ids)
            capacity = length * batch_size(self.encoder(readings), length, self.memory)
            if (
                length not in open_groups
                or sum(map(self.cost, [*open_groups[length], subwords])) > capacity
            ):
                open_groups[length] = []
                groups.append(open_groups[length])
            open_groups[length].append(subwords)
        return groups

    def cost(self, subwords: Subwords) -> int:
        """Estimate the work for a text, as the number of subwords that the encoder processes."""
        return self.algorithm.cost(subwords)

    def encoder(self, readings: list[Reading]) -> Encoder:
        """The loaded encoder, with a language-model head if one of the `readings` needs it."""
        need_head = any(reading.definition.needs_head for reading in readings)
        if need_head not in self._encoders:
            self._encoders = {need_head: self._load(need_head)}
        return self._encoders[need_head]

    def _load(self, need_head: bool) -> Encoder:
        if self._number_format.drawback and not self._number_format.gains(self._requested_device):
            log.warning(self._number_format.drawback)
        checkpoint = self.checkpoint
        if self.is_optimised and self._random_seed is None and not need_head:
            bert = checkpoint.load_frozen_encoder().to(self.device)
            return OptimisedEncoder(bert, None, checkpoint, self._number_format)

        if self._random_seed is None:
            model, has_head = checkpoint.load("AutoModelForMaskedLM")
            if need_head and not has_head:
                raise InputError(
                    f"This metric needs a language-model head, and {checkpoint.name!r} has none "
                    "(fine-tuning drops it). Use impact.metric=dist."
                )
        else:
            model = checkpoint.random_masked_lm(self._random_seed)
        model.requires_grad_(False).to(self.device)
        if not self.is_optimised:
            return TransformersEncoder(model, checkpoint.tokenizer.mask_token_id)
        bert = Bert.from_weights(checkpoint.config, model.state_dict())
        head = model.get_submodule("cls" if hasattr(model, "cls") else "lm_head")
        return OptimisedEncoder(bert, head, checkpoint, self._number_format)
