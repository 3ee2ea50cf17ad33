"""Sentences that several splits share, compared in lower case without spaces or punctuation."""

import hashlib
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import regex

from absc.corpora.corpus import Corpus
from absc.corpora.words import clean, sentence_spans
from trees.errors import InputError

# Tokenised corpora write brackets as -LRB- and -RRB-, and opening quotes as backticks.
_IGNORED = regex.compile(r"-[lr][rsc]b-|[\p{P}\s`]")
_SPLIT_NAMES = {"train": "training", "dev": "validation", "test": "test"}
_PAIRS = (("test", "train"), ("dev", "train"), ("test", "dev"))


@lru_cache(maxsize=16)  # A text's examples come one after another.
def text_hash(text: str) -> str:
    """A short hash that is the same however the text was capitalised, spaced or punctuated."""
    folded = unicodedata.normalize("NFKC", clean(text)).casefold()
    key = _IGNORED.sub("", folded) or "".join(folded.split())
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()[:16]


@dataclass(frozen=True)
class SentenceHashes:
    """What a split's texts are known by, with none of their words.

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
        return cls(frozenset(map(text_hash, distinct)), frozenset(sentences))

    @classmethod
    def from_json(cls, stored: Mapping[str, list[str]]) -> "SentenceHashes":
        return cls(frozenset(stored["texts"]), frozenset(stored["sentences"]))

    def to_json(self) -> dict[str, list[str]]:
        return {"texts": sorted(self.texts), "sentences": sorted(self.sentences)}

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


def without_scored(corpus: Corpus, name: str) -> Corpus:
    """The corpus without the training texts that overlap with its validation or test set.

    Args:
        name: what to call the training data in the error, if none of it is left.
    """
    scored = SentenceHashes.of([*corpus.texts("dev"), *corpus.texts("test")])
    shared = {text for text in corpus.texts("train") if scored.overlaps(text)}
    examples = [example for example in corpus.train if example.text not in shared]
    if not examples:
        raise InputError(
            f"Every sentence of {name} is also in the validation or test set, so nothing is left "
            "to train on. Give separate files, or leave data.dev and data.test unset to hold "
            "sentences out."
        )
    documents = [d for d in corpus.documents["train"] if d.text not in shared]
    return replace(
        corpus,
        train=examples,
        documents={**corpus.documents, "train": documents},
        removed_sentences=corpus.removed_sentences + len(set(map(text_hash, shared))),
        removed_examples=corpus.removed_examples + len(corpus.train) - len(examples),
    )


def count_overlap(corpus: Corpus) -> dict[str, int]:
    """What left the training set, and what splits still share, as in `test_in_train`."""
    hashes = {split: SentenceHashes.of(corpus.texts(split)) for split in ("train", "dev")}
    return {
        "removed_sentences": corpus.removed_sentences,
        "removed_examples": corpus.removed_examples,
        **{f"{a}_in_{b}": hashes[b].count(corpus.texts(a)) for a, b in _PAIRS},
    }


def overlap_caveats(counts: Mapping[str, int]) -> list[str]:
    """A caveat for each two splits that still share sentences, given `count_overlap`."""
    return [
        f"the {_SPLIT_NAMES[b]} set also holds {count} of the {_SPLIT_NAMES[a]} sentences"
        for a, b in _PAIRS
        if (count := counts.get(f"{a}_in_{b}"))
    ]
