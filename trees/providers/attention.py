"""Trees and graphs from the attention of an encoder or a causal language model."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from trees.decode.eisner import eisner_batch
from trees.encoder.alignment import Subwords
from trees.encoder.batches import map_batches, padded_inputs, word_masks
from trees.encoder.checkpoint import open_checkpoint, pick_device
from trees.errors import InputError, excerpt
from trees.io.storage import Cache, digest
from trees.tree import Graph, Sentences, Structure

FORMAT = 1  # Of the cache of matrices.
_BATCH_SIZE = 8  # A batch holds the attention of every head.


class Head(NamedTuple):
    """A layer and a head, each counted from 1. None stands for the mean over all."""

    layer: int | None
    head: int | None


class AttentionTrees:
    """The best projective tree of the attention between words, in both directions together.

    A word attends as its subwords do on average, and gets the sum of what they get. The root is
    likelier if it gets much attention. Special tokens are left out.

    Args:
        model: A name on the Hugging Face hub, or a folder.
        layer: Counted from 1, or from the end if negative. By default, the mean of all layers.
        head: Of that layer, counted from 1. By default, the mean of its heads.
        revision: A branch, tag or commit of that name on the hub.
        graph: Whether to give that attention as a `Graph`, with no decoding.
        device: `auto`, `cpu`, `cuda`, `cuda:1` and so on.
        cache: A folder in which each sentence's attention is kept.
    """

    machine_settings = ("device",)

    def __init__(
        self,
        model: str | Path = "google-bert/bert-base-uncased",
        layer: int | None = None,
        head: int | None = None,
        *,
        revision: str | None = None,
        graph: bool = False,
        device: str = "auto",
        cache: str | Path | None = None,
    ) -> None:
        self.checkpoint, self.gives_graphs = open_checkpoint(model, revision), graph
        config = self.checkpoint.config
        if not hasattr(config, "num_attention_heads"):
            raise InputError(f"{self.checkpoint.name!r} has no attention heads.")
        self.depth, self.heads = config.num_hidden_layers, config.num_attention_heads
        if head is not None and (type(head) is not int or not 1 <= head <= self.heads):
            has = f"{self.checkpoint.name!r} has {self.heads} heads in a layer"
            raise InputError(f"{has}, so trees.head must be from 1 to {self.heads}; got {head!r}.")
        if head is not None and layer is None:
            raise InputError("trees.head counts within one layer, so it needs trees.layer.")
        self.chosen = Head(None if layer is None else self._layer_number(layer), head)
        self._device = pick_device(device)
        self._cache = None if cache is None else Cache(Path(cache).expanduser() / "attention")

    @property
    def fingerprint(self) -> str:
        """A hash of the model."""
        return self.checkpoint.fingerprint

    def parse(self, sentences: Sentences) -> list[Structure]:
        """Compute or look up each sentence's attention, and decode it.

        Args:
            sentences: Each sentence as a list of words.

        Returns:
            One tree or graph for each sentence.
        """
        namespace = f"v{FORMAT}/{digest([self.fingerprint, self.chosen])}"
        matrices = map_batches(
            lambda batch: self._attention(batch, [self.chosen]),
            list(map(self._align, sentences)),
            _BATCH_SIZE,
            self._cache,
            namespace,
        )
        return [self._decode(matrix)[0] for matrix in matrices]

    def parse_by_head(
        self, sentences: Sentences, layers: Sequence[int] | None = None
    ) -> dict[Head, list[Structure]]:
        """Parse with every head, and with each layer's mean, in one pass for each sentence.

        Args:
            sentences: Each sentence as a list of words.
            layers: Those to read, by default all.

        Returns:
            One tree or graph for each sentence, for each of those and for the `chosen` one.
        """
        numbers = range(1, self.depth + 1) if layers is None else map(self._layer_number, layers)
        heads = [Head(n, head) for n in numbers for head in (None, *range(1, self.heads + 1))]
        heads = list(dict.fromkeys([*heads, self.chosen]))

        def parse(batch: list[Subwords]) -> list[list[Structure]]:
            return list(map(self._decode, self._attention(batch, heads)))

        parsed = map_batches(parse, list(map(self._align, sentences)), _BATCH_SIZE)
        return {head: [each[n] for each in parsed] for n, head in enumerate(heads)}

    def _layer_number(self, layer: object) -> int:
        if type(layer) is not int or not 1 <= abs(layer) <= self.depth:
            has = (
                f"{self.checkpoint.name!r} has {self.depth} layers, counted from 1 or back from -1"
            )
            raise InputError(f"{has}, so it has no layer {layer!r}.")
        return layer if layer > 0 else self.depth + 1 + layer

    def _align(self, words: Sequence[str]) -> Subwords:
        """A causal model sends idle attention to its first position, which must be no word."""
        text, start = self.checkpoint.align(words), self.checkpoint.tokenizer.bos_token_id
        if text.bounds[0] or start is None:
            return text
        if len(text.ids) == self.checkpoint.max_length:
            raise InputError(f"{excerpt(' '.join(words))} is beyond the model's max length.")
        return replace(text, ids=(start, *text.ids), bounds=tuple(b + 1 for b in text.bounds))

    @torch.no_grad()
    def _attention(self, batch: list[Subwords], heads: list[Head]) -> list[np.ndarray]:
        """[heads, words, words] for each text, where `[i, j]` is how much word i attends to j."""
        inputs = padded_inputs(batch, self.checkpoint.tokenizer.pad_token_id, self._device)
        by_layer = torch.stack(self._model(**inputs, output_attentions=True).attentions, dim=1)
        chosen = torch.stack([_mean_of(by_layer, head) for head in heads], dim=1)
        in_word = word_masks(batch).to(self._device)[:, None]
        matrices = in_word @ chosen @ in_word.mT / in_word.sum(dim=3, keepdim=True).clamp(min=1)
        pairs = zip(matrices.cpu().numpy(), batch, strict=True)
        return [matrix[:, : text.units, : text.units].copy() for matrix, text in pairs]

    def _decode(self, attention: np.ndarray) -> list[Structure]:
        """A structure for each matrix of `attention` [heads, words, words]."""
        words = np.arange(attention.shape[1])
        scores = (attention + attention.mT).astype(float)
        if self.gives_graphs:
            return list(map(Graph.of_scores, scores))
        scores[:, words, words] = attention.mean(axis=1)
        return list(eisner_batch(scores, [len(words)] * len(scores)))

    @cached_property
    def _model(self) -> nn.Module:
        model = self.checkpoint.load_encoder()
        model = model.get_encoder() if self.checkpoint.config.is_encoder_decoder else model
        model.set_attn_implementation("eager")  # The fused kernels never form the weights.
        return model.to(self._device)


def _mean_of(attention: Tensor, head: Head) -> Tensor:
    """[batch, layers, heads, subwords, subwords] -> [batch, subwords, subwords]."""
    layers, heads = (slice(None) if n is None else slice(n - 1, n) for n in head)
    return attention[:, layers, heads].mean(dim=(1, 2))
