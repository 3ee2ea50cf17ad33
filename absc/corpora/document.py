"""What every reader yields: a text as given, and its aspects by character offsets."""

import sys
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from operator import itemgetter
from typing import NamedTuple

from absc.corpora import words
from absc.corpora.example import Example
from trees.sentences import gaps_between, parsing_edges, sentence_edges
from trees.tree import Span, Tree
from trees.words import words_with_spans


@dataclass(frozen=True, slots=True)
class Aspect:
    """Characters `start` to `end` of a document's text, and so is each of its `opinions`.

    One that is `dropped`, for the reason given, is an aspect to a tagger but gives no example.
    """

    start: int
    end: int
    label: str | None = None
    line: int = 0
    dropped: str | None = None
    opinions: tuple[Span, ...] = ()


class _Split(NamedTuple):
    """A text's words, their offsets and its sentences' edges, which all its examples share."""

    words: tuple[str, ...]
    spans: list[Span]
    edges: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Document:
    """A row, record or sentence of a file.

    Attributes:
        text: as given, but with markers filled in and tags taken out.
        fields: the row's columns, as written.
        skipped: why the row is unusable, if it is.
        tokenised: the file has split the words already, so they end at whitespace only.
        tree: the file's own tree over those words.
    """

    text: str
    aspects: tuple[Aspect, ...] = ()
    fields: Mapping[str, object] = field(default_factory=dict)
    line: int = 0
    skipped: str | None = None
    tokenised: bool = False
    tree: Tree | None = None

    @property
    def sentence(self) -> str:
        """The `sentence` of its examples."""
        text = self.text if self.tokenised else words.clean(self.text)
        return "".join(text.split()).casefold()

    def word_spans(self) -> list[Span]:
        """The characters of each word, found with no regard to the aspects."""
        return words.chunk_spans(self.text) if self.tokenised else words.word_spans(self.text)

    def with_aspects(self, change: Callable[[Aspect], Aspect]) -> "Document":
        aspects = tuple(map(change, self.aspects))
        return self if aspects == self.aspects else replace(self, aspects=aspects)

    def examples(self) -> list[Example]:
        """One for each usable aspect. The aspect's ends are word boundaries, even inside a word."""
        aspects = [aspect for aspect in self.aspects if not aspect.dropped]
        if not aspects:
            return []
        whole = self._split()
        return [self._example(aspect, whole) for aspect in aspects]

    def _split(self) -> _Split:
        if self.tokenised:
            located = list(zip(self.text.split(), self.word_spans(), strict=True))
        else:
            located = words_with_spans(self.text)
        split = tuple(sys.intern(word) for word, _ in located)  # A corpus keeps one copy of a word.
        spans = [span for _, span in located]
        edges = sentence_edges(split, gaps_between(self.text, spans))
        return _Split(split, spans, tuple(parsing_edges(split, edges)))

    def _example(self, aspect: Aspect, whole: _Split) -> Example:
        text, start, end = self.text, aspect.start, aspect.end
        first = bisect_right(whole.spans, start, key=itemgetter(1))
        last = bisect_left(whole.spans, end, key=itemgetter(0))
        kept, edges = whole.words, whole.edges
        touched = whole.spans[first:last] or [(start, end)]
        left, right = touched[0][0], touched[-1][1]
        if left < start or end < right or first == last:
            # The aspect ends inside a word or a tag, so what it touches is split again.
            split = str.split if self.tokenised else words.split_words
            before, inside, after = map(split, (text[left:start], text[start:end], text[end:right]))
            kept = (*kept[:first], *before, *inside, *after, *kept[last:])
            added = len(kept) - len(whole.words)
            outside = (edge for edge in edges[:-1] if not first < edge < last)
            edges = (*(edge if edge <= first else edge + added for edge in outside), len(kept))
            first, last = first + len(before), first + len(before) + len(inside)
        line = aspect.line or self.line
        return Example(
            kept, (first, last), aspect.label, line, text, (start, end), self.tree, edges
        )


def examples_of(documents: Iterable[Document]) -> list[Example]:
    return [example for document in documents for example in document.examples()]
