"""Each statement's theme, and the topic above that theme."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from absc.analysis.grouping import themes
from absc.analysis.grouping.lexicon import TELLING
from absc.analysis.grouping.points import Points, product_words
from absc.analysis.grouping.topic_file import TopicFile
from absc.analysis.grouping.topics import (
    OTHER,
    OVERALL,
    THRESHOLDS,
    Phrase,
    Thresholds,
    find_topics,
    match_topics,
)
from absc.analysis.grouping.vectors import Lemmas, WordVectors
from absc.analysis.sentiments import NOUNS

RESTS = [f"(other {noun})" for noun in NOUNS]  # By sentiment, the theme of what fits no other.
ONCE = 10  # The weight of one sure opinion. An unsure one weighs less.
_UNTYPICAL = 0.1  # The least closeness. It is above 0, so that confidence still ranks such quotes.
_MOST_READ = 100  # Points of a theme. They tell what is typical of it, however large it is.


class Statement(NamedTuple):
    """What an opinion is grouped by.

    Attributes:
        aspect, opinion: its aspect's and its opinion's words, in lower case. Either may be empty.
        wording: both, as the review has them, as in "staff were rude".
        sentiment: its place in `SENTIMENTS`.
        topic, theme: those that its table gives it, if any.
    """

    aspect: str
    opinion: str
    wording: str
    sentiment: int
    topic: str = ""
    theme: str = ""


class Grouping:
    """Sorts statements into themes and topics.

    Args:
        counts: the weight of each statement, which is `ONCE` for each time that it surely occurs.
        named: the user's topics and saved themes. Without them, a table's own are kept.
        capitals: as for `product_words`.

    Attributes:
        of_statement: each one's topic and theme, in the order of `counts`.
    """

    def __init__(
        self,
        counts: Mapping[Statement, int],
        vectors: WordVectors,
        named: TopicFile | None = None,
        capitals: Mapping[str, tuple[int, int]] | None = None,
        thresholds: Thresholds = THRESHOLDS,
    ) -> None:
        self._statements, self._counts = list(counts), list(counts.values())
        aspects: Counter[str] = Counter()
        for statement, count in counts.items():
            aspects[statement.aspect] += count * bool(statement.aspect)
        product = named.product(vectors) if named else None
        if product is None:
            product = product_words(aspects, capitals or {}, vectors)
        self._points, self._named = Points(vectors, product), named
        self._examples: dict[tuple[str, str], list[str]] = {}
        self._taken = {name.casefold() for _, name, _ in named.themes} if named else set()
        self._topics = self._first_topics(thresholds)
        self._themes = ["" if named else statement.theme for statement in counts]
        self._sort_into_themes()
        topics, names = (_spelt_alike(each, self._counts) for each in (self._topics, self._themes))
        self.of_statement = list(zip(topics, names, strict=True))

    def closeness(self) -> np.ndarray:
        """(statements,), how typical each is of its theme, up to 1. A rest has nothing typical."""
        result = np.full(len(self._statements), _UNTYPICAL, np.float32)
        for theme, sizes in self._sizes.items():
            members = self._members[theme]
            points = [self._points.of(self._statements[number].wording) for number in members]
            cosines = dict(zip(sizes, themes.closeness(sizes, self._points).tolist(), strict=True))
            least = min(cosines.values())  # It stands for the points that are too rare to read.
            result[members] = [max(cosines.get(point, least), _UNTYPICAL) for point in points]
        return result

    def vague(self) -> set[tuple[str, str]]:
        """The topics and themes of complaints that name no one problem, though perhaps a thing."""
        negative = [k for k in self._sizes if not self._statements[self._members[k][0]].sentiment]
        catch_alls = themes.catch_alls([self._sizes[key] for key in negative])
        vague = {key for key in negative if themes.is_vague(self._sizes[key], self._points)}
        return vague | {negative[number] for number in catch_alls}

    def topic_file(self) -> TopicFile:
        """These topics and themes, to be applied to other reviews."""
        saved = dict(self._named.themes) if self._named else {}
        for (topic, name), members in self._members.items():
            if topic != OVERALL and name not in RESTS:
                examples = self._examples.get((topic, name))
                examples = examples or themes.examples_of(self._wordings(members), self._points)
                saved.setdefault((topic, name, self._statements[members[0]].sentiment), examples)
        words = dict(self._named.examples) if self._named else {}
        return TopicFile(words | {OVERALL: sorted(self._points.product)}, saved)

    def _first_topics(self, thresholds: Thresholds) -> list[str]:
        """Each statement's topic by its aspect alone. The product itself makes no topic."""
        vectors = self._points.vectors
        if self._named:
            phrases = [Phrase(s.aspect, s.opinion) for s in self._statements]
            return match_topics(phrases, self._named.topic_examples(), vectors, thresholds)
        is_whole = cache(self._points.is_whole)
        phrases = [  # Of an explicit aspect, the opinion words play no part.
            Phrase("", s.opinion) if is_whole(s.aspect) else Phrase(s.aspect)
            for s in self._statements
        ]
        counts: Counter[Phrase] = Counter()
        for statement, phrase, count in zip(self._statements, phrases, self._counts, strict=True):
            if not statement.topic:
                counts[phrase] += count
        topics = find_topics(counts, vectors, thresholds) if counts else []
        found = dict(zip(counts, topics, strict=True))
        return [s.topic or found[p] for s, p in zip(self._statements, phrases, strict=True)]

    def _sort_into_themes(self) -> None:
        """A topic that the user chose stays. Any other follows the rest of its theme."""
        self._apply_saved()
        open_: defaultdict[tuple[int, str, bool], list[int]] = defaultdict(list)
        for number, statement in enumerate(self._statements):
            if self._themes[number]:
                continue
            topic = self._topics[number] if self._named or statement.topic else ""
            is_verdict = self._points.is_verdict(statement.wording)
            if is_verdict and (not topic or (self._named and topic == OTHER)):
                topic = self._topics[number] = OVERALL
            open_[statement.sentiment, topic, is_verdict].append(number)
        for (sentiment, topic, is_verdict), members in sorted(open_.items()):
            wordings = self._wordings(members)
            found = (
                [themes.examples_of(wordings, self._points)[:1]]
                if is_verdict
                else themes.find_themes(wordings, self._points)
            )
            for place, group in sorted(self._assigned(members, found).items()):
                if place >= 0:
                    self._add_theme(
                        group,
                        found[place],
                        topic or self._usual_topic(group, found[place]),
                        sentiment,
                    )
                    continue
                for number in group:
                    self._themes[number] = RESTS[sentiment]
                    if not topic and self._topics[number] == OVERALL:
                        self._topics[number] = OTHER

    def _apply_saved(self) -> None:
        every = self._named.themes if self._named else {}
        for sentiment in {sentiment for _, _, sentiment in every}:
            saved = {key: examples for key, examples in every.items() if key[2] == sentiment}
            members = [n for n, s in enumerate(self._statements) if s.sentiment == sentiment]
            for place, group in self._assigned(members, list(saved.values())).items():
                for number in group if place >= 0 else ():
                    self._topics[number], self._themes[number], _ = list(saved)[place]

    def _assigned(self, members: list[int], examples: list[list[str]]) -> dict[int, list[int]]:
        """The members by the place of their theme among the `examples`, or by -1."""
        wordings, groups = [self._statements[n].wording for n in members], defaultdict(list)
        for number, place in zip(
            members, themes.assign(wordings, examples, self._points), strict=True
        ):
            groups[place].append(number)
        return groups

    def _add_theme(self, group: list[int], examples: list[str], topic: str, sentiment: int) -> None:
        """Its name must tell it from every other theme."""
        names = [
            *filter(None, examples),
            *(f"{examples[0] or topic} ({n})" for n in (NOUNS[sentiment], topic)),
        ]
        name = next((name for name in names if name.casefold() not in self._taken), names[-1])
        self._taken.add(name.casefold())
        self._examples[topic, name] = examples
        for number in group:
            self._topics[number], self._themes[number] = topic, name

    def _usual_topic(self, group: list[int], examples: list[str]) -> str:
        """That of its aspects. A theme with few aspects gives its commonest word to a new topic.

        What is said once, and of nothing in particular, is mostly a verdict in unusual words.
        """
        sizes: Counter[str] = Counter()
        for number in group:
            sizes[self._topics[number]] += self._counts[number]
        real = sorted(sizes.keys() - {OVERALL, OTHER}, key=lambda topic: (-sizes[topic], topic))
        if real and 4 * sizes[real[0]] >= sizes.total():
            return real[0]
        words = Counter(word for example in examples for word in self._points.of(example))
        if len(examples) > 1 or words.keys() & TELLING:
            return words.most_common(1)[0][0]
        return OVERALL if len(words) == 1 and sizes[OVERALL] == sizes.total() <= ONCE else OTHER

    def _wordings(self, members: list[int]) -> Counter[str]:
        """One that names its aspect counts double, as it tells a reader more."""
        wordings: Counter[str] = Counter()
        for number in members:
            statement = self._statements[number]
            wordings[statement.wording] += self._counts[number] * (1 + bool(statement.aspect))
        return wordings

    @cached_property
    def _sizes(self) -> dict[tuple[str, str], dict[Lemmas, int]]:
        """For each topic and theme but the rests, the weights of its commonest points."""
        sizes = defaultdict[tuple[str, str], Counter[Lemmas]](Counter)
        weighed = zip(self.of_statement, self._statements, self._counts, strict=True)
        for theme, statement, count in weighed:
            if theme[1] not in RESTS:
                sizes[theme][self._points.of(statement.wording)] += count
        return {theme: dict(points.most_common(_MOST_READ)) for theme, points in sizes.items()}

    @cached_property
    def _members(self) -> dict[tuple[str, str], list[int]]:
        members = defaultdict(list)
        for number, theme in enumerate(self.of_statement):
            members[theme].append(number)
        return members


def _spelt_alike(names: list[str], counts: list[int]) -> list[str]:
    """People type a name in any case. Its commonest spelling stands for all."""
    sizes: Counter[str] = Counter()
    for name, count in zip(names, counts, strict=True):
        sizes[name] += count
    spellings = {name.casefold(): name for name in sorted(sizes, key=lambda n: (sizes[n], n))}
    spelt = {name: spellings[name.casefold()] for name in sizes}
    return [spelt[name] for name in names]
