"""Frozen word vectors from an encoder or from spaCy."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain

import torch
from torch import Tensor

from absc import paths
from trees.encoder.checkpoint import Checkpoint, pick_device
from trees.encoder.word_states import WordStates
from trees.errors import InputError
from trees.io.storage import Cache, digest
from trees.providers.spacy_parser import load_pipeline
from trees.tree import Sentences

log = logging.getLogger(__name__)

_LEAST_COVERAGE = 0.5
_GLOVE_SPREAD = 0.37  # The standard deviation that PWCN's hyper-parameters were chosen for.
_CACHE_FORMAT = 1


class StaticVectors(ABC):
    """Vectors that depend on the word alone."""

    size: int
    fingerprint: str

    @abstractmethod
    def lookup(self, words: Sequence[str]) -> dict[str, Tensor]:
        """A vector [size] for each of the words that has one."""

    def embed(self, sentences: Sentences) -> list[Tensor]:
        """[words, size] for each sentence, with zeros for a word that has no vector."""
        return self._stack(sentences, self.lookup(_vocabulary(sentences)))

    def embed_corpus(self, sentences: Sentences) -> list[Tensor]:
        """As `embed`, but refuses to let training run on mostly zeros."""
        vectors = self.lookup(_vocabulary(sentences))
        # Even a cut-off file has the commonest words, so rarer ones must count too.
        words = [word for words in sentences for word in words if any(map(str.isalpha, word))]
        running, distinct = (
            sum(word in vectors for word in group) / max(len(group), 1)
            for group in (words, set(words))
        )
        coverage = f"{running:.1%} of running words and {distinct:.1%} of distinct words"
        if running < _LEAST_COVERAGE or distinct < _LEAST_COVERAGE / 2:
            raise InputError(
                f"The vectors cover only {coverage}. They may be cut off, or for another "
                "language (try vectors.model=google-bert/bert-base-multilingual-cased)."
            )
        log.info("Vectors cover %s.", coverage)
        return self._stack(sentences, vectors)

    def _stack(self, sentences: Sentences, vectors: dict[str, Tensor]) -> list[Tensor]:
        zeros = torch.zeros(self.size)
        return [torch.stack([vectors.get(word, zeros) for word in words]) for words in sentences]


class WordpieceVectors(StaticVectors):
    """The principal components of an encoder's embedding matrix, averaged over subwords."""

    def __init__(self, checkpoint: Checkpoint, dimensions: int = 300) -> None:
        self._checkpoint = checkpoint
        config = self._checkpoint.config
        self.size = min(dimensions, getattr(config, "embedding_size", config.hidden_size))
        self.fingerprint = self._checkpoint.fingerprint

    def lookup(self, words: Sequence[str]) -> dict[str, Tensor]:
        unknown = {self._checkpoint.tokenizer.unk_token_id}
        split = dict(zip(words, self._checkpoint.aligner.split(words), strict=True))
        split = {word: ids for word, ids in split.items() if set(ids) != unknown}
        rows, components = self._matrix[list(chain(*split.values()))].double(), self._components
        projected = ((rows - components[:, 0]) @ components[:, 1:]).float()
        by_word = zip(split, projected.split(list(map(len, split.values()))), strict=True)
        return {word: subwords.mean(dim=0) for word, subwords in by_word}

    @cached_property
    def _matrix(self) -> Tensor:
        embeddings = self._checkpoint.load_frozen_encoder().get_input_embeddings()
        return embeddings.get_parameter("weight").detach()

    @cached_property
    def _components(self) -> Tensor:
        """[width, 1 + size]: the mean, then the scaled axes. They take seconds to find."""
        return _cached(["components", self.fingerprint, self.size], self._analyse)

    def _analyse(self) -> Tensor:
        # In float64 and with fixed signs, every machine gets the same axes.
        mean = self._matrix.mean(dim=0, dtype=torch.float64)
        centred = self._matrix - mean
        # numpy's quicker product rounds differently, which changes the scores of a seed.
        squares, axes = torch.linalg.eigh(centred.T @ centred)
        axes = axes.flip(1)[:, : self.size]
        axes *= axes.gather(0, axes.abs().argmax(dim=0, keepdim=True)).sign()
        variance = squares[-self.size :].sum() / (len(centred) * self.size - 1)
        return torch.column_stack([mean, axes * _GLOVE_SPREAD / variance.sqrt()])


class SpacyVectors(StaticVectors):
    def __init__(self, pipeline: str) -> None:
        nlp, self.fingerprint = load_pipeline(pipeline)
        self._vocab, self.size = nlp.vocab, nlp.vocab.vectors_length
        if not self.size:
            raise InputError(f"The spaCy pipeline {pipeline!r} has no vectors. Use en_core_web_lg.")

    def lookup(self, words: Sequence[str]) -> dict[str, Tensor]:
        return {
            word: torch.tensor(self._vocab.get_vector(form))
            for word in words
            for form in (word, word.lower())  # The lower-cased form wins where both exist.
            if self._vocab.has_vector(form)
        }


def _vocabulary(sentences: Sentences) -> list[str]:
    return list(dict.fromkeys(word for words in sentences for word in words))


class BertFeatures(WordStates):
    """Frozen encoder states. A word is the mean of its subwords, over `layers` or in each."""

    def __init__(
        self, checkpoint: Checkpoint, layers: list[int], combine: str = "mean", device: str = "auto"
    ) -> None:
        super().__init__(checkpoint, layers, pick_device(device), combine, truncate=False)
        self.size, self.fingerprint = self.width, checkpoint.fingerprint

    def embed_corpus(self, sentences: Sentences) -> list[Tensor]:
        """As `embed`, but computed once for all the jobs on one corpus."""
        texts = [(text.ids, text.bounds) for text in map(self.checkpoint.align, sentences)]
        key = [self.fingerprint, self.layers, self.combine, texts]
        features = _cached(key, lambda: torch.cat(self.embed(sentences)))
        return list(features.split([len(words) for words in sentences]))


def _cached(key: object, compute: Callable[[], Tensor]) -> Tensor:
    """The feature cache's entry under that key. Of jobs that run at once, one computes it."""
    cache, name = Cache(paths.cache_dir() / "features"), f"v{_CACHE_FORMAT}/{digest(key)}"
    with cache.lock(f"{name}.lock"):
        if (stored := cache.get(f"{name}.npz")) is None:
            stored = compute().numpy()
            cache.put(f"{name}.npz", stored)
    return torch.from_numpy(stored)
