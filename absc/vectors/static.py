"""Vectors that depend on the word alone."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor

from trees.encoder.checkpoint import Checkpoint
from trees.errors import InputError
from trees.providers.spacy_parser import load_pipeline
from trees.tree import Sentences

log = logging.getLogger(__name__)
_LEAST_COVERAGE = 0.5
_GLOVE_SPREAD = 0.37  # The standard deviation that PWCN's hyper-parameters were chosen for.


class StaticVectors(ABC):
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
        found = self.lookup(_vocabulary(sentences))
        # Even a cut-off file has the commonest words, so rarer ones must count too.
        words = [word for words in sentences for word in words if any(map(str.isalpha, word))]
        running, distinct = (
            sum(word in found for word in group) / max(len(group), 1)
            for group in (words, set(words))
        )
        coverage = f"{running:.1%} of running words and {distinct:.1%} of distinct words"
        if running < _LEAST_COVERAGE or distinct < _LEAST_COVERAGE / 2:
            raise InputError(
                f"The vectors cover only {coverage}. They may be cut off, or for another "
                "language (try vectors.model=google-bert/bert-base-multilingual-cased)."
            )
        log.info("Vectors cover %s.", coverage)
        return self._stack(sentences, found)

    def _stack(self, sentences: Sentences, found: dict[str, Tensor]) -> list[Tensor]:
        zeros = torch.zeros(self.size)
        return [torch.stack([found.get(word, zeros) for word in words]) for words in sentences]


class WordpieceVectors(StaticVectors):
    """The principal components of an encoder's piece table. A word is the mean of its pieces."""

    def __init__(self, checkpoint: Checkpoint, dimensions: int = 300) -> None:
        self._checkpoint = checkpoint
        config = self._checkpoint.config
        self.size = min(dimensions, getattr(config, "embedding_size", config.hidden_size))
        self.fingerprint = self._checkpoint.fingerprint

    def lookup(self, words: Sequence[str]) -> dict[str, Tensor]:
        unknown = {self._checkpoint.tokenizer.unk_token_id}
        pieces = zip(words, self._checkpoint.aligner.split(words), strict=True)
        return {word: self._table[ids].mean(dim=0) for word, ids in pieces if set(ids) != unknown}

    @cached_property
    def _table(self) -> Tensor:
        """[pieces, size]. In float64 and with fixed signs, every machine gets the same axes."""
        table = self._checkpoint.load_encoder().get_input_embeddings().weight.detach().double()
        table -= table.mean(dim=0)
        axes = torch.linalg.eigh(table.T @ table).eigenvectors.flip(1)[:, : self.size]
        axes *= axes.gather(0, axes.abs().argmax(dim=0, keepdim=True)).sign()
        reduced = table @ axes
        return (reduced * _GLOVE_SPREAD / reduced.std()).float()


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
