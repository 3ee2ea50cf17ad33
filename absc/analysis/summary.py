"""From documents and their opinions to topics and counts."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Protocol

import numpy as np

from absc.analysis.breakdowns import Breakdown, Breakdowns
from absc.analysis.counts import Counts, count_reviews, table_rows
from absc.analysis.dates import DateSettings
from absc.analysis.mentions import Mentions, Skipped, phrase_of
from absc.analysis.sentiments import require_sentiments
from absc.analysis.topics import OTHER, OVERALL, Examples, find_topics, match_topics, read_topics
from absc.analysis.vectors import load_vectors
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


@dataclass(frozen=True)
class Summary:
    """Opinions with their topics, and the counts of their reviews.

    Attributes:
        source: the names of the files that were read.
        topics: their names, from the one in the most reviews. `overall` and `other` come last.
        topic_of: (phrases,), the place in `topics` of each of `mentions.numbered`.
        unsorted: those of `topics` that gather what belongs to no real topic.
        whole: the counts of all the reviews, as one group.
        breakdowns: the counts by each column of groups, and then by period.
        skipped: the reviews that count for nothing, by their reason.
        missing: how many reviews a table has lost since it was predicted, as by a filter.
    """

    source: str
    mentions: Mentions
    topics: list[str]
    topic_of: np.ndarray
    unsorted: frozenset[str]
    whole: Counts
    breakdowns: list[Counts]
    skipped: dict[str, list[Skipped]]
    missing: int

    @property
    def sizes(self) -> str:
        """How many reviews, topics and skipped rows there are, in words."""
        reviews, skipped = len(self.mentions.sizes), sum(map(len, self.skipped.values()))
        return f"Reviews: {reviews}. Topics: {len(self.topics)}. Rows skipped: {skipped}."

    def with_topics(self, document: Document) -> Document:
        """One of the documents that were summed up, with the topic of each opinion."""
        numbers = (self.mentions.numbered[phrase_of(opinion)] for opinion in document.opinions)
        opinions = (
            replace(opinion, topic=self.topics[self.topic_of[number]])
            for opinion, number in zip(document.opinions, numbers, strict=True)
        )
        return replace(document, opinions=tuple(opinions))

    def counts_table(self) -> tuple[list[str], Iterator[dict[str, object]]]:
        """The columns and rows of the counts: for all the reviews, by group, and by period."""
        return table_rows(self.topics, [self.whole, *self.breakdowns])


class Summarizer:
    """How opinions are to be summed up. A bad setting is an error here, before any work.

    Args:
        topics: topics with their examples, or a YAML file of them. Without them,
            absc finds the topics.
        by, over, dates, as_of: as the options of `absc summarize`.
    """

    def __init__(
        self,
        topics: str | Path | Examples | None = None,
        by: Sequence[str] = (),
        over: str | None = None,
        dates: str | None = None,
        as_of: str | date | None = None,
    ) -> None:
        self._by, self._over, self._dates = by, over, DateSettings.of(dates, as_of)
        if (dates or as_of) and over is None:
            raise InputError("--dates and --as-of say how to read the dates of --over. Give that.")
        self._examples = read_topics(topics, load_vectors()) if topics else None

    def checking(self, documents: Iterable[Document], read_log: ReadLog) -> Iterator[Document]:
        """Reviews that are yet to be predicted. A missing column or a bad date is an error."""
        breakdowns = Breakdowns(self._by, self._over, self._dates)
        has_text = False
        with breakdowns.reading(read_log):
            for document in documents:
                if not document.skipped:
                    breakdowns.add(breakdowns.cells(document.fields), document.line)
                    has_text = True
                yield document
        if has_text:
            self._dates = self._dates._replace(order=breakdowns.check_dates())

    def summary(self, sources: Sequence[Source]) -> Summary:
        """Sum up the reviews of all the sources as one."""
        breakdowns = Breakdowns(self._by, self._over, self._dates)
        mentions = Mentions(breakdowns)
        for number, source in enumerate(sources):
            with breakdowns.reading(source.read_log, source.predicted):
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
        unsorted = frozenset({OTHER} if self._examples else {OTHER, OVERALL})
        topics, topic_of = _ranked(self._topics(mentions), mentions, unsorted)
        everything = Breakdown("", [""], np.zeros(len(mentions.sizes), int))
        opinions = map(np.asarray, (mentions.reviews, mentions.phrases, mentions.sentiments))
        reviews, phrases, sentiments = opinions
        whole, *counts = (
            count_reviews(reviews, topic_of[phrases], sentiments, each)
            for each in (everything, *breakdowns.settle())
        )
        summary = Summary(
            names, mentions, topics, topic_of, unsorted, whole, counts, skipped, missing
        )
        log.info("%s", summary.sizes)
        return summary

    def _topics(self, mentions: Mentions) -> list[str]:
        """The topic of each phrase. Without examples, those that a table gives are kept."""
        if self._examples:
            return match_topics(list(mentions.numbered), self._examples, load_vectors())
        counts = mentions.phrase_counts()
        open_ = {phrase: count for phrase, count in counts.items() if not phrase.topic}
        found = dict(zip(open_, find_topics(open_, load_vectors()) if open_ else (), strict=True))
        return _spelt_alike([phrase.topic or found[phrase] for phrase in counts], counts.values())


def _spelt_alike(names: list[str], counts: Collection[int]) -> list[str]:
    """People type a topic in any case. Its commonest spelling stands for all."""
    sizes: Counter[str] = Counter()
    for name, count in zip(names, counts, strict=True):
        sizes[name] += count
    spellings = {name.casefold(): name for name in sorted(sizes, key=lambda n: (sizes[n], n))}
    return [spellings[name.casefold()] for name in names]


def _ranked(
    found: list[str], mentions: Mentions, unsorted: Collection[str]
) -> tuple[list[str], np.ndarray]:
    """The `topics` and `topic_of` of a summary, given the topic of each phrase."""
    numbers = {name: number for number, name in enumerate(sorted(set(found)))}
    topic_of = np.array([numbers[name] for name in found], int)
    of_opinion = topic_of[np.asarray(mentions.phrases)]
    distinct_pairs = np.unique(np.asarray(mentions.reviews, int) * len(numbers) + of_opinion)
    reviews = np.bincount(distinct_pairs % max(len(numbers), 1))
    ranked = sorted(numbers, key=lambda n: (n in unsorted, n == OTHER, -reviews[numbers[n]]))
    return ranked, np.argsort([numbers[name] for name in ranked]).astype(int)[topic_of]
