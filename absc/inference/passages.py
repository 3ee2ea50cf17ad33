"""Raw text as a tagger reads it: one sentence at a time, split with no regard to the aspects."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from typing import TYPE_CHECKING, Self

from trees.text.cleaning import Cleaned, clean, render
from trees.text.sentences import sentence_spans
from trees.text.words import word_spans, words_with_spans
from trees.tree import Span

if TYPE_CHECKING:
    from tokenizers import Tokenizer

    from trees.encoder.checkpoint import Checkpoint

LONGEST = 160  # Subwords. A longer sentence is read in parts.
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Passage:
    """A sentence of `text`, or a part of one. Every span counts the characters of `text`."""

    text: str
    ids: list[int]  # Without special tokens.
    subwords: list[Span]
    word_spans: list[Span]

    @cached_property
    def words(self) -> tuple[str, ...]:
        written = (self.text[start:end] for start, end in self.word_spans)
        return tuple(clean(word) or word for word in written)

    @cached_property
    def word_ids(self) -> list[int]:
        """The word of each subword."""
        starts = [start for start, _ in self.word_spans]
        return [max(bisect_right(starts, start) - 1, 0) for start, _ in self.subwords]

    @cached_property
    def units(self) -> list[Span]:
        """The subwords that an aspect takes together: a character, or a word up to a hyphen."""
        firsts = [
            0,
            *(subword for subword in range(1, len(self.ids)) if not self._continues(subword)),
        ]
        return list(zip(firsts, [*firsts[1:], len(self.ids)], strict=True))

    def subwords_of(self, offsets: Span) -> Span:
        """The subwords that those characters touch, or else the nearest subword."""
        first = bisect_right([end for _, end in self.subwords], offsets[0])
        first = min(first, len(self.ids) - 1)
        return first, max(sum(start < offsets[1] for start, _ in self.subwords), first + 1)

    def offsets_of(self, subwords: Span) -> Span:
        return self.subwords[subwords[0]][0], self.subwords[subwords[1] - 1][1]

    def words_of(self, subwords: Span) -> Span:
        return self.word_ids[subwords[0]], self.word_ids[subwords[1] - 1] + 1

    def _continues(self, subword: int) -> bool:
        (start, end), before = self.subwords[subword], self.subwords[subword - 1][1]
        if start == end or start < before:  # Bare white space, or more bytes of one character.
            return True
        if self.word_ids[subword] != self.word_ids[subword - 1]:
            return False
        left, right = (
            render(self.text[slice(*self.subwords[at])]) for at in (subword - 1, subword)
        )
        return not {"-", "'", "’"} & {left[-1:], right[:1]}


@dataclass(frozen=True)
class Splitter:
    """Splits texts into the passages of one encoder.

    Attributes:
        tokenise: gives a sentence's subword ids, and their offsets in the sentence as given.
        room: the most subwords in a passage.
        unknown: the id of the unknown subword.
    """

    tokenise: Callable[[str], tuple[list[int], list[Span]]]
    room: int
    unknown: int

    @classmethod
    def of(cls, checkpoint: "Checkpoint") -> Self:
        """The splitter of an encoder that transformers opens."""
        tokenizer = checkpoint.tokenizer
        room = min(LONGEST, checkpoint.max_length - tokenizer.num_special_tokens_to_add())
        return cls(partial(_checkpoint_subwords, checkpoint), room, tokenizer.unk_token_id)

    @classmethod
    def of_tokenizer(cls, tokenizer: "Tokenizer", room: int, unknown: int) -> Self:
        """The same splitter from the tokenizers library alone, which imports no torch."""
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # A `[SEP]` in a user's text is only text.
        return cls(partial(_tokenizer_subwords, tokenizer), room, unknown)

    def passages(self, text: str) -> list[Passage]:
        """Passages that cover every word. A text with no word gives one unknown subword."""
        parts = [part for span in sentence_spans(text) for part in self._parts(text, span)]
        whole = [(0, len(text))]
        return parts or [Passage(text, [self.unknown], whole, whole)]

    def _parts(self, text: str, span: Span) -> Iterator[Passage]:
        sentence = _SURROGATE.sub("\ufffd", text[slice(*span)])
        ids, offsets = self.tokenise(sentence)
        subwords, words = (
            [(span[0] + start, span[0] + end) for start, end in spans]
            for spans in (offsets, word_spans(sentence))
        )
        if not words or not subwords:
            return
        whole = Passage(text, ids, subwords, words)
        edges = [end for _, end in whole.units] if len(ids) > self.room else [len(ids)]
        first = 0
        while first < len(subwords):
            edge = edges[max(bisect_right(edges, first + self.room) - 1, 0)]
            last = edge if first < edge <= first + self.room else first + self.room
            part_words = words[slice(*whole.words_of((first, last)))]
            yield Passage(text, whole.ids[first:last], subwords[first:last], part_words)
            first = last


def passages(text: str, checkpoint: "Checkpoint") -> list[Passage]:
    """The passages of a text, as that encoder reads it."""
    return Splitter.of(checkpoint).passages(text)


def mask_id(checkpoint: "Checkpoint") -> int:
    """The subword that hides another: the mask, or the unknown one if the encoder has none."""
    tokenizer = checkpoint.tokenizer
    return tokenizer.unk_token_id if tokenizer.mask_token_id is None else tokenizer.mask_token_id


def locate(parts: Sequence[Passage], offsets: Span) -> tuple[int, Span]:
    """The number of the passage in which those characters start, and their subwords in it."""
    index = max(bisect_right(parts, offsets[0], key=lambda part: part.subwords[0][0]) - 1, 0)
    return index, parts[index].subwords_of(offsets)


def _tokenizer_subwords(tokenizer: "Tokenizer", sentence: str) -> tuple[list[int], list[Span]]:
    cleaned = Cleaned(sentence)
    encoded = tokenizer.encode(cleaned.text, add_special_tokens=False)
    return encoded.ids, [_source(cleaned, *at) for at in encoded.offsets]


def _checkpoint_subwords(checkpoint: "Checkpoint", sentence: str) -> tuple[list[int], list[Span]]:
    cleaned = Cleaned(sentence)
    encoded = checkpoint.tokenizer(
        cleaned.text,
        add_special_tokens=False,
        split_special_tokens=True,
        return_offsets_mapping=checkpoint.tokenizer.is_fast,
        verbose=False,
    )
    if "offset_mapping" in encoded:
        return encoded["input_ids"], [_source(cleaned, *at) for at in encoded["offset_mapping"]]
    # A tokenizer such as BERTweet's gives no offsets, so each subword takes those of its word.
    located = words_with_spans(sentence)
    split = checkpoint.aligner.split([word for word, _ in located])
    offsets = [span for (_, span), ids in zip(located, split, strict=True) for _ in ids]
    return list(chain(*split)), offsets


def _source(cleaned: Cleaned, start: int, end: int) -> Span:
    """A subword's offsets without its leading space. A bare space lies before the next word."""
    if visible := len(cleaned.text[start:end].lstrip()):
        return cleaned.source(end - visible, end)
    last = len(cleaned.text) - 1
    position = cleaned.source(end, end + 1)[0] if end <= last else cleaned.source(last, end)[1]
    return position, position
