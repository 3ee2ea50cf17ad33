"""`Document` and `Opinion`: what readers give, models learn from and predict, and writers write."""

import sys
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from operator import itemgetter

from trees.text.cleaning import chunk_spans, clean
from trees.text.sentences import gaps_between, parsing_edges, sentence_edges
from trees.text.words import split_words, word_spans, words_with_spans
from trees.tree import Span, Structure, Tree

REPEAT = "an earlier opinion has the same aspect, and stands for both"


@dataclass(frozen=True, slots=True)
class Evidence:
    """What one word does for a predicted label.

    Attributes:
        word, start, end: the word as written, and its offsets in the text.
        effect: how far the log odds of the label fall when the word is masked.
    """

    word: str
    start: int
    end: int
    effect: float


@dataclass(frozen=True, slots=True)
class Opinion:
    """One opinion in a text, whether a file marks it or a model predicts it.

    Offsets count the characters of the text as given. A layer that is not marked or not
    predicted is None or empty.

    Attributes:
        start, end: the aspect's offsets. Both are None for an implicit aspect.
        label: the sentiment.
        line: where the opinion stands in its file.
        opinion_spans: the offsets of the opinion words.
        category: the aspect's category, such as `FOOD#QUALITY`.
        aspect: in a prediction, the aspect's words.
        opinion: in a prediction, the opinion words, with `; ` between one span and the next.
        probabilities: in a prediction, the probability of each label.
        confidence: of a found opinion, the probability that it is there, if the model gives one.
        words, span: the words that the model saw, and the aspect's place among them.
        tree, weights: the tree or graph over those words and each one's weight, if it uses one.
        evidence: in an explained prediction, each word's effect, the strongest support first.
        topic, theme: in an analysis, what the opinion is about, and what it says of that.
    """

    start: int | None
    end: int | None
    label: str | None = None
    line: int = 0
    opinion_spans: tuple[Span, ...] = ()
    category: str | None = None
    aspect: str | None = None
    opinion: str | None = None
    probabilities: dict[str, float] = field(default_factory=dict, hash=False)
    words: tuple[str, ...] = ()
    span: Span | None = None
    tree: Structure | None = None
    weights: list[float] | None = field(default=None, hash=False)
    evidence: list[Evidence] | None = field(default=None, hash=False)
    confidence: float | None = None
    topic: str | None = None
    theme: str | None = None

    @property
    def offsets(self) -> Span:
        """`start` and `end`, of an opinion whose aspect is explicit."""
        if self.start is None or self.end is None:
            raise ValueError("An implicit aspect has no offsets.")
        return self.start, self.end


@dataclass(frozen=True, slots=True)
class Dropped(Opinion):
    """An opinion whose aspect gives no example, for that `reason`. A tagger still learns it."""

    reason: str = REPEAT

    @classmethod
    def of(cls, opinion: Opinion, reason: str) -> "Dropped":
        """The opinion as dropped. If it is already, its first reason stands."""
        if isinstance(opinion, cls):
            return opinion
        return cls(**{name: getattr(opinion, name) for name in Opinion.__slots__}, reason=reason)


@dataclass(frozen=True, slots=True)
class Example:
    """An opinion's aspect among the words of its text, which is what a classifier reads.

    Attributes:
        words: the text's words, or those that truncation kept.
        aspect: the aspect's place among `words`.
        text: the document's whole text, which the opinion's offsets count.
        tree: the file's own tree over `words`, if it has one.
        edges: the word at which each sentence begins, and then the number of words. They follow
            the line breaks and block tags of the text, which `words` alone cannot show.
        opinion_words: the places among `words` of all that the file marks as the aspect's opinions.
    """

    words: tuple[str, ...]
    aspect: Span
    opinion: Opinion = Opinion(None, None)
    text: str = ""
    tree: Tree | None = None
    edges: tuple[int, ...] | None = None
    opinion_words: tuple[int, ...] = ()

    @property
    def label(self) -> str | None:
        return self.opinion.label

    @property
    def aspect_words(self) -> tuple[str, ...]:
        return self.words[slice(*self.aspect)]

    @property
    def sentence(self) -> str:
        """A key that all examples of one text share, however it was split or capitalised."""
        return "".join(self.words).casefold()


