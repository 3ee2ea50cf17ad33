"""Sentences that several splits share, compared in lower case without spaces or punctuation."""

import hashlib
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import regex
from pydantic import BaseModel, field_serializer

from trees.text.cleaning import clean
from trees.text.sentences import sentence_spans

# Tokenised corpora write brackets as -LRB- and -RRB-, and opening quotes as backticks.
_IGNORED = regex.compile(r"-[lr][rsc]b-|[\p{P}\s`]")


@lru_cache(maxsize=16)  # A text's examples come one after another.
def text_hash(text: str) -> str:
    """A short hash that is the same however the text was capitalised, spaced or punctuated."""
    folded = unicodedata.normalize("NFKC", clean(text)).casefold()
    key = _IGNORED.sub("", folded) or "".join(folded.split())
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()[:16]


class SentenceHashes(BaseModel):
    """The hashes of a split's texts, which hold none of their words.

    Two texts overlap if they are the same, or if one is a sentence of the other. Two longer
    reviews that both say "Thank you." do not.

    Attributes:
        texts: the hash of each whole text.
        sentences: the hash of each sentence of the texts that have several.
    """

    texts: frozenset[str]
    sentences: frozenset[str]

    @classmethod
    def of(cls, texts: Iterable[str]) -> "SentenceHashes":
        distinct = set(texts)
        sentences = (key for text in distinct for key in _sentence_hashes(text))
        return cls(texts=frozenset(map(text_hash, distinct)), sentences=frozenset(sentences))

    @field_serializer("texts", "sentences")
    def _in_order(self, hashes: frozenset[str]) -> list[str]:
        return sorted(hashes)

    def overlaps(self, text: str) -> bool:
        key = text_hash(text)
        if key in self.texts or key in self.sentences:
            return True
        return not self.texts.isdisjoint(_sentence_hashes(text))

    def count(self, texts: Iterable[str]) -> int:
        """How many distinct texts, of those given, overlap with this split."""
        return len({text_hash(text) for text in set(texts) if self.overlaps(text)})


@lru_cache(maxsize=2**17)  # Each split is compared several times, and splitting is the slow part.
def _sentence_hashes(text: str) -> tuple[str, ...]:
    spans = sentence_spans(text)
    return tuple(text_hash(text[start:end]) for start, end in spans) if len(spans) > 1 else ()
