"""From a span network's logits to opinions. It needs no torch, so any runtime can serve it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product
from operator import attrgetter
from typing import Any, NamedTuple, Protocol

import numpy as np

from absc.data.labels import REQUEST
from absc.document import Opinion
from absc.inference.passages import Passage
from absc.scheme import Calibration, Scheme
from trees.tree import Span

OUTSIDE, BEGIN, INSIDE = range(3)
NO_LINK = 0  # A link's other classes are the labels, counted from 1.
LINKED = 0.5  # A link is kept if its strength is above this.
_SUREST = 0.999  # Log odds beyond this say no more.
_PAIRS_AT_ONCE = 512  # Memory grows with pairs times subwords.
# What each subword of a passage counts for in an aspect's context, given the passage's row.
Context = Callable[[int, Span], np.ndarray]


class Backend(Protocol):
    """A span network with the heads of one scheme. Positions count the special tokens too."""

    def tag(self, ids: np.ndarray, lengths: np.ndarray) -> tuple[Any, np.ndarray, np.ndarray]:
        """Encode `ids` [batch, subwords].

        Returns:
            The states, the logits [batch, subwords, 2, tags] of aspects and of opinions, and the
            votes [batch, subwords, labels] on which labels a passage has, if it is calibrated.
        """

    def classify(
        self, states: Any, rows: np.ndarray, aspect_mask: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """Logits [aspects, labels], from `rows` [aspects] and two arrays [aspects, subwords]."""

    def link(self, states: Any, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Logits [pairs, 1 + labels] and [pairs, categories].

        Each of `pairs` [pairs, 5] is a row, an aspect's start and end, and an opinion's.
        """


@dataclass(frozen=True)
class Frame:
    """The special tokens around a passage. The first position stands for an implicit span."""

    before: list[int]
    after: list[int]

    def around(self, passage: Passage) -> list[int]:
        return [*self.before, *passage.ids, *self.after]

    def place(self, subwords: Span | None) -> Span:
        """Where those subwords of a passage stand in the network's input."""
        if subwords is None:
            return 0, 1
        return subwords[0] + len(self.before), subwords[1] + len(self.before)


class Link(NamedTuple):
    """An aspect and an opinion as subwords, of which None is implicit.

    Attributes:
        strength: the probability that they belong together.
        distribution: that of the labels [labels], given that they do.
        clues, confidence: under a calibrated scheme, the log odds [4] of the link, of its opinion
            words, of the passage having its label, and of that label. And what they add up to.
    """

    aspect: Span | None
    opinion: Span | None
    strength: float
    distribution: np.ndarray
    category: str | None
    clues: np.ndarray | None = None
    confidence: float | None = None


