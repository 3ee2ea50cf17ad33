"""Encoders of masked inputs: an optimised one for BERT and RoBERTa, and one for any model."""

from typing import TYPE_CHECKING, Protocol, cast

import torch
from torch import Tensor, nn

from trees.encoder import int8, kernels
from trees.encoder.bert import Bert, BertLayer
from trees.encoder.checkpoint import Checkpoint
from trees.encoder.layers import Layer
from trees.encoder.precision import Precision
from trees.impact.metrics import Metric
from trees.impact.readout import Features, Reading

if TYPE_CHECKING:
    from transformers import PreTrainedModel

_HEAD_ROWS = 256  # Bounds the [rows, vocabulary] logits.
_FLOAT_BYTES = 4
_SAMPLE_LENGTH = 24


class Encoder(Protocol):
    """A masked language model, as the impact methods use it."""

    def read(self, ids: Tensor, texts: Tensor, masked: Tensor, readings: list[Reading]) -> Features:
        """Encode a batch of masked copies of texts.

        Args:
            ids: The subword ids of the texts, [texts, length].
            texts: For each copy, its row of `ids`, [batch].
            masked: The positions to mask, [batch, length].
            readings: The layers and metrics to read.

        Returns:
            The features of the masked subwords, in the order of `masked.nonzero()`.
        """

    def bytes_per_subword(self, length: int) -> int:
        """The working memory that one subword needs, in a batch of texts of this `length`."""


def _sample_ids(checkpoint: Checkpoint) -> Tensor:
    """The calibration sample for int8, [rows, length]: fixed text, masked in two ways."""
    subwords = checkpoint.aligner.align(int8.SAMPLE_TEXT.split())
    ids, start, end = torch.tensor(subwords.ids), subwords.bounds[0], subwords.bounds[-1]
    length = min(_SAMPLE_LENGTH, checkpoint.max_length - (len(ids) - (end - start)))
    rows = ids[start:end].unfold(0, length, length).repeat(2, 1, 1)
    rows[0, :, 2::7] = rows[1, :, 5::7] = checkpoint.tokenizer.mask_token_id
    return torch.stack([torch.cat([ids[:start], row, ids[end:]]) for row in rows.flatten(0, 1)])


class OptimisedEncoder:
    """An `Encoder` for BERT and RoBERTa.

    Masked copies share their first projection, and the last layer is computed only at the masks.

    Args:
        bert: The weights, on the device to run on.
        head: The language-model head, if a metric needs it.
        checkpoint: The source of the tokenizer.
        precision: The number format of the linear layers.
    """

    def __init__(
        self, bert: Bert, head: nn.Module | None, checkpoint: Checkpoint, precision: Precision
    ) -> None:
        self._device = bert.get_input_embeddings().weight.device
        if self._device.type == "cpu":
            # Once it has freed a large block, glibc keeps freed activations for the next layer.
            torch.empty(2**25 - 2**16, dtype=torch.uint8)
        self._checkpoint, self._config = checkpoint, bert.config
        self._embeddings, self._head = bert.embeddings, head
        self.layers = self._optimise(cast(list[BertLayer], list(bert.layers)), precision)

    def _optimise(self, plain: list[BertLayer], precision: Precision) -> list[Layer]:
        dtype = getattr(torch, precision.dtype)
        if not precision.quantised:
            return [Layer(layer, kernels.choose(self._device, dtype), dtype) for layer in plain]
        int8.require_support(self._config.hidden_act)
        layers = [Layer(layer, kernels.portable, dtype) for layer in plain]
        sample = self._embeddings(_sample_ids(self._checkpoint))
        for layer in layers:
            sample = layer.quantise(sample, self._config.hidden_act)
        return layers

    def bytes_per_subword(self, length: int) -> int:
        config = self._config
        widths = 2 * config.intermediate_size + 8 * config.hidden_size
        return int(_FLOAT_BYTES * (widths + 2 * config.num_attention_heads * length))

    def embed(self, ids: Tensor) -> Tensor:
        """Embed `ids` [texts, length], and a last row of masks: [texts + 1, length, width]."""
        masks = torch.full_like(ids[:1], self._checkpoint.tokenizer.mask_token_id)
        return self._embeddings(torch.cat([ids, masks]))

    def first_projection(self, embedded: Tensor, sources: Tensor) -> Tensor:
        """The first layer's `project`, where `sources` [batch, length] picks rows of `embedded`.

        Before any attention a position is either as written or masked, so just those are projected.
        """
        positions = torch.arange(sources.shape[1], device=sources.device)
        return self.layers[0].project(embedded)[:, sources, :, positions].permute(2, 0, 3, 1, 4)

    def features(
        self, states: Tensor, true_ids: Tensor, readings: list[Reading], layer: int
    ) -> Features:
        """What the readings at `layer` need of its output `states` [subwords, width]."""
        return {
            reading: self._scores(reading.definition, states, true_ids)
            if reading.definition.needs_head
            else states
            for reading in readings
            if reading.layer == layer
        }

    def read(self, ids: Tensor, texts: Tensor, masked: Tensor, readings: list[Reading]) -> Features:
        depth = max(reading.layer for reading in readings)
        true_ids = ids[texts][masked]
        embedded, sources = self.embed(ids), torch.where(masked, len(ids), texts[:, None])
        states = embedded[sources, torch.arange(ids.shape[1], device=ids.device)]
        shared = self.first_projection(embedded, sources)

        features: dict[Reading, Tensor] = {}
        for number, layer in enumerate(self.layers[: depth - 1], start=1):
            states = layer.forward(states, shared if number == 1 else None)
            features |= self.features(states[masked], true_ids, readings, number)
        last = self.layers[depth - 1].forward_at(states, masked)
        return {**features, **self.features(last, true_ids, readings, depth)}

    def _scores(self, metric: Metric, states: Tensor, true_ids: Tensor) -> Tensor:
        assert self._head is not None
        chunks = zip(states.split(_HEAD_ROWS), true_ids.split(_HEAD_ROWS), strict=True)
        return torch.cat([metric.of_true_subword(self._head(rows), ids) for rows, ids in chunks])


class TransformersEncoder:
    """An `Encoder` for any masked language model, through its own forward pass.

    Args:
        model: A masked language model of transformers, on the device to run on.
        mask_id: The id of its mask token.
    """

    def __init__(self, model: "PreTrainedModel", mask_id: int) -> None:
        self._model = model
        self._mask_id = mask_id

    def bytes_per_subword(self, length: int) -> int:
        config = self._model.config
        widths = (config.num_hidden_layers + 16) * config.hidden_size + config.vocab_size
        return int(_FLOAT_BYTES * (widths + 2 * config.num_attention_heads * length))

    def read(self, ids: Tensor, texts: Tensor, masked: Tensor, readings: list[Reading]) -> Features:
        needs_head = any(reading.definition.needs_head for reading in readings)
        output = (self._model if needs_head else self._model.base_model)(
            input_ids=torch.where(masked, self._mask_id, ids[texts]), output_hidden_states=True
        )
        return {
            reading: reading.definition.of_true_subword(output.logits[masked], ids[texts][masked])
            if reading.definition.needs_head
            else output.hidden_states[reading.layer][masked]
            for reading in readings
        }
