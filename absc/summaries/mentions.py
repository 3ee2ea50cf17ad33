"""What is kept in memory of each review and opinion: a few numbers, and no text."""

import sys
from array import array
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from typing import Generic, TypeVar

from absc.data.labels import whole_number
from absc.inference.rows import LONG_CELL, NO_ASPECT
from absc.summaries.breakdowns import Breakdowns
from absc.summaries.predictions import SENTIMENTS, Fields, sentiment
from absc.summaries.topics import Phrase
from trees.cleaning import clean

Key = TypeVar("Key", bound=Hashable)


class Numbering(dict[Key, int], Generic[Key]):
    """Gives each new key the next number."""

    def __missing__(self, key: Key) -> int:
        self[key] = len(self)
        return self[key]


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
        self._review_numbers: Numbering[int] = Numbering()
        self._last_key = 0

    def add(self, row: Mapping[str, object], line: int) -> None:
        """Take the next row, which stands on `line` of the file that is being read."""
        fields = self._fields
        text, label = fields.text(row, "text"), fields.text(row, "label")
        reason = "" if label else fields.text(row, "skipped") or "no label"
        if reason not in ("", NO_ASPECT):
            self.skipped[reason].append(self.input_line(row, line))
            self.review_of_row.append(-1)
            return
        review = self._review_numbers[self._review_key(row, text)]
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

    def _review_key(self, row: Mapping[str, object], text: str) -> int:
        """The same number for all the rows of one review. A long text is only in the first."""
        if self._fields.has("context") and self._fields.has("line"):
            # The line is not enough, as a JSON file may have all its reviews on one.
            return hash((self._fields.text(row, "line"), text if len(text) <= LONG_CELL else ""))
        if text:  # The file named its aspects, and repeated a review for each.
            self._last_key = hash((text, self._breakdowns.cells(row)))
        return self._last_key

    def _phrase(self, row: Mapping[str, object]) -> Phrase:
        aspect, opinion = self._fields.aspect(row), self._fields.text(row, "opinion")
        return Phrase(sys.intern(clean(aspect).lower()), sys.intern(clean(opinion).lower()))