@dataclass(frozen=True)
class Decoder:
    """Predicts a batch of passages in one pass of the encoder."""

    backend: Backend
    frame: Frame
    labels: Sequence[str]
    scheme: Scheme

    def decode(
        self,
        passages: Sequence[Passage],
        given: Sequence[Sequence[Span]] | None = None,
        context: Context | None = None,
    ) -> list[list[Opinion]]:
        """The opinions of each passage.

        Args:
            given: each passage's aspects, as subwords. Each then gets exactly one opinion.
                Otherwise there is one for each aspect, label and category that is found, and one
                for each opinion that names no aspect.
            context: weighs an aspect's context, whose subwords otherwise count alike.
        """
        if given is None and (calibration := self.scheme.calibration):
            kept = (
                [link for link in links if (link.confidence or 0) >= calibration.threshold]
                for links in self.candidates(passages)
            )
            return [
                list(self._found(p, [], links)) for p, links in zip(passages, kept, strict=True)
            ]
        states, logits, votes = self._tag(passages)
        tags = logits[:, len(self.frame.before) :].argmax(axis=3).transpose(2, 0, 1).tolist()
        found, opinions = (list(map(tagged_spans, passages, layer)) for layer in tags)
        aspects = found if given is None else given

        links = list(map(self._kept, self._link(states, aspects, opinions)))
        if given is None:  # An aspect that has links takes its labels from them.
            linked = [{link.aspect for link in kept} for kept in links]
            aspects = [
                [span for span in spans if span not in taken]
                for spans, taken in zip(found, linked, strict=True)
            ]
        distributions = self._classify(states, votes, passages, aspects, context)
        combine = self._found if given is None else self._given
        return [
            list(combine(passage, [(span, next(distributions)) for span in spans], kept))
            for passage, spans, kept in zip(passages, aspects, links, strict=True)
        ]

    def candidates(self, passages: Sequence[Passage]) -> list[list[Link]]:
        """Each passage's possible opinions, with the confidence that each is there.

        Customers' points have no sharp edges, so a tagger may be sure of none of their words.
        A passage's likeliest words are always a candidate, and its confidence decides.
        """
        calibration, first = self.scheme.calibration or Calibration(), len(self.frame.before)
        states, logits, votes = self._tag(passages)
        aspects = list(map(tagged_spans, passages, logits[:, first:, 0].argmax(axis=2).tolist()))
        tags = softmax(logits[:, first:, 1])
        opinions = list(map(_likely_spans, passages, tags))

        def judged(row: int, link: Link) -> Link:
            words = 1 - tags[row, slice(*link.opinion), OUTSIDE].mean() if link.opinion else 0.5
            label = link.distribution.argmax()
            clues = log_odds(np.array([link.strength, words, 0.5, link.distribution[label]]))
            clues[2] = votes[row, label]
            odds = np.exp(clues @ calibration.weights + calibration.bias)
            return link._replace(clues=clues, confidence=float(odds / (1 + odds)))

        return [
            [judged(row, link) for link in _best_links(links)]
            for row, links in enumerate(self._link(states, aspects, opinions))
        ]

    def aspect_labels(self, logits: np.ndarray, votes: np.ndarray) -> np.ndarray:
        """Probabilities from a backend's `classify`, and the mean `votes` of each aspect's passage.

        A request is found by its words alone, and no passage is marked as neutral.
        """
        if not (calibration := self.scheme.calibration):
            return softmax(logits)
        labels = np.array(self.labels)
        logits = logits / calibration.given + calibration.votes * votes * (labels != "neutral")
        return softmax(np.where(labels == REQUEST, -np.inf, logits))

    def link_labels(self, logits: np.ndarray) -> np.ndarray:
        """The probabilities of the labels, from a backend's `link`."""
        calibration = self.scheme.calibration
        return softmax(logits[..., NO_LINK + 1 :] / (calibration.found if calibration else 1))

    def _tag(self, passages: Sequence[Passage]) -> tuple[Any, np.ndarray, np.ndarray]:
        """As a backend's `tag`, but with the mean of each passage's votes."""
        lengths = self._lengths(passages)
        ids = np.zeros((len(passages), lengths.max()), dtype=np.int64)
        for row, passage in enumerate(passages):
            ids[row, : lengths[row]] = self.frame.around(passage)
        states, logits, votes = self.backend.tag(ids, lengths)
        means = [row[:length].mean(axis=0) for row, length in zip(votes, lengths, strict=True)]
        return states, logits, np.array(means)

    def _lengths(self, passages: Sequence[Passage]) -> np.ndarray:
        return np.array([len(self.frame.around(passage)) for passage in passages])

    def _classify(
        self,
        states: Any,
        votes: np.ndarray,
        passages: Sequence[Passage],
        aspects: Sequence[Sequence[Span]],
        context: Context | None,
    ) -> Iterator[np.ndarray]:
        """The distribution of each aspect's label."""
        located = [(row, span) for row, spans in enumerate(aspects) for span in spans]
        if not located:
            return iter(())
        aspect_mask = np.zeros((len(located), self._lengths(passages).max()), dtype=bool)
        weights = np.zeros(aspect_mask.shape, dtype=np.float32)
        for number, (row, span) in enumerate(located):
            aspect_mask[number, slice(*self.frame.place(span))] = True
            whole = self.frame.place((0, len(passages[row].ids)))
            weights[number, slice(*whole)] = context(row, span) if context else 1
        rows = np.array([row for row, _ in located])
        logits = self.backend.classify(states, rows, aspect_mask, weights * ~aspect_mask)
        return iter(self.aspect_labels(logits, votes[rows]))

    def _link(
        self, states: Any, aspects: Sequence[Sequence[Span]], opinions: Sequence[Sequence[Span]]
    ) -> list[list[Link]]:
        """Each passage's candidate links, however weak."""
        links: list[list[Link]] = [[] for _ in aspects]
        place, categories = self.frame.place, self.scheme.categories
        pending = (
            (row, *pair)
            for row, spans in enumerate(zip(aspects, opinions, strict=True))
            for pair in candidate_pairs(self.scheme, *spans)
        )
        while part := list(islice(pending, _PAIRS_AT_ONCE)):
            pairs = np.array([(row, *place(a), *place(o)) for row, a, o in part])
            logits, category_logits = self.backend.link(states, pairs)
            strengths, labels = 1 - softmax(logits)[:, NO_LINK], self.link_labels(logits)
            for n, (row, aspect, opinion) in enumerate(part):
                category = categories[category_logits[n].argmax()] if categories else None
                links[row].append(Link(aspect, opinion, strengths[n], labels[n], category))
        return links

    def _found(
        self, passage: Passage, aspects: list[tuple[Span, np.ndarray]], kept: list[Link]
    ) -> Iterator[Opinion]:
        groups = defaultdict(list)
        for link in kept:
            # Two opinions that name no aspect need not be about one thing, and an implicit opinion
            # could not be told from its row if it shared one.
            is_alone = link.aspect is None or link.opinion is None
            key = link.aspect, link.distribution.argmax(), link.category
            groups[*key, link[:2] if is_alone else None].append(link)
        for (aspect, *_), links in groups.items():
            distribution = np.mean([link.distribution for link in links], axis=0)
            opinion = self._opinion(passage, aspect, distribution, links)
            confidences = (link.confidence for link in links if link.confidence is not None)
            yield replace(opinion, confidence=max(confidences, default=None))
        for aspect, distribution in aspects:
            yield self._opinion(passage, aspect, distribution, [])

    def _given(
        self, passage: Passage, aspects: list[tuple[Span, np.ndarray]], kept: list[Link]
    ) -> Iterator[Opinion]:
        by_aspect = defaultdict(list)
        for link in kept:
            by_aspect[link.aspect].append(link)
        for aspect, distribution in aspects:
            yield self._opinion(passage, aspect, distribution, by_aspect[aspect])

    def _kept(self, candidates: list[Link]) -> list[Link]:
        """The likely links. With categories every aspect needs one, and takes its strongest."""
        kept = [link for link in candidates if link.strength > LINKED]
        if self.scheme.categories:
            linked = {None, *(link.aspect for link in kept)}
            for link in sorted(candidates, key=lambda link: -link.strength):
                if link.aspect not in linked:
                    kept.append(link)
                    linked.add(link.aspect)
        return kept

    def _opinion(
        self, passage: Passage, aspect: Span | None, distribution: np.ndarray, links: list[Link]
    ) -> Opinion:
        start, end = passage.offsets_of(aspect) if aspect else (None, None)
        spans = tuple(sorted({passage.offsets_of(link.opinion) for link in links if link.opinion}))
        return Opinion(
            start,
            end,
            label=self.labels[int(distribution.argmax())],
            aspect=passage.text[start:end] if aspect else None,
            opinion="; ".join(passage.text[slice(*span)] for span in spans) or None,
            opinion_spans=spans,
            category=max(links, key=lambda link: link.strength).category if links else None,
            probabilities=dict(zip(self.labels, distribution.tolist(), strict=True)),
            words=passage.words,
            span=aspect and passage.words_of(aspect),
        )


