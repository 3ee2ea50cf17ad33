"""What every reader yields: a text as given, and its aspects by character offsets."""

import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from absc.corpora import words
from absc.corpora.example import Example
from trees.tree import Span, Tree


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
        return [self._example(aspect) for aspect in self.aspects if not aspect.dropped]

    def _example(self, aspect: Aspect) -> Example:
        text, start, end = self.text, aspect.start, aspect.end
        split = str.split if self.tokenised else words.split_words
        before, inside, after = split(text[:start]), split(text[start:end]), split(text[end:])
        return Example(
            tuple(map(sys.intern, before + inside + after)),  # A corpus keeps one copy of a word.
            (len(before), len(before) + len(inside)),
            aspect.label,
            aspect.line or self.line,
            text,
            (start, end),
            self.tree,
        )


def examples_of(documents: Iterable[Document]) -> list[Example]:
    return [example for document in documents for example in document.examples()]
