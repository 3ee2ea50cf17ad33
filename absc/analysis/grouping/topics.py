"""Topics: aspects grouped by lemma and meaning, either freely or by the user's examples."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from absc.analysis.grouping.lexicon import VERDICTS
from absc.analysis.grouping.vectors import Lemmas, WordVectors
from absc.analysis.statistics import cluster, nearest

OVERALL, OTHER = "overall", "other"
Examples = Mapping[str, Sequence[str]]  # The example words of each topic.
_MOST_TOPICS = 200
_MOST_CLUSTERED = 3000  # Clustering takes quadratic time, so rarer phrases join afterwards.


class Phrase(NamedTuple):
    """What an opinion's topic goes by.

    Attributes:
        aspect: its aspect's words, or nothing if that is implicit.
        opinion: its opinion words.
    """

    aspect: str
    opinion: str = ""


class Thresholds(NamedTuple):
    """The least cosines, which `benchmarks/topics.py` chooses on MEMD's validation sets.

    Attributes:
        aspects: the mean between two groups of aspects that merge.
        implicit: the mean between an implicit opinion's words and the aspects that it joins.
        example: between a phrase and the nearest of the user's examples.
        phrase: between all of an opinion's words and an example of several words.
    """

    aspects: float = 0.35
    implicit: float = 0.5
    example: float = 0.45
    phrase: float = 0.75


THRESHOLDS = Thresholds()


def find_topics(
    mentions: Mapping[Phrase, int], vectors: WordVectors, thresholds: Thresholds = THRESHOLDS
) -> list[str]:
    """Group phrases by average linkage, and name each group after its commonest phrases.

    An implicit opinion joins the aspects that its words are near, or else it counts as `overall`.

    Args:
        mentions: how often each phrase occurs.

    Returns:
        Each phrase's topic, in the order of `mentions`.
    """
    aspects, opinions = _Terms(vectors), _Terms(vectors)
    for phrase, count in mentions.items():
        if not aspects.add(phrase.aspect, count):
            opinions.add(phrase.opinion, count)
    of_aspect, names, centres = _cluster(aspects, vectors, thresholds.aspects)

    of_opinion: dict[Lemmas, str] = {}
    terms = opinions.ranked()
    for term, (topic, near) in zip(terms, nearest(terms, vectors.embed, centres), strict=True):
        if term in of_aspect:
            of_opinion[term] = of_aspect[term]
        elif near >= thresholds.implicit and not VERDICTS.issuperset(term):
            of_opinion[term] = names[topic]

    return [
        of_aspect.get(term, OTHER)
        if (term := aspects.lemmas[phrase.aspect])
        else of_opinion.get(opinions.lemmas[phrase.opinion], OVERALL)
        for phrase in mentions
    ]


def match_topics(
    phrases: Sequence[Phrase],
    examples: Examples,
    vectors: WordVectors,
    thresholds: Thresholds = THRESHOLDS,
) -> list[str]:
    """Give each phrase the user's topic that fits it, or else `other`.

    The first of these decides: a phrase among the examples that says the same, an example in the
    aspect's words, the example nearest to them in meaning, an example in the opinion words. An
    implicit opinion's words stand in for its aspect.
    """
    topic_of = {vectors.lemmas(topic): topic for topic in examples if topic != OTHER}
    topic_of |= {vectors.lemmas(word): topic for topic in examples for word in examples[topic]}
    topic_of.pop((), None)
    longest, topics = max(map(len, topic_of), default=0), list(topic_of.values())
    lemmas = {words: vectors.lemmas(words) for words in {w for phrase in phrases for w in phrase}}

    def named_in(term: Lemmas) -> str | None:
        """The topic of the longest example in a term, and of those the last, being the head."""
        parts = (
            term[start : start + size]
            for size in range(min(longest, len(term)), 0, -1)
            for start in range(len(term) - size, -1, -1)
        )
        return next((topic_of[part] for part in parts if part in topic_of), None)

    subjects = [lemmas[phrase.aspect] or lemmas[phrase.opinion] for phrase in phrases]
    terms = list(dict.fromkeys(subjects))
    near = nearest(terms, vectors.embed, vectors.embed(list(topic_of)))
    matched = {
        term: named_in(term)
        or (topics[index] if cosine >= thresholds.example and set(term) - VERDICTS else None)
        for term, (index, cosine) in zip(terms, near, strict=True)
    }
    phrased = [example for example in topic_of if len(example) > 1]
    wholes = list({lemmas[phrase.aspect] + lemmas[phrase.opinion] for phrase in phrases})
    near = nearest(wholes, vectors.embed_meaning, vectors.embed_meaning(phrased))
    said = {
        whole: topic_of[phrased[index]] if cosine >= thresholds.phrase else None
        for whole, (index, cosine) in zip(wholes, near, strict=True)
    }
    return [
        said[lemmas[phrase.aspect] + lemmas[phrase.opinion]]
        or matched[subject]
        or named_in(lemmas[phrase.opinion])
        or OTHER
        for phrase, subject in zip(phrases, subjects, strict=True)
    ]


class _Terms:
    """Phrases counted by their lemmas.

    Attributes:
        lemmas: of each phrase as written.
        counts: the mentions of each term, which is a phrase's lemmas.
    """

    def __init__(self, vectors: WordVectors) -> None:
        self._vectors = vectors
        self.lemmas: dict[str, Lemmas] = {}
        self.counts: Counter[Lemmas] = Counter()
        self._written: Counter[str] = Counter()

    def add(self, words: str, count: int) -> bool:
        """Count a phrase, and say whether it has a content word. "It" has none."""
        if words not in self.lemmas:
            self.lemmas[words] = self._vectors.lemmas(words)
        if term := self.lemmas[words]:
            self.counts[term] += count
            self._written[words] += count
        return bool(term)

    def ranked(self) -> list[Lemmas]:
        """The terms, the commonest first. The order of the file's rows plays no part."""
        return sorted(self.counts, key=lambda term: (-self.counts[term], len(term), term))

    def spellings(self) -> dict[Lemmas, str]:
        """The commonest way to write each term, and of those the shortest."""
        ranked = sorted(self._written, key=lambda w: (-self._written[w], len(w), w), reverse=True)
        return {self.lemmas[words]: words for words in ranked}


