"""Contextual word vectors from the hidden states of a frozen encoder."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from trees.encoder.alignment import Subwords
from trees.encoder.batches import map_batches, padded_inputs, word_masks
from trees.encoder.checkpoint import Checkpoint
from trees.errors import InputError, require_choice
from trees.io.storage import Cache, digest
from trees.tree import Sentences

FORMAT = 1  # Of the cache that `of_corpus` keeps.


class WordStates:
    """A frozen encoder's hidden state for each word: the mean over the word's subwords.

    The weights are loaded on first use, so cached work never loads them.

    Args:
        checkpoint: The encoder.
        layers: The layers to read. Layer 0 is the embeddings, and -1 is the last layer.
        device: Where the encoder runs.
        combine: `mean` to average the layers, or `concat` to concatenate them.
        truncate: Whether to drop the layers above those that are read. An encoder that normalises
            its last layer then does so to the last one that is left.

    Attributes:
        layers: The layers, with none negative.
        width: The size of a word's state.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        layers: Sequence[int],
        device: torch.device,
        combine: str = "mean",
        truncate: bool = True,
    ) -> None:
        require_choice("combine", combine, ("mean", "concat"))
        depth = checkpoint.config.num_hidden_layers
        for layer in layers:
            if type(layer) is not int or not -depth - 1 <= layer <= depth:
                raise InputError(
                    f"The encoder {checkpoint.name!r} has {depth} layers, so layers cannot "
                    f"include {layer!r}."
                )
        self.checkpoint, self.device, self.combine = checkpoint, device, combine
        self._truncate = truncate
        self.layers = [layer % (depth + 1) for layer in layers]
        self.width = checkpoint.config.hidden_size * (len(layers) if combine == "concat" else 1)

    @torch.no_grad()
    def read(self, batch: Sequence[Subwords]) -> Tensor:
        """Encode one batch.

        Args:
            batch: Tokenised sentences, as `Checkpoint.align` gives them.

        Returns:
            [batch, words, width] on the device, with zeros past each sentence's end.
        """
        inputs = padded_inputs(batch, self.checkpoint.config.pad_token_id, self.device)
        hidden_states = self._encoder(**inputs, output_hidden_states=True).hidden_states
        states = combined(hidden_states, self.layers, self.combine)
        in_word = word_masks(batch).to(self.device)
        return in_word @ states / in_word.sum(dim=2, keepdim=True).clamp(min=1)

    def embed(self, sentences: Sentences) -> list[Tensor]:
        """Encode any number of sentences, in batches of similar length.

        Args:
            sentences: Each sentence as a list of words.

        Returns:
            [words, width] for each sentence, on the CPU.
        """
        texts = [self.checkpoint.align(words) for words in sentences]
        return [torch.from_numpy(states) for states in map_batches(self._unpadded, texts)]

    def of_corpus(self, texts: Sequence[Subwords], cache: Path) -> list[np.ndarray]:
        """Encode a corpus once, in half precision, which halves the memory and the cache.

        Args:
            texts: Tokenised sentences, as `Checkpoint.align` gives them.
            cache: A folder, in whose subfolder `states` the results are kept.

        Returns:
            [words, width] in float16 for each sentence.
        """
        recipe: list[object] = [self.checkpoint.fingerprint, self.layers]
        if self.combine != "mean":  # Stored keys of means do not name it.
            recipe.append(self.combine)
        return map_batches(
            lambda batch: self._unpadded(batch, torch.float16),
            texts,
            cache=Cache(cache / "states"),
            namespace=f"v{FORMAT}/{digest(recipe)}",
        )

    def _unpadded(
        self, batch: list[Subwords], dtype: torch.dtype = torch.float32
    ) -> list[np.ndarray]:
        padded = self.read(batch).to(dtype).cpu().numpy()
        return [states[: text.units].copy() for states, text in zip(padded, batch, strict=True)]

    @cached_property
    def _encoder(self) -> nn.Module:
        encoder, config = self.checkpoint.load_frozen_encoder(), self.checkpoint.config
        needed = max(1, *self.layers)  # The embeddings are recorded as the first layer's input.
        if self._truncate and needed < config.num_hidden_layers:
            _truncate(encoder, config.num_hidden_layers, needed)
        return encoder.to(self.device)


def combined(hidden_states: Sequence[Tensor], layers: Sequence[int], combine: str) -> Tensor:
    """The `mean` or the `concat` of some layers' states, each [batch, subwords, width]."""
    by_layer = torch.stack([hidden_states[layer] for layer in layers], dim=2)
    return by_layer.mean(dim=2) if combine == "mean" else by_layer.flatten(2)


def _truncate(encoder: nn.Module, depth: int, layers: int) -> None:
    """Drop all but the first `layers` of its `depth` layers."""
    # Architectures name their stack of layers differently.
    for module in encoder.modules():
        if isinstance(module, nn.ModuleList) and len(module) == depth:
            del module[layers:]
            break
    if hasattr(encoder, "final_norm"):
        encoder.final_norm = nn.Identity()  # ModernBERT's belongs to the true last layer.
