"""Frozen encoder states in place of word vectors."""

from functools import cached_property
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from tqdm import trange

from absc.config import paths
from trees.encoder.checkpoint import Checkpoint, pick_device
from trees.errors import require_integer
from trees.io.storage import Cache, digest
from trees.tree import Sentences

FORMAT = 1
_BATCH_SIZE = 32


class BertFeatures:
    """A word is the mean of its pieces, and `layers` are averaged or concatenated."""

    def __init__(
        self, checkpoint: Checkpoint, layers: list[int], combine: str = "mean", device: str = "auto"
    ) -> None:
        self._checkpoint = checkpoint
        config = self._checkpoint.config
        depth = config.num_hidden_layers
        for layer in layers:
            require_integer("Each of vectors.layers", layer, -depth - 1, depth)
        self._layers = [layer % (depth + 1) for layer in layers]  # Layer 0 is the embeddings.
        self._combine, self._device = combine, pick_device(device)
        self.size = config.hidden_size * (len(layers) if combine == "concat" else 1)
        self.fingerprint = self._checkpoint.fingerprint

    @torch.no_grad()
    def embed(self, sentences: Sentences) -> list[Tensor]:
        """[words, size] for each sentence."""
        aligned = [self._checkpoint.align(words) for words in sentences]
        order = sorted(range(len(aligned)), key=lambda index: len(aligned[index].ids))
        features = {}
        for first in trange(0, len(order), _BATCH_SIZE, desc="Features", delay=5, leave=False):
            batch = order[first : first + _BATCH_SIZE]
            states = self._encode([torch.tensor(aligned[index].ids) for index in batch])
            for index, row in zip(batch, states, strict=True):
                words = pairwise(aligned[index].bounds)
                features[index] = torch.stack([row[start:end].mean(dim=0) for start, end in words])
        return [features[index] for index in range(len(sentences))]

    def embed_corpus(self, sentences: Sentences) -> list[Tensor]:
        """As `embed`, but computed once for all the jobs on one corpus."""
        texts = [(p.ids, p.bounds) for p in map(self._checkpoint.align, sentences)]
        key = digest([self.fingerprint, self._layers, self._combine, texts])
        cache, name = Cache(paths.cache_dir() / "features"), f"v{FORMAT}/{key}"
        with cache.lock(f"{name}.lock"):
            if (stored := cache.get(f"{name}.npz")) is None:
                stored = torch.cat(self.embed(sentences)).numpy()
                cache.put(f"{name}.npz", stored)
        return list(torch.from_numpy(stored).split([len(words) for words in sentences]))

    def _encode(self, texts: list[Tensor]) -> Tensor:
        """The piece ids of each text -> [batch, pieces, size]."""
        ids = pad_sequence(texts, True, self._checkpoint.config.pad_token_id or 0)
        is_piece = pad_sequence([torch.ones_like(text) for text in texts], batch_first=True)
        states = self._encoder(
            input_ids=ids.to(self._device),
            attention_mask=is_piece.to(self._device),
            output_hidden_states=True,
        ).hidden_states
        chosen = torch.stack([states[layer] for layer in self._layers], dim=2).cpu()
        return chosen.mean(dim=2) if self._combine == "mean" else chosen.flatten(2)

    @cached_property
    def _encoder(self) -> Any:
        return self._checkpoint.load_encoder().to(self._device)