@dataclass(frozen=True, slots=True)
class Document:
    """A text with its opinions: one row, record or sentence of a file.

    Attributes:
        text: as given, but with markers filled in and aspect tags taken out.
        opinions: all that the file marks, implicit and repeated aspects included.
        fields: the row's columns, as written.
        line: where the row starts in its file.
        skipped: why the row is unusable, if it is.
        tokenised: the file has split the words already, so they end at whitespace only.
        tree: the file's own tree over those words.
        number: which review of its file it belongs to, from 1, or 0 if they are not numbered. A
            review has a document for each column of its text, or for each row of its opinions.
        row: the review's row as a spreadsheet shows it, or 0 if that is its `line`.
        column: the one that held the text.
    """

    text: str
    opinions: tuple[Opinion, ...] = ()
    fields: Mapping[str, object] = field(default_factory=dict)
    line: int = 0
    skipped: str | None = None
    tokenised: bool = False
    tree: Tree | None = None
    number: int = 0
    row: int = 0
    column: str | None = None

    @property
    def aspects(self) -> list[Opinion]:
        """One opinion for each explicit aspect. A model of aspects needs no more."""
        explicit = (o for o in self.opinions if o.start is not None)
        return [o for o in explicit if not isinstance(o, Dropped) or o.reason != REPEAT]

    @property
    def given(self) -> list[Opinion]:
        """The aspects that are to be classified, each of which gives an example."""
        return list(filter(_gives_example, self.opinions))

    @property
    def labelled(self) -> list[Opinion]:
        """Its opinions that have a usable label, those on implicit aspects included.

        An aspect may have several labels if each comes with its own opinion words or category.
        """
        return [
            o
            for o in self.opinions
            if o.label and (o.opinion_spans or o.category or _gives_example(o))
        ]

    @property
    def sentence(self) -> str:
        """The `sentence` key of its examples."""
        text = self.text if self.tokenised else clean(self.text)
        return "".join(text.split()).casefold()

    def word_spans(self) -> list[Span]:
        """The offsets of each word, found with no regard to the aspects."""
        return chunk_spans(self.text) if self.tokenised else word_spans(self.text)

    def map_opinions(self, change: Callable[[Opinion], Opinion]) -> "Document":
        """The document with `change` applied to each of its opinions."""
        opinions = tuple(map(change, self.opinions))
        return self if opinions == self.opinions else replace(self, opinions=opinions)

    def examples(self) -> list[Example]:
        """An example for each aspect that is not dropped. An aspect's ends always end a word."""
        marks: dict[tuple[int | None, int | None], list[Span]] = {}
        for opinion in self.opinions:
            marks.setdefault((opinion.start, opinion.end), []).extend(opinion.opinion_spans)
        return [self._example(o, marks[o.offsets]) for o in self.given]

    def _example(self, opinion: Opinion, marks: list[Span]) -> Example:
        text, (start, end) = self.text, opinion.offsets
        words, spans, edges = _split(text, self.tokenised)
        first, last = words_touched(spans, (start, end))
        marked = {word for mark in marks for word in range(*words_touched(spans, mark))}
        linked = sorted(word for word in marked if not first <= word < last)
        touched = spans[first:last] or [(start, end)]
        left, right = touched[0][0], touched[-1][1]
        if left < start or end < right or first == last:
            # The aspect ends inside a word or a tag, so what it touches is split again.
            split = str.split if self.tokenised else split_words
            before, inside, after = map(split, (text[left:start], text[start:end], text[end:right]))
            words = (*words[:first], *before, *inside, *after, *words[last:])
            added = len(words) - len(spans)
            outside = (edge for edge in edges[:-1] if not first < edge < last)
            edges = (*(edge if edge <= first else edge + added for edge in outside), len(words))
            linked = [word if word < first else word + added for word in linked]
            first, last = first + len(before), first + len(before) + len(inside)
        return Example(words, (first, last), opinion, text, self.tree, edges, tuple(linked))


def _gives_example(opinion: Opinion) -> bool:
    return opinion.start is not None and not isinstance(opinion, Dropped)


def words_touched(words: Sequence[Span], characters: Span) -> Span:
    """The words that overlap some characters, given the offsets of each word."""
    start, end = characters
    return bisect_right(words, start, key=itemgetter(1)), bisect_left(words, end, key=itemgetter(0))


def examples_of(documents: Iterable[Document]) -> list[Example]:
    """The examples of all the documents, in order."""
    return [example for document in documents for example in document.examples()]


@lru_cache(maxsize=16)  # A text's aspects come one after another, and share the result.
def _split(text: str, tokenised: bool) -> tuple[tuple[str, ...], list[Span], tuple[int, ...]]:
    """A text's words, their offsets, and its sentences' edges."""
    located = (
        [*zip(text.split(), chunk_spans(text), strict=True)]
        if tokenised
        else words_with_spans(text)
    )
    words = tuple(sys.intern(word) for word, _ in located)  # A corpus keeps one copy of a word.
    spans = [span for _, span in located]
    edges = sentence_edges(words, gaps_between(text, spans))
    return words, spans, tuple(parsing_edges(words, edges))