def _cluster(
    terms: _Terms, vectors: WordVectors, threshold: float
) -> tuple[dict[Lemmas, str], list[str], np.ndarray]:
    """Cluster terms, and keep the largest clusters.

    Returns:
        The topic of each term that has one, the topics, and their mean vectors, (topics, width).
    """
    ranked = terms.ranked()
    common, rare = ranked[:_MOST_CLUSTERED], ranked[_MOST_CLUSTERED:]
    labels = cluster(points := vectors.embed(common), threshold)
    sizes: Counter[int] = Counter()
    for label, term in zip(labels, common, strict=True):
        sizes[label] += terms.counts[term]
    kept = [label for label, _ in sizes.most_common(_MOST_TOPICS)]
    spellings, centres = terms.spellings(), np.zeros((len(kept), points.shape[1]), np.float32)
    names: list[str] = []
    topic_of: dict[Lemmas, str] = {}
    for centre, label in zip(centres, kept, strict=True):
        members = np.flatnonzero(labels == label)
        centre += points[members].mean(axis=0)
        first, *others = (common[member] for member in members[:2])
        # "Soup" would be a poor name for soup, cake and bread in equal parts.
        is_shared = others and 3 * terms.counts[first] <= sizes[label] and len(members) > 2
        is_shared = is_shared and 2 * terms.counts[first] < 3 * terms.counts[others[0]]
        names.append(", ".join(spellings[term] for term in [first, *others * bool(is_shared)]))
        topic_of |= {common[member]: names[-1] for member in members}
    for term, (index, cosine) in zip(rare, nearest(rare, vectors.embed, centres), strict=True):
        if cosine >= threshold:
            topic_of[term] = names[index]
    return topic_of, names, centres
