"""The words behind the counts: each theme's best quotes, and the reviews for the search."""

import json
import re
from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass, field
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from absc.analysis.summary import Summary
from trees.text.english import FUNCTION_WORDS
from trees.text.sentences import sentence_spans
from trees.tree import Span

_BUDGET = 11_000_000  # Bytes of reviews in one page, which leaves 9 MB for all the rest.
_REVIEW_BYTES, _OPINION_BYTES = 30, 30  # Beside the text, roughly.
_MOST_SKIPPED = 2000
_CANDIDATES = 6  # Of each theme. Their reviews are sure of a place in the page.
_QUOTE_LENGTHS = range(35, 170)
_QUOTE_MARGIN = 90


class Marks(NamedTuple):
    """Where an opinion's aspect and words stand in its review."""

    aspect: Span | None
    opinion: list[Span]

    @property
    def spans(self) -> list[Span]:
        return [*filter(None, [self.aspect]), *self.opinion]


class Quote(NamedTuple):
    """A sentence in pieces, each with its kind: `aspect`, `opinion` or nothing."""

    pieces: list[tuple[str, str]]
    review: int
    row: int


@dataclass
class _Review:
    """Its `text` has a paragraph for each column, and `starts` says where each begins."""

    text: str = ""
    starts: dict[str, int] = field(default_factory=dict)
    marks: dict[int, Marks] = field(default_factory=dict)  # By the opinion's number.


class Quotes:
    """What a page shows of a summary's texts. If all of them would not fit, it has a sample.

    Attributes:
        json: the reviews, in the layout that `search.js` describes.
        held: how many of the reviews that were read are in `json`.
    """

    def __init__(self, summary: Summary) -> None:
        self._summary, mentions = summary, summary.mentions
        self._themes = summary.theme_of[np.asarray(mentions.statements)]
        self._clarity = _clarity(summary)
        self._candidates: defaultdict[int, list[int]] = defaultdict(list)
        for opinion in np.argsort(-self._clarity, kind="stable").tolist():
            if len(best := self._candidates[self._themes[opinion]]) < _CANDIDATES:
                best.append(opinion)
        self._reviews = {number: _Review() for number in self._sample()}
        self._read_reviews()
        skipped = (each for group in summary.skipped.values() for each in group)
        shown = islice((each for each in skipped if each.excerpt is not None), _MOST_SKIPPED)
        records = [_json([row, excerpt, [], [], None, reason]) for reason, row, excerpt in shown]
        size, self.held = sum(len(record.encode()) for record in records), 0
        for number, review in self._reviews.items():
            record = self._record(number, review)
            if size + (length := len(record.encode())) <= _BUDGET:
                size, self.held = size + length, self.held + 1
                records.append(record)
        self.json = Markup(f"[{','.join(records)}]")

    def best(self, theme: int, avoiding: Container[int] = ()) -> Quote | None:
        """A theme's clearest quote that reads well, if possible from none of these reviews.

        One that has a word of the theme's name comes first, as it is in the reader's language.
        """
        mentions, found, quotes = self._summary.mentions, [], []
        named = _content_words(self._summary.themes[theme].name)
        for opinion in self._candidates[theme]:
            review = self._reviews.get(number := mentions.reviews[opinion])
            if review and any(marks := review.marks[opinion]):
                words = " ".join(review.text[start:end] for start, end in marks.spans)
                found.append((number in avoiding, not named & _content_words(words), number, marks))
        for *_, number, marks in sorted(found, key=lambda each: each[:2]):
            pieces = _excerpt(self._reviews[number].text, marks)
            quotes.append(Quote(pieces, number, mentions.rows[number]))
            if _reads_well(quotes[-1]):
                return quotes[-1]
        return quotes[0] if quotes else None

    def _sample(self) -> list[int]:
        """Reviews in a random order, as many as may fit, after those with the best quotes."""
        mentions = self._summary.mentions
        reviews = np.asarray(mentions.reviews)
        priority = np.random.default_rng(0).permutation(len(mentions.sizes))
        for best in self._candidates.values():
            np.minimum.at(priority, reviews[best], np.arange(len(best)) - _CANDIDATES)
        sizes = np.asarray(mentions.sizes) + _REVIEW_BYTES
        sizes += _OPINION_BYTES * np.bincount(reviews, minlength=len(sizes))
        order = np.argsort(priority, kind="stable")
        return order[np.cumsum(sizes[order]) <= 1.2 * _BUDGET].tolist()

    def _read_reviews(self) -> None:
        text = ""
        for number, new, opinions in self._summary.mentions.texts:
            text = text if new is None else new
            if not (review := self._reviews.get(number)):
                continue
            if text not in review.starts:
                review.text += "\n\n" * bool(review.text)
                review.starts[text], review.text = len(review.text), review.text + text
            at = review.starts[text]
            for opinion, aspect, words in opinions:
                spans = [(at + start, at + end) for start, end in (*filter(None, [aspect]), *words)]
                review.marks[opinion] = Marks(spans.pop(0) if aspect else None, spans)

    def _record(self, number: int, review: _Review) -> str:
        summary, mentions = self._summary, self._summary.mentions
        groups = [int(counts.breakdown.of_review[number]) for counts in summary.breakdowns]
        opinions: list[list[object]] = [
            [
                int(self._themes[opinion]),
                mentions.sentiments[opinion],
                round(100 * float(self._clarity[opinion])),
                marks.aspect or [],
                *marks.opinion,
            ]
            for opinion, marks in review.marks.items()
        ]
        rating = float(summary.ratings.values[number]) if summary.ratings else np.nan
        rated = None if np.isnan(rating) else rating
        return _json([mentions.rows[number], review.text, groups, opinions, rated])


