"""From a table's rows to their topics and counts."""

import logging
import pickle
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO

import numpy as np

from absc.analysis.breakdowns import Breakdown, Breakdowns
from absc.analysis.counts import Counts, count_reviews, table_rows
from absc.analysis.mentions import Mentions
from absc.analysis.predictions import Fields, require_sentiments
from absc.analysis.topics import OTHER, OVERALL, find_topics, match_topics, read_topics
from absc.analysis.vectors import load_vectors
from absc.data.columns import distinct
from absc.data.read_log import ReadLog
from absc.document import Document
from trees.errors import InputError, excerpt

log = logging.getLogger(__name__)
Row = Mapping[str, object]
_BATCH_ROWS = 512


@dataclass(frozen=True)
class Summary:
    """A table's opinions with their topics.

    Attributes:
        source: the name of the file that was read.
        topics: their names, from the one in the most reviews. `overall` and `other` come last.
        topic_of: (opinions,), each one's place in `topics`.
        unsorted: those of `topics` that gather what belongs to no real topic.
        whole: the counts of all the reviews, as one group.
        breakdowns: the counts by each column of groups, and then by period.
    """

    source: str
    columns: list[str]
    fields: Fields
    mentions: Mentions
    topics: list[str]
    topic_of: np.ndarray
    unsorted: frozenset[str]
    whole: Counts
    breakdowns: list[Counts]
    _spool: IO[bytes]

    def rows(self) -> Iterator[tuple[int, Row, int | None]]:
        """The table's rows again, each with its line and the number of its opinion, if any."""
        opinion_of = np.full(len(self.mentions.review_of_row), -1)
        opinion_of[np.asarray(self.mentions.rows)] = np.arange(len(self.mentions.rows))
        self._spool.seek(0)
        for start in range(0, len(opinion_of), _BATCH_ROWS):
            opinions = opinion_of[start : start + _BATCH_ROWS].tolist()
            for (line, row), opinion in zip(pickle.load(self._spool), opinions, strict=True):
                yield line, row, opinion if opinion >= 0 else None

    def rows_with_topics(self) -> tuple[list[str], Iterator[Row]]:
        """The columns, with `topic` before the label, and the rows.

        A `topic` among the predicted columns is absc's, and is replaced. Any other is the user's.
        """
        columns, renamed = list(self.columns), {}
        if "topic" not in self.fields.predicted:
            if "topic" in columns:
                renamed["topic"] = distinct([*columns, "input_topic"])[-1]
                columns[columns.index("topic")] = renamed["topic"]
            columns.insert(columns.index(self.fields.name("label")), "topic")
        rows = (
            {**row, **{new: row.get(old) for old, new in renamed.items()}}
            | {"topic": None if opinion is None else self.topics[self.topic_of[opinion]]}
            for _, row, opinion in self.rows()
        )
        return columns, rows

    def counts_table(self) -> tuple[list[str], Iterator[dict[str, object]]]:
        """The columns and rows of the counts: for all the reviews, by group, and by period."""
        return table_rows(self.topics, [self.whole, *self.breakdowns])


class Summarizer:
    """How opinions are to be summed up. A bad setting is an error here, before any work.

    Args:
        read_log: of the file whose lines an error names.
        topics: a YAML file of topics with their examples. Without it, absc finds the topics.
        by, over, dates: as the options of `absc summarize`.
    """

    def __init__(
        self,
        read_log: ReadLog,
        topics: Path | None = None,
        by: Sequence[str] = (),
        over: str | None = None,
        dates: str | None = None,
    ) -> None:
        self._read_log, self._by, self._over, self._order = read_log, by, over, dates
        self._examples = read_topics(topics, load_vectors()) if topics else None

    def check_labels(self, labels: Collection[str]) -> None:
        """Refuse a model whose labels do not tell complaints from praise."""
        require_sentiments(labels)

    def check_columns(self, documents: Iterable[Document]) -> None:
        """Find a missing column or a bad date in reviews that are yet to be predicted."""
        if not self._by and self._over is None:
            return
        breakdowns = Breakdowns(self._by, self._over, self._order)
        for document in documents:
            if not document.skipped:
                breakdowns.add(document.fields, document.line)
        breakdowns.settle(self._read_log)
        self._order = breakdowns.order

    @contextmanager
    def summary(self, columns: list[str], rows: Iterable[tuple[int, Row]]) -> Iterator[Summary]:
        """Sum up rows, given with their lines. They wait in a scratch file until the block ends."""
        fields = Fields(columns)
        breakdowns = Breakdowns(self._by, self._over, self._order, fields.predicted)
        mentions, rows, names = Mentions(fields, breakdowns), iter(rows), dict.fromkeys(columns)
        with tempfile.TemporaryFile() as spool:
            while batch := list(islice(rows, _BATCH_ROWS)):
                for line, row in batch:
                    mentions.add(row, line)
                    if not row.keys() <= names.keys():  # JSON's records may differ.
                        names |= dict.fromkeys(row)
                pickle.dump(batch, spool)
            if mentions.skipped and not mentions.sizes:
                reasons = "; ".join(mentions.skipped)
                raise InputError(f"Every row of {self._read_log.path} is skipped: {reasons}.")
            if unknown := require_sentiments(mentions.labels):
                log.warning("These labels count as neutral: %s.", excerpt(", ".join(unknown)))
            sorted_by = breakdowns.settle(self._read_log)
            unsorted = frozenset({OTHER} if self._examples else {OTHER, OVERALL})
            topics, topic_of = self._topics(mentions, unsorted)
            everything = Breakdown("", [""], np.zeros(len(mentions.sizes), int))
            opinions = np.asarray(mentions.reviews), topic_of, np.asarray(mentions.sentiments)
            whole, *counts = (count_reviews(*opinions, each) for each in (everything, *sorted_by))
            yield Summary(
                self._read_log.path.name,
                list(names),
                fields,
                mentions,
                topics,
                topic_of,
                unsorted,
                whole,
                counts,
                spool,
            )

    def _topics(self, mentions: Mentions, unsorted: frozenset[str]) -> tuple[list[str], np.ndarray]:
        """The `topics` and `topic_of` of a summary."""
        if self._examples:
            found = match_topics(list(mentions.numbered), self._examples, load_vectors())
        else:
            found = find_topics(mentions.phrase_counts(), load_vectors())
        numbers = {name: number for number, name in enumerate(sorted(set(found)))}
        topic_of = np.array([numbers[name] for name in found], int)[np.asarray(mentions.phrases)]
        distinct_pairs = np.unique(np.asarray(mentions.reviews, int) * len(numbers) + topic_of)
        reviews = np.bincount(distinct_pairs % max(len(numbers), 1))
        ranked = sorted(numbers, key=lambda n: (n in unsorted, n == OTHER, -reviews[numbers[n]]))
        return ranked, np.argsort([numbers[name] for name in ranked]).astype(int)[topic_of]
