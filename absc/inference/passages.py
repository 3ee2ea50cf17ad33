"""Raw text as a tagger reads it: one sentence at a time, split with no regard to the aspects."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Self

import regex
from tokenizers import Tokenizer

from trees.text.cleaning import Cleaned, clean, render
from trees.text.sentences import sentence_spans
from trees.text.words import word_spans, words_with_spans
from trees.tree import Span

if TYPE_CHECKING:
    from trees.encoder.checkpoint import Checkpoint

LONGEST = 160  # Subwords. A longer sentence is read in parts.
_SURROGATE = re.compile("[\ud800-\udfff]")
# An emoji with its modifiers, or another symbol. Tokenizers know those of ASCII beside a word, and
# people type U+00B4 for an apostrophe.
_SYMBOL = regex.compile(r"(?V1)(?=[[\p{S}\p{Extended_Pictographic}]--[\x00-\x7f\xb4\ufffd]])\X")
_HANGUL = regex.compile(r"\p{Hangul}")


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
        """The subwords that an aspect takes together: a character, or a word up to a hyphen.

        Korean attaches particles to its nouns, so there an aspect may end with any subword. A
        bare space, as RoBERTa has before an accented word, is in no unit.
        """
        units: list[Span] = []
        for subword, (start, end) in enumerate(self.subwords):
            if start < end:
                continues = units and units[-1][1] == subword and self._continues(subword)
                units.append((units.pop()[0] if continues else subword, subword + 1))
        return units or [(0, len(self.ids))]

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
        if self.subwords[subword][0] < self.subwords[subword - 1][1]:  # More of one character.
            return True
        if self.word_ids[subword] != self.word_ids[subword - 1]:
            return False
        left, right = (
            render(self.text[slice(*self.subwords[at])]) for at in (subword - 1, subword)
        )
        return not {"-", "'", "’"} & {left[-1:], right[:1]} and not _HANGUL.match(right)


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
        if not tokenizer.is_fast:
            return cls(partial(_checkpoint_subwords, checkpoint), room, tokenizer.unk_token_id)
        return cls.of_tokenizer(tokenizer.backend_tokenizer.to_str(), room, tokenizer.unk_token_id)

    @classmethod
    def of_tokenizer(cls, content: str, room: int, unknown: int) -> Self:
        """The splitter for the `content` of a tokenizer.json. It imports no torch."""
        tokenizer = Tokenizer.from_str(content)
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


def mask_id(checkpoint: "Checkpoint") -> int:
    """The subword that hides another: the mask, or the unknown one if the encoder has none."""
    tokenizer = checkpoint.tokenizer
    return tokenizer.unk_token_id if tokenizer.mask_token_id is None else tokenizer.mask_token_id


def locate(parts: Sequence[Passage], offsets: Span) -> tuple[int, Span]:
    """The number of the passage in which those characters start, and their subwords in it."""
    index = max(bisect_right(parts, offsets[0], key=lambda part: part.subwords[0][0]) - 1, 0)
    return index, parts[index].subwords_of(offsets)


def _tokenizer_subwords(tokenizer: Tokenizer, sentence: str) -> tuple[list[int], list[Span]]:
    spaced = _Spaced(sentence)
    encoded = tokenizer.encode(spaced.text, add_special_tokens=False)
    return encoded.ids, [spaced.source(*at) for at in encoded.offsets]


def _checkpoint_subwords(checkpoint: "Checkpoint", sentence: str) -> tuple[list[int], list[Span]]:
    """For a tokenizer that gives no offsets, as BERTweet's. A subword takes those of its word."""
    located = words_with_spans(sentence)
    split = checkpoint.aligner.split([word for word, _ in located])
    offsets = [span for (_, span), ids in zip(located, split, strict=True) for _ in ids]
    return list(chain(*split)), offsets


class _Spaced:
    """A sentence as a tokenizer gets it, as `text`: clean, with spaces around each symbol.

    WordPiece would take a word and the emoji that touches it for one unknown subword.
    """

    def __init__(self, sentence: str) -> None:
        self._cleaned = Cleaned(sentence)
        text = self._cleaned.text
        edges = {edge for symbol in _SYMBOL.finditer(text) for edge in symbol.span()}
        cuts = sorted(at for at in edges if 0 < at < len(text) and " " not in text[at - 1 : at + 1])
        self.text = " ".join(text[start:end] for start, end in pairwise([0, *cuts, len(text)]))
        self._added = [at + number for number, at in enumerate(cuts)]

    def source(self, start: int, end: int) -> Span:
        """A subword's offsets without its leading space. A bare space lies before the next word."""
        cleaned, visible = self._cleaned, len(self.text[start:end].lstrip())
        start, end = (at - bisect_left(self._added, at) for at in (end - visible, end))
        if visible:
            return cleaned.source(start, end)
        last = len(cleaned.text) - 1
        position = cleaned.source(end, end + 1)[0] if end <= last else cleaned.source(last, end)[1]
        return position, position
