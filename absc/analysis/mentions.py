"""What is kept in memory of each review and opinion: a few numbers, and no text."""

import sys
from array import array
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from typing import Generic, TypeVar

from absc.analysis.breakdowns import Breakdowns
from absc.analysis.predictions import SENTIMENTS, Fields, sentiment
from absc.analysis.topics import Phrase
from absc.data.labels import whole_number
from trees.text.cleaning import clean

Key = TypeVar("Key", bound=Hashable)


class Numbering(dict[Key, int], Generic[Key]):
    """Gives each new key the next number."""

    def __missing__(self, key: Key) -> int:
        self[key] = len(self)
        return self[key]


class _Reviews:
    """Tells which rows belong to one review, in whatever order they come.

    They share their text and groups, and their `line` if absc found the aspects. That is not
    enough, as many people write "Great food", and a JSON file or two joined tables have several
    reviews on one line. So a row that repeats an earlier one belongs to another review.
    """

    def __init__(self, fields: Fields) -> None:
        self._fields = fields
        self._has_lines = fields.has("line") and fields.has("context")
        self._numbers: Numbering[int] = Numbering()
        self._repeats: Counter[int] = Counter()
        self._first_texts: dict[int | None, int] = {}  # The hash of each line's first text.
        self._latest_texts: dict[int | None, int] = {}  # The same of its latest, or 0 if first.

    def number(self, row: Mapping[str, object], groups: tuple[str, ...]) -> int:
        """The number of the next row's review. They are numbered as they first appear."""
        fields, text = self._fields, self._fields.text(row, "text")
        line = whole_number(fields.text(row, "line")) if self._has_lines else None
        if text:  # A long one is only in its review's first row, which sorting may have moved.
            words = hash(tuple(text.split()))
            is_first = self._first_texts.setdefault(line, words) == words
            self._latest_texts[line] = 0 if is_first else words
        review = line, self._latest_texts.get(line, 0), groups
        opinion = hash((review, fields.opinion_key(row)))
        earlier = self._repeats[opinion]
        self._repeats[opinion] += 1
        if earlier and not fields.text(row, "start"):  # One text may name an aspect several times.
            words_named = fields.aspect(row) or fields.text(row, "opinion")
            places = text.casefold().count(words_named.casefold()) if words_named else 1
            earlier = earlier // max(places, 1) if text else 0
        return self._numbers[hash((review, earlier))]


class Mentions:
    """The opinions of a table's rows, each with its review. The rows may come in any order.

    Attributes:
        review_of_row: for each row, the number of its review, or -1 if the row was skipped.
        rows: for each opinion, the number of its row.
        reviews, sentiments, phrases: for each opinion, its review, its place in `SENTIMENTS`, and
            its number in `numbered`.
        skipped: for each reason to skip a row, the lines of those rows.
        sizes: for each review, the length of its text.
    """

    def __init__(self, fields: Fields, breakdowns: Breakdowns) -> None:
        self._fields, self._breakdowns = fields, breakdowns
        self.review_of_row, self.rows, self.reviews = array("i"), array("i"), array("i")
        self.sentiments, self.phrases, self.sizes = array("b"), array("i"), array("i")
        self.numbered: Numbering[Phrase] = Numbering()
        self.skipped: defaultdict[str, array[int]] = defaultdict(lambda: array("q"))
        self.labels: dict[str, int] = {}
        self._reviews = _Reviews(fields)

    def add(self, row: Mapping[str, object], line: int) -> None:
        """Take the next row, which stands on `line` of the file that is being read."""
        fields = self._fields
        text, label = fields.text(row, "text"), fields.text(row, "label")
        if reason := fields.reason_to_skip(row):
            self.skipped[reason].append(self.input_line(row, line))
            self.review_of_row.append(-1)
            return
        review = self._reviews.number(row, self._breakdowns.cells(row))
        if review == len(self.sizes):
            self._breakdowns.add(row, line)
            self.sizes.append(0)
        self.sizes[review] = max(self.sizes[review], len(text))
        if label:
            if label not in self.labels:
                self.labels[label] = SENTIMENTS.index(sentiment(label))
            self.rows.append(len(self.review_of_row))
            self.reviews.append(review)
            self.sentiments.append(self.labels[label])
            self.phrases.append(self.numbered[self._phrase(row)])
        self.review_of_row.append(review)

    def input_line(self, row: Mapping[str, object], line: int) -> int:
        """Where the row's review stands in the file of reviews, or else the row's own `line`."""
        written = whole_number(self._fields.text(row, "line"))
        return written if written and 0 < written < 2**31 else line

    def phrase_counts(self) -> dict[Phrase, int]:
        counts = Counter(self.phrases)
        return {phrase: counts[number] for phrase, number in self.numbered.items()}

    def _phrase(self, row: Mapping[str, object]) -> Phrase:
        aspect, opinion = self._fields.aspect(row), self._fields.text(row, "opinion")
        return Phrase(sys.intern(clean(aspect).lower()), sys.intern(clean(opinion).lower()))
