"""The words behind the counts: each topic's commonest terms, its best quotes, and the reviews."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, islice, pairwise
from typing import NamedTuple

import numpy as np
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from absc.analysis.summary import Summary
from absc.analysis.vectors import load_vectors
from absc.data.formats.predictions import NO_ASPECT
from trees.text.sentences import sentence_spans
from trees.tree import Span

ASPECT = -1  # In place of a sentiment, for a term that is an aspect.
_BUDGET = 11_000_000  # Bytes of reviews in one page, which leaves 9 MB for all the rest.
_REVIEW_BYTES, _OPINION_BYTES = 30, 40  # Beside the text, roughly.
_SURE_REVIEWS = 20  # Of each topic and sentiment.
_MOST_SKIPPED = 2000
_LONGEST_TERM = 60
_TERMS, _QUOTES, _CANDIDATES = 8, 3, 8
_QUOTE_LENGTHS = range(35, 170)
_QUOTE_MARGIN = 120


class Marks(NamedTuple):
    """Where an opinion's aspect and words stand in its review."""

    aspect: Span | None
    opinion: list[Span]


class Term(NamedTuple):
    """Opinion words of one sentiment, or with `ASPECT` an aspect, within a topic."""

    topic: int
    sentiment: int
    words: str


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
    opinions: list[tuple[int, Marks]] = field(default_factory=list)


