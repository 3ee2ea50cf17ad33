"""What a summary keeps of each review and opinion: a few numbers in memory, and the text apart."""

import re
import sys
from array import array
from collections import Counter
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from absc.analysis.breakdowns import Column
from absc.analysis.grouping.sorting import ONCE, Statement
from absc.analysis.grouping.themes import GAP
from absc.analysis.sentiments import SENTIMENTS, sentiment
from absc.data.languages import language_name, training_languages
from absc.document import Document, Opinion
from absc.output.spool import Spool
from trees.text.cleaning import clean
from trees.tree import Span

Key = TypeVar("Key", bound=Hashable)
_EXCERPTS, _EXCERPT_CHARACTERS = 200, 240  # Of the reviews that are skipped for one reason.
_JOINING = re.compile(r"[\w'’-]{0,4}+ ?(?:[\w'’$€£-]++ ){0,3}")
_LONGEST_WORDING, _SAMPLE_REVIEWS = 120, 500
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

    Args:
        sorting: the columns that sort reviews, which get each new review's cell.
        rating: another such column, by which rows of one review are never told apart.

    Attributes:
        reviews, sentiments, statements: for each opinion, its review, its place in `SENTIMENTS`,
            and its number in `numbered`.
        confidences: for each opinion, the probability that it is there, with that label.
        capitals: for each aspect, how often it has a capital and how often it stands within
            a sentence.
        rows, sizes: for each review, its row in the user's spreadsheet, and its text's length.
        texts: each document's review, text and marks. None stands for the text before it.
        columns: those from which any text was read.
    """

    def __init__(self, sorting: Sequence[Column], rating: Column) -> None:
        self._sorting, self._rating = sorting, rating
        self.reviews, self.sentiments, self.statements = array("i"), array("b"), array("i")
        self.confidences, self.rows, self.sizes = array("f"), array("i"), array("i")
        self.numbered: Numbering[Statement] = Numbering()
        self.texts: Spool[tuple[int, str | None, list[Marks]]] = Spool()
        self.labels: dict[str, int] = {}
        self.capitals: dict[str, tuple[int, int]] = {}
        self.columns: dict[str, None] = {}
        self._reviews: Numbering[int] = Numbering()
        self._read: set[tuple[int, int]] = set()
        self._skipped: dict[tuple[int, int], Skipped] = {}
        self._excerpts: Counter[str] = Counter()
        self._latest = -1, ""
        self._sample, self._step = list[str](), 1  # Texts, evenly spread over those so far.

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
        cells = tuple([column.cell(document.fields) for column in self._sorting])
        if (review := self._reviews[hash((key, cells))]) == len(self.sizes):
            for column, cell in zip(self._sorting, cells, strict=True):
                column.add(cell, document.line)
            self._rating.add(self._rating.cell(document.fields), document.line)
            self._read.add(key)
            self.rows.append(row)
            self.sizes.append(0)
        is_new, self._latest = (review, document.text) != self._latest, (review, document.text)
        self.sizes[review] += is_new * len(document.text)
        if is_new and not review % self._step:
            self._sample.append(document.text)
            if len(self._sample) > _SAMPLE_REVIEWS:
                self._sample, self._step = self._sample[::2], 2 * self._step
        if document.column:
            self.columns[document.column] = None
        marks = [self._add_opinion(opinion, document.text, review) for opinion in document.opinions]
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

    def languages(self) -> list[str]:
        """The names of the languages that were read, the commonest first, going by a sample."""
        return list(map(language_name, training_languages(self._sample)))

    def statement_counts(self) -> dict[Statement, int]:
        """The weight of each. An opinion that a model is unsure of weighs less."""
        weights = np.maximum(np.round(ONCE * np.asarray(self.confidences) ** 2), 1)
        sums = np.bincount(np.asarray(self.statements), weights).astype(int).tolist()
        return dict(zip(self.numbered, sums, strict=True))

    def statement(self, opinion: Opinion, text: str) -> Statement:
        """What an opinion on that text is grouped by."""
        if (label := str(opinion.label)) not in self.labels:
            self.labels[label] = SENTIMENTS.index(sentiment(label))
        aspect, words = _plain(opinion.aspect or ""), _plain(opinion.opinion or "")
        given = opinion.topic or "", opinion.theme or ""
        return Statement(aspect, words, wording_of(opinion, text), self.labels[label], *given)

    def _add_opinion(self, opinion: Opinion, text: str, review: int) -> Marks:
        statement = self.statement(opinion, text)
        self.reviews.append(review)
        self.sentiments.append(statement.sentiment)
        self.statements.append(self.numbered[statement])
        is_there = 1 if opinion.confidence is None else opinion.confidence
        self.confidences.append(is_there * opinion.probabilities.get(str(opinion.label), 1))
        aspect = None if opinion.start is None else opinion.offsets
        if aspect and text[max(aspect[0] - 2, 0) : aspect[0]].islower():
            with_capital, within = self.capitals.get(statement.aspect, (0, 0))
            with_capital += text[slice(*aspect)].istitle()
            self.capitals[statement.aspect] = with_capital, within + 1
        return len(self.reviews) - 1, aspect, opinion.opinion_spans


def wording_of(opinion: Opinion, text: str) -> str:
    """The aspect and the opinion words in the review's order, with the few words between them."""
    spans = sorted(opinion.opinion_spans + (() if opinion.start is None else (opinion.offsets,)))
    if len(spans) < bool(opinion.aspect) + bool(opinion.opinion):  # A person reworded one.
        return clean(f"{opinion.aspect or ''} {opinion.opinion or ''}")
    wording, done = "", spans[0][0] if spans else 0
    for start, end in spans:
        between = text[done:start]
        wording += between if between in ("", " ") or _JOINING.fullmatch(between) else GAP
        wording, done = wording + text[max(start, done) : end], max(end, done)
    return clean(wording[:_LONGEST_WORDING])


@lru_cache(maxsize=2**14)
def _plain(words: str) -> str:
    return sys.intern(clean(words).lower())
