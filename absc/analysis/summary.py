"""From documents and their opinions to topics, themes, counts and effects."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from absc.analysis.breakdowns import Breakdown, Column
from absc.analysis.counts import Counts, count_reviews
from absc.analysis.dates import DateSettings
from absc.analysis.effects import LEAST_RATED, Effect, find_effects
from absc.analysis.grouping.sorting import RESTS, Grouping
from absc.analysis.grouping.topic_file import TopicFile
from absc.analysis.grouping.topics import OTHER, OVERALL
from absc.analysis.grouping.vectors import load_vectors
from absc.analysis.mentions import Mentions, Skipped
from absc.analysis.periods import time_column
from absc.analysis.ratings import RatingColumn, Ratings
from absc.analysis.sentiments import SENTIMENTS, require_sentiments
from absc.data.read_log import ReadLog
from absc.document import Document
from absc.output.tables import Rows
from trees.errors import InputError, excerpt

log = logging.getLogger(__name__)


class Source(Protocol):
    """One file's reviews with their opinions.

    Attributes:
        predicted: the fields of its documents that describe an opinion, and so sort no reviews.
        total: how many reviews the file had when it was predicted, or 0 if that is unknown.
    """

    read_log: ReadLog
    predicted: list[str]
    total: int

    def documents(self) -> Iterator[Document]:
        """The documents, afresh, each with its review's number and its labelled opinions."""

    def table(self, suffix: str, grouped: Iterable[Document] | None) -> tuple[list[str], Rows]:
        """The columns and rows for a format. `grouped` are the `documents`, with their topics."""


class Theme(NamedTuple):
    """What some opinions say.

    Attributes:
        topic, sentiment: the numbers of its topic, and of its opinions' usual sentiment.
        is_specific: it names a problem, a praise or a wish, and is no mere verdict or remainder.
    """

    name: str
    topic: int
    sentiment: int
    is_specific: bool


@dataclass(frozen=True)
class Summary:
    """Opinions with their topics and themes, and the counts of their reviews.

    In the counts, the subjects are the topics and then the themes.

    Attributes:
        source: the names of the files that were read.
        topics: their names, from the one in the most reviews. `overall` and `other` come last.
        themes: from the one in the most reviews.
        theme_of: (statements,), the place in `themes` of each of `mentions.numbered`.
        whole: the counts of all the reviews, as one group.
        breakdowns: the counts by each column of groups, and then by period.
        effects: by its number, the effect on the rating of each theme that is large enough.
        skipped: the reviews that count for nothing, by their reason.
        missing: how many reviews a table has lost since it was predicted, as by a filter.
    """

    source: str
    mentions: Mentions
    grouping: Grouping
    topics: list[str]
    themes: list[Theme]
    theme_of: np.ndarray
    whole: Counts
    breakdowns: list[Counts]
    ratings: Ratings | None
    effects: dict[int, Effect]
    skipped: dict[str, list[Skipped]]
    missing: int

    @property
    def sizes(self) -> str:
        """How many reviews, topics and skipped rows there are, in words."""
        reviews, skipped = len(self.mentions.sizes), sum(map(len, self.skipped.values()))
        return f"Reviews: {reviews}. Topics: {len(self.topics)}. Rows skipped: {skipped}."

    def subject(self, theme: int) -> int:
        """A theme's number among the subjects of the counts."""
        return len(self.topics) + theme

    def leading(self, sentiment: str) -> list[int]:
        """The specific themes of a sentiment. Complaints with an effect lead by their cost."""
        number = SENTIMENTS.index(sentiment)
        themes = [n for n, t in enumerate(self.themes) if t.is_specific and t.sentiment == number]
        costs = {n: e.cost for n, e in self.effects.items() if e.cost > 0 and not number}
        return sorted(themes, key=lambda theme: -costs.get(theme, 0))

    def with_topics(self, document: Document) -> Document:
        """One of the documents that were summed up, with each opinion's topic and theme."""
        opinions = []
        for opinion in document.opinions:
            statement = self.mentions.numbered[self.mentions.statement(opinion, document.text)]
            theme = self.themes[self.theme_of[statement]]
            opinions.append(replace(opinion, topic=self.topics[theme.topic], theme=theme.name))
        return replace(document, opinions=tuple(opinions))