def _clarity(summary: Summary) -> np.ndarray:
    """(opinions,), from 0 to 1. A clear one is sure, typical of its theme, and meant.

    It counts as meant if the review's other opinions agree, as a rant's praise is often irony.
    """
    mentions = summary.mentions
    reviews, sentiments = np.asarray(mentions.reviews, int), np.asarray(mentions.sentiments)
    _, alike, sizes = np.unique(4 * reviews + sentiments, return_inverse=True, return_counts=True)
    agreement = sizes[alike] / np.bincount(reviews)[reviews]
    typical = summary.grouping.closeness()[np.asarray(mentions.statements)]
    return np.asarray(mentions.confidences) * typical * agreement**0.25


def _content_words(text: str) -> set[str]:
    return set(re.findall(r"\w{3,}", text.casefold())) - FUNCTION_WORDS


def _reads_well(quote: Quote) -> bool:
    """Whether it has a good length, and no character that was lost before it reached absc."""
    text = "".join(piece for _, piece in quote.pieces)
    return len(text) in _QUOTE_LENGTHS and "\N{REPLACEMENT CHARACTER}" not in text


def _json(value: object) -> str:
    """JSON that is safe inside a script element. Half a surrogate pair becomes `?`."""
    text = htmlsafe_json_dumps(value, json.dumps, ensure_ascii=False, separators=(",", ":"))
    return str(text).encode(errors="replace").decode()


def _excerpt(text: str, marks: Marks) -> list[tuple[str, str]]:
    """The sentences that hold an opinion, or of long ones the part around it."""
    spans = marks.spans
    first = min(start for start, _ in spans)
    last = max(end for start, end in spans if start < first + 2 * _QUOTE_MARGIN)
    left, right = max(first - _QUOTE_MARGIN, 0), min(last + _QUOTE_MARGIN, len(text))
    right = min(right, first + 4 * _QUOTE_MARGIN)
    sentences = [(left + a, left + b) for a, b in sentence_spans(text[left:right])]
    start = max((a for a, _ in sentences if a <= first), default=left)
    end = min((b for _, b in sentences if b >= last), default=right)
    before, after = [], []
    if left and start <= left + 1:  # The margin cut a sentence, and perhaps a word.
        start, before = text.find(" ", start, first) + 1 or start, [("", "…")]
    if right < len(text) and end >= right - 1:
        end, after = max(text.rfind(" ", last, end), min(last, end)), [("", "…")]
    edges = sorted({start, end, *(at for span in spans for at in span if start < at < end)})

    def kind(at: int) -> str:
        if marks.aspect and marks.aspect[0] <= at < marks.aspect[1]:
            return "aspect"
        return "opinion" if any(a <= at < b for a, b in marks.opinion) else ""

    return [*before, *((kind(a), text[a:b]) for a, b in pairwise(edges)), *after]