class Quotes:
    """What a page shows of a summary's texts. If all of them would not fit, it has a sample.

    Attributes:
        terms: by topic and sentiment, the commonest terms, as their number, words and reviews.
        json: the reviews, in the layout that `page.js` describes.
        held: how many of the reviews that were read are in `json`.
    """

    def __init__(self, summary: Summary) -> None:
        self._summary, mentions = summary, summary.mentions
        self._phrases = list(mentions.numbered)
        self._topics = summary.topic_of[np.asarray(mentions.phrases)].tolist()
        self._counts = self._count_terms()
        self.terms: defaultdict[tuple[int, int], list[tuple[int, str, int]]] = defaultdict(list)
        self._numbers: dict[Term, int] = {}
        for term in sorted(self._counts, key=lambda t: (-self._counts[t], len(t.words), t.words)):
            listed = self.terms[term.topic, term.sentiment]
            if len(listed) < _TERMS and load_vectors().lemmas(term.words):  # "Not" says nothing.
                self._numbers[term] = len(self._numbers)
                listed.append((self._numbers[term], term.words, self._counts[term]))

        self._reviews = {number: _Review() for number in self._sample()}
        self._candidates: defaultdict[tuple[int, int], list[tuple[float, int, Marks]]]
        self._candidates = defaultdict(list)
        self._read_reviews()
        skipped = (each for group in summary.skipped.values() for each in group)
        shown = islice((each for each in skipped if each.excerpt is not None), _MOST_SKIPPED)
        records = [_json([row, excerpt, [], [], reason]) for reason, row, excerpt in shown]
        size, self.held = sum(len(record.encode()) for record in records), 0
        for number, review in self._reviews.items():
            record = self._record(number, review)
            if size + (length := len(record.encode(errors="replace"))) <= _BUDGET:
                size, self.held = size + length, self.held + 1
                records.append(record)
        self.json = Markup(f"[{','.join(records)}]")

    def other_aspects(self, topic: int) -> list[str]:
        """What else a topic holds, since its name is only its commonest aspect."""
        lemmas = load_vectors().lemmas
        by_lemmas = {lemmas(self._summary.topics[topic]): ""}
        for _, words, _ in self.terms[topic, ASPECT]:
            by_lemmas.setdefault(lemmas(words), words)
        return list(by_lemmas.values())[1:]

    def best(self, topic: int, sentiment: int) -> list[Quote]:
        """A few quotes that are typical and read well, with different opinion words."""
        by_words: dict[str, tuple[int, Marks]] = {}
        ranked = sorted(
            self._candidates[topic, sentiment],
            key=lambda c: -c[0] * self._agreement(c[1], sentiment),
        )
        for _, number, marks in ranked:
            text = self._reviews[number].text
            words = " ".join(text[start:end] for start, end in marks.opinion).lower()
            by_words.setdefault(words or str(number), (number, marks))
        quotes: dict[str, Quote] = {}
        for number, marks in islice(by_words.values(), _CANDIDATES):
            pieces = _excerpt(self._reviews[number].text, marks)
            text = "".join(piece for _, piece in pieces)
            quotes.setdefault(text, Quote(pieces, number, self._summary.mentions.rows[number]))
            if sum(map(_reads_well, quotes)) == _QUOTES:
                break
        fitting = sorted(quotes, key=lambda text: not _reads_well(text))
        return [quotes[text] for text in fitting[:_QUOTES]]

    def _agreement(self, number: int, sentiment: int) -> float:
        """The share of a review's opinions with that sentiment. A rant's praise is often irony."""
        sentiments, opinions = self._summary.mentions.sentiments, self._reviews[number].opinions
        return sum(sentiments[opinion] == sentiment for opinion, _ in opinions) / len(opinions)

    def _terms_of(self, opinion: int) -> Iterator[Term]:
        mentions, topic = self._summary.mentions, self._topics[opinion]
        phrase = self._phrases[mentions.phrases[opinion]]
        if 0 < len(phrase.aspect) <= _LONGEST_TERM:
            yield Term(topic, ASPECT, phrase.aspect)
        for words in phrase.opinion.split("; "):
            if 0 < len(words) <= _LONGEST_TERM:
                yield Term(topic, mentions.sentiments[opinion], words)

    def _count_terms(self) -> Counter[Term]:
        """The reviews that hold each term."""
        reviews, counts = self._summary.mentions.reviews, Counter[Term]()
        for _, opinions in groupby(np.argsort(reviews), key=reviews.__getitem__):
            counts.update({term for opinion in opinions for term in self._terms_of(opinion)})
        return counts

    def _sample(self) -> list[int]:
        """Reviews in a random order, as many as may fit, with a few of every topic first."""
        mentions = self._summary.mentions
        reviews = np.asarray(mentions.reviews)
        priority = np.random.default_rng(0).permutation(len(mentions.sizes))
        seen: Counter[tuple[int, int]] = Counter()
        for opinion in np.argsort(priority[reviews]):
            cell = self._topics[opinion], mentions.sentiments[opinion]
            seen[cell] += 1
            if seen[cell] <= _SURE_REVIEWS and priority[reviews[opinion]] >= 0:
                priority[reviews[opinion]] = seen[cell] - _SURE_REVIEWS - 1
        sizes = np.asarray(mentions.sizes) + _REVIEW_BYTES
        sizes += _OPINION_BYTES * np.bincount(reviews, minlength=len(sizes))
        order = np.argsort(priority, kind="stable")
        return order[np.cumsum(sizes[order]) <= 1.5 * _BUDGET].tolist()

    def _read_reviews(self) -> None:
        """Fill in the sampled reviews, and the candidates for quotes."""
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
                self._add_opinion(number, opinion, Marks(spans.pop(0) if aspect else None, spans))

    def _add_opinion(self, number: int, opinion: int, marks: Marks) -> None:
        summary, review = self._summary, self._reviews[number]
        review.opinions.append((opinion, marks))
        if marks.aspect or marks.opinion:
            typical = sum(
                np.log1p(self._counts[term]) for term in list(self._terms_of(opinion))[:2]
            )
            score = summary.mentions.confidences[opinion] ** 2 * (1 + typical)
            cell = self._topics[opinion], summary.mentions.sentiments[opinion]
            self._candidates[cell].append((score, number, marks))

    def _record(self, number: int, review: _Review) -> str:
        summary = self._summary
        groups = [int(counts.breakdown.of_review[number]) for counts in summary.breakdowns]
        opinions = [
            [
                self._topics[opinion],
                summary.mentions.sentiments[opinion],
                [self._numbers[t] for t in self._terms_of(opinion) if t in self._numbers],
                marks.aspect or [],
                *marks.opinion,
            ]
            for opinion, marks in review.opinions
        ]
        reason = [] if opinions else [NO_ASPECT]
        return _json([summary.mentions.rows[number], review.text, groups, opinions, *reason])


def _reads_well(quote: str) -> bool:
    """Whether it has a good length, and no character that was lost before it reached absc."""
    return len(quote) in _QUOTE_LENGTHS and "\N{REPLACEMENT CHARACTER}" not in quote


def _json(value: object) -> str:
    """JSON that is safe inside a script element. Half a surrogate pair becomes `?`."""
    text = htmlsafe_json_dumps(value, json.dumps, ensure_ascii=False, separators=(",", ":"))
    return str(text).encode(errors="replace").decode()


def _excerpt(text: str, marks: Marks) -> list[tuple[str, str]]:
    """The sentences that hold an opinion, or of long ones the part around it."""
    spans = [*filter(None, [marks.aspect]), *marks.opinion]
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
