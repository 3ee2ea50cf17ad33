"""What a summary keeps of each review and opinion: a few numbers in memory, and the text apart."""

import sys
from array import array
from collections import Counter
from collections.abc import Hashable
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar

from absc.analysis.breakdowns import Breakdowns
from absc.analysis.sentiments import SENTIMENTS, sentiment
from absc.analysis.topics import Phrase
from absc.document import Document, Opinion
from absc.output.spool import Spool
from trees.text.cleaning import clean
from trees.tree import Span

Key = TypeVar("Key", bound=Hashable)
_EXCERPTS, _EXCERPT_CHARACTERS = 200, 240  # Of the reviews that are skipped for one reason.
# An opinion's number, and where its aspect and its words stand in the text.
Marks = tuple[int, Span | None, tuple[Span, ...]]


class Numbering(dict[Key, int], Generic[Key]):
    """Gives each new key the next number."""

    def __missing__(self, key: Key) -> int:
        self[key] = len(self)
        return self[key]


class Skipped(NamedTuple):
    """A review that counts for nothing. Only the first few of each reason keep an `excerpt`."""

    reason: str
    row: int
    excerpt: str | None


class Mentions:
    """The opinions of some documents, each with its review. The documents may come in any order.

    Attributes:
        reviews, sentiments, phrases: for each opinion, its review, its place in `SENTIMENTS`, and
            its number in `numbered`.
        confidences: for each opinion, the probability of its label.
        rows, sizes: for each review, its row in the user's spreadsheet, and its text's length.
        texts: each document's review, text and marks. None stands for the text before it.
        columns: those from which any text was read.
    """

    def __init__(self, breakdowns: Breakdowns) -> None:
        self._breakdowns = breakdowns
        self.reviews, self.sentiments, self.phrases = array("i"), array("b"), array("i")
        self.confidences, self.rows, self.sizes = array("f"), array("i"), array("i")
        self.numbered: Numbering[Phrase] = Numbering()
        self.texts: Spool[tuple[int, str | None, list[Marks]]] = Spool()
        self.labels: dict[str, int] = {}
        self.columns: dict[str, None] = {}
        self._reviews: Numbering[int] = Numbering()
        self._read: set[tuple[int, int]] = set()
        self._skipped: dict[tuple[int, int], Skipped] = {}
        self._excerpts: Counter[str] = Counter()
        self._latest = -1, ""

    def add(self, document: Document, source: int) -> None:
        """Take the next document, which is from the file with the number `source`."""
        key, row = (source, document.number), min(document.row or document.line, 2**31 - 1)
        if reason := document.skipped:
            self._excerpts[reason] += 1
            is_early = self._excerpts[reason] <= _EXCERPTS
            excerpt = document.text[:_EXCERPT_CHARACTERS] if is_early else None
            self._skipped.setdefault(key, Skipped(reason, row, excerpt))
            return
        # Where a column differs between a review's rows, the review counts once for each value.
        cells = self._breakdowns.cells(document.fields)
        if (review := self._reviews[hash((key, cells))]) == len(self.sizes):
            self._breakdowns.add(cells, document.line)
            self._read.add(key)
            self.rows.append(row)
            self.sizes.append(0)
        is_new, self._latest = (review, document.text) != self._latest, (review, document.text)
        self.sizes[review] += is_new * len(document.text)
        if document.column:
            self.columns[document.column] = None
        marks = [self._add_opinion(opinion, review) for opinion in document.opinions]
        self.texts.append((review, document.text if is_new else None, marks))

    def skipped(self) -> dict[str, list[Skipped]]:
        """By their reason, the reviews of which no part was read."""
        by_reason: dict[str, list[Skipped]] = {}
        for key, review in self._skipped.items():
            if key not in self._read:
                by_reason.setdefault(review.reason, []).append(review)
        return by_reason

    @property
    def held(self) -> int:
        """How many reviews there were, whether read or skipped."""
        return len(self._read | self._skipped.keys())

    def phrase_counts(self) -> dict[Phrase, int]:
        counts = Counter(self.phrases)
        return {phrase: counts[number] for phrase, number in self.numbered.items()}

    def _add_opinion(self, opinion: Opinion, review: int) -> Marks:
        if (label := str(opinion.label)) not in self.labels:
            self.labels[label] = SENTIMENTS.index(sentiment(label))
        self.reviews.append(review)
        self.sentiments.append(self.labels[label])
        self.phrases.append(self.numbered[phrase_of(opinion)])
        self.confidences.append(opinion.probabilities.get(label, 1))
        aspect = None if opinion.start is None else opinion.offsets
        return len(self.reviews) - 1, aspect, opinion.opinion_spans


def phrase_of(opinion: Opinion) -> Phrase:
    """What the opinion is grouped by."""
    return Phrase(_plain(opinion.aspect or ""), _plain(opinion.opinion or ""), opinion.topic or "")


@lru_cache(maxsize=2**14)
def _plain(words: str) -> str:
    return sys.intern(clean(words).lower())