def in_reading_order(opinions: list[Opinion]) -> list[Opinion]:
    """A passage's opinions by their aspects' places, or for an implicit aspect by its words'."""

    def place(opinion: Opinion) -> tuple[Span, ...]:
        aspect = () if opinion.start is None else (opinion.offsets,)
        return *aspect, *opinion.opinion_spans

    return sorted(opinions, key=place)


def candidate_pairs(
    scheme: Scheme, aspects: Sequence[Span], opinions: Sequence[Span]
) -> list[tuple[Span | None, Span | None]]:
    """Every aspect and opinion that the scheme could link, with None for an implicit one."""
    firsts: list[Span | None] = list(dict.fromkeys(aspects))
    seconds: list[Span | None] = list(opinions) if scheme.opinions else []
    if scheme.implicit_aspects:
        firsts.append(None)
    if scheme.implicit_opinions:
        seconds.append(None)
    # With neither aspect nor words, only a category could say what an opinion is about.
    return [pair for pair in product(firsts, seconds) if any(pair) or scheme.categories]


def tagged_spans(passage: Passage, tags: Sequence[int]) -> list[Span]:
    """The tagged subwords. A unit takes its first tag, and a stray INSIDE begins a span."""
    spans, is_open = list[Span](), False
    for start, end in passage.units:
        if tags[start] != OUTSIDE:
            spans.append((spans.pop()[0] if is_open and tags[start] == INSIDE else start, end))
        is_open = tags[start] != OUTSIDE
    return spans


def _likely_spans(passage: Passage, tags: np.ndarray) -> list[Span]:
    """The units that are half as likely as the likeliest, or more, by `tags` [subwords, tags]."""
    inside = 1 - tags[:, OUTSIDE]
    least = inside[[start for start, _ in passage.units]].max() / 2
    kinds = np.where(tags[:, BEGIN] > tags[:, INSIDE], BEGIN, INSIDE)
    return tagged_spans(passage, np.where(inside >= least, kinds, OUTSIDE).tolist())


def _best_links(links: list[Link]) -> Iterator[Link]:
    """For each span of opinion words, its likely links to aspects, or else its strongest link."""
    by_words = defaultdict(list)
    for link in links:
        by_words[link.opinion].append(link)
    for words, group in by_words.items():
        likely = [link for link in group if link.aspect and link.strength > LINKED]
        yield from likely if likely or words is None else [max(group, key=attrgetter("strength"))]


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    bounded = probabilities.clip(1 - _SUREST, _SUREST)
    return np.log(bounded / (1 - bounded))


def softmax(logits: np.ndarray) -> np.ndarray:
    """Along the last axis. SciPy's would add its import to every start."""
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)