class Summarizer:
    """How opinions are to be summed up. A bad setting is an error here, before any work.

    The arguments are those of `absc.analyze`.
    """

    def __init__(
        self,
        topics: str | Path | Mapping[str, Any] | None = None,
        by: Sequence[str] = (),
        over: str | None = None,
        rating: str | bool | None = None,
        dates: str | None = None,
        as_of: str | date | None = None,
    ) -> None:
        self._by, self._over, self._rating = by, over, rating
        self._dates = DateSettings.of(dates, as_of)
        if (dates or as_of) and over is None:
            raise InputError("--dates and --as-of say how to read the dates of --over. Give that.")
        self._named = TopicFile.read(topics, load_vectors()) if topics else None
        self._columns()

    def checking(self, documents: Iterable[Document], read_log: ReadLog) -> Iterator[Document]:
        """Reviews that are yet to be predicted. A missing column or a bad cell is an error."""
        sorting, rating = self._columns()
        columns, has_text = [*sorting, *[rating] * isinstance(self._rating, str)], False
        with _reading(columns, read_log, ()):
            for document in documents:
                for column in () if document.skipped else columns:
                    column.add(column.cell(document.fields), document.line)
                has_text |= not document.skipped
                yield document
        if has_text:
            for column in sorting[len(sorting) - (self._over is not None) :]:
                column.groups()
            rating.read()

    def summary(self, sources: Sequence[Source]) -> Summary:
        """Sum up the reviews of all the sources as one."""
        sorting, rating = self._columns()
        mentions = Mentions(sorting, rating)
        for number, source in enumerate(sources):
            with _reading([*sorting, rating], source.read_log, source.predicted):
                for document in source.documents():
                    mentions.add(document, number)
        names = sources[0].read_log.path.name + f" and {len(sources) - 1} more" * (len(sources) > 1)
        if (skipped := mentions.skipped()) and not mentions.sizes:
            raise InputError(f"Every row of {names} is skipped: {'; '.join(skipped)}.")
        if unknown := require_sentiments(mentions.labels):
            log.warning("These labels count as neutral: %s.", excerpt(", ".join(unknown)))
        total = sum(source.total for source in sources)
        if missing := max(total - mentions.held, 0):
            log.warning("Only %d of the %d reviews are left in the table.", mentions.held, total)
        breakdowns = [column.groups() for column in sorting]
        for note in (note for column in sorting for note in column.notes):
            log.warning("%s", note)
        ratings = None if self._rating is False else rating.read()

        counts = mentions.statement_counts()
        grouping = Grouping(counts, load_vectors(), self._named, mentions.capitals)
        topics, themes, theme_of = _ranked(grouping, mentions)
        reviews, sentiments = np.asarray(mentions.reviews, int), np.asarray(mentions.sentiments)
        of_opinion = theme_of[np.asarray(mentions.statements)]
        subjects = [np.array([t.topic for t in themes], int)[of_opinion], len(topics) + of_opinion]
        everything = Breakdown("", [""], np.zeros(len(mentions.sizes), int))
        whole, *counted = count_reviews(
            reviews, np.array(subjects), sentiments, [everything, *breakdowns]
        )
        effects = {}
        if ratings:
            # A verdict only repeats the rating, so to hold it equal would hide every effect.
            kept = np.array([topics[t.topic] != OVERALL for t in themes], bool)[of_opinion]
            effects = find_effects(
                ratings.values, reviews[kept], of_opinion[kept], sentiments[kept]
            )
            self._say_of_rating(ratings)
        grouped = grouping, topics, themes, theme_of
        summary = Summary(
            names, mentions, *grouped, whole, counted, ratings, effects, skipped, missing
        )
        log.info("%s", summary.sizes)
        return summary

    def _columns(self) -> tuple[list[Column], RatingColumn]:
        """Empty ones, for a pass over the reviews."""
        sorting = [Column(name) for name in dict.fromkeys(self._by)]
        sorting += [] if self._over is None else [time_column(self._over, self._dates)]
        return sorting, RatingColumn(self._rating if isinstance(self._rating, str) else None)

    def _say_of_rating(self, ratings: Ratings) -> None:
        if not isinstance(self._rating, str):
            name = excerpt(ratings.column)
            log.info("The column %s is taken for the rating. --rating none uses none.", name)
        if np.isfinite(ratings.values).sum() < LEAST_RATED:
            log.info("Under %d rated reviews are too few for effects on the rating.", LEAST_RATED)


@contextmanager
def _reading(columns: list[Column], read_log: ReadLog, predicted: Sequence[str]) -> Iterator[None]:
    with ExitStack() as stack:
        for column in columns:
            stack.enter_context(column.reading(read_log, predicted))
        yield


def _ranked(grouping: Grouping, mentions: Mentions) -> tuple[list[str], list[Theme], np.ndarray]:
    """A summary's `topics`, `themes` and `theme_of`."""
    of_statement = grouping.of_statement
    reviews, statements = np.asarray(mentions.reviews, int), np.asarray(mentions.statements)

    def by_reviews(keys: Sequence[Any]) -> tuple[list[Any], np.ndarray]:
        """The distinct keys, from the one in the most reviews, and each statement's place."""
        numbers = {key: number for number, key in enumerate(sorted(set(keys)))}
        of_key, count = np.array([numbers[key] for key in keys], int), max(len(numbers), 1)
        sizes = np.bincount(np.unique(reviews * count + of_key[statements]) % count)
        order = np.argsort(-sizes, kind="stable")
        return list(map(list(numbers).__getitem__, order)), np.argsort(order)[of_key]

    topics = by_reviews([topic for topic, _ in of_statement])[0]
    topics.sort(key=lambda topic: (topic == OTHER, topic == OVERALL))
    pairs, theme_of = by_reviews(of_statement)
    votes = np.zeros((len(pairs), len(SENTIMENTS)), int)
    np.add.at(votes, (theme_of[statements], np.asarray(mentions.sentiments)), 1)
    places = {topic: place for place, topic in enumerate(topics)}
    vague = grouping.vague() | {(t, name) for t, name in pairs if t == OVERALL or name in RESTS}
    themes = [
        Theme(name, places[topic], int(vote.argmax()), (topic, name) not in vague)
        for (topic, name), vote in zip(pairs, votes, strict=True)
    ]
    return topics, themes, theme_of
