"""Frozen encoder states in place of word vectors."""

from functools import cached_property
from itertools import pairwise
from typing import Any

import torch
from filelock import FileLock
from torch import Tensor
from tqdm import tqdm

from absc.config import paths
from absc.config.sources import open_encoder
from absc.models.batches import collate, group_by_length
from trees.encoder.checkpoint import pick_device
from trees.errors import InputError, require_choice, require_integer
from trees.io.storage import digest, load_array, save_array
from trees.tree import Sentences

FORMAT = 1
_BATCH_SIZE = 32


class BertFeatures:
    """A word is the mean of its pieces, and `layers` are averaged or concatenated."""

    def __init__(
        self, model: str, layers: list[int], combine: str = "mean", device: str = "auto"
    ) -> None:
        require_choice("vectors.combine", combine, ("mean", "concat"))
        self._checkpoint = open_encoder(model)
        config = self._checkpoint.config
        depth = config.num_hidden_layers
        if not isinstance(layers, list) or not layers:
            raise InputError(f"vectors.layers must be a list such as [-2,-1]; got {layers!r}.")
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
        items = [{"ids": torch.tensor(pieces.ids)} for pieces in aligned]
        features = {}
        for batch in tqdm(group_by_length(items, _BATCH_SIZE), "Features", delay=5, leave=False):
            states = self._encode(**collate([items[index] for index in batch]))
            for index, row in zip(batch, states, strict=True):
                words = pairwise(aligned[index].bounds)
                features[index] = torch.stack([row[start:end].mean(dim=0) for start, end in words])
        return [features[index] for index in range(len(sentences))]

    def embed_corpus(self, sentences: Sentences) -> list[Tensor]:
        """As `embed`, but computed once for all the jobs on one corpus."""
        texts = [(p.ids, p.bounds) for p in map(self._checkpoint.align, sentences)]
        key = digest([self.fingerprint, self._layers, self._combine, texts])
        path = paths.cache_dir() / "features" / f"v{FORMAT}" / f"{key}.npz"
        with FileLock(path.with_suffix(".lock")):
            if (stored := load_array(path)) is None:
                stored = torch.cat(self.embed(sentences)).numpy()
                save_array(path, stored)
        return list(torch.from_numpy(stored).split([len(words) for words in sentences]))

    def _encode(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """[batch, pieces] -> [batch, pieces, size]."""
        is_piece = torch.arange(ids.shape[1]) < lengths[:, None]
        ids = ids.masked_fill(~is_piece, self._checkpoint.config.pad_token_id or 0)
        states = self._encoder(
            input_ids=ids.to(self._device),
            attention_mask=is_piece.long().to(self._device),
            output_hidden_states=True,
        ).hidden_states
        chosen = torch.stack([states[layer] for layer in self._layers], dim=2).cpu()
        return chosen.mean(dim=2) if self._combine == "mean" else chosen.flatten(2)

    @cached_property
    def _encoder(self) -> Any:
        return self._checkpoint.load_encoder().to(self._device)
