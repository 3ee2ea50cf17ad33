"""Topics: aspects grouped by lemma and meaning, either freely or by the user's examples."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml

from absc.analysis.statistics import cluster
from absc.analysis.vectors import Lemmas, WordVectors
from trees.errors import InputError, excerpt
from trees.io.textfile import TextFile, line_error

OVERALL, OTHER = "overall", "other"
Examples = Mapping[str, Sequence[str]]  # The example words of each topic.
_MOST_TOPICS = 200
_MOST_CLUSTERED = 3000  # Clustering takes quadratic time, so rarer phrases join afterwards.
_LEAST_IMPLICIT_MENTIONS = 3
_BLOCK = 2048
# A verdict on the whole, which belongs to no topic however near one it lies.
_VERDICTS = """
    good great excellent amazing awesome wonderful perfect nice fine okay best love loved like
    enjoy enjoyed happy pleased satisfied impressed recommend recommended thanks return back again
    bad terrible awful horrible poor worst hate disappointed disappointing unhappy avoid
""".split()  # noqa: SIM905
_LAYOUT = "Each line names a topic and lists its example words, as in `price: [cost, expensive]`."


class Phrase(NamedTuple):
    """What an opinion is grouped by.

    Attributes:
        aspect: its aspect's words, or nothing if that is implicit.
        opinion: its opinion words.
        topic: the one that its table gives it, if any.
    """

    aspect: str
    opinion: str = ""
    topic: str = ""


class Thresholds(NamedTuple):
    """The least cosines, which `benchmarks/topics.py` chooses on MEMD's validation sets.

    Attributes:
        aspects: the mean between two groups of aspects that merge.
        implicit: the mean between an implicit opinion's words and the aspects that it joins.
        example: between a phrase and the nearest of the user's examples.
    """

    aspects: float = 0.4
    implicit: float = 0.4
    example: float = 0.45


THRESHOLDS = Thresholds()


def find_topics(
    mentions: Mapping[Phrase, int], vectors: WordVectors, thresholds: Thresholds = THRESHOLDS
) -> list[str]:
    """Group phrases by average linkage, and name each group after its commonest phrase.

    An implicit opinion joins the aspects that its words are near. If there are none, it makes a
    topic with others like it, as "stopped working" may, or else it counts as `overall`.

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
    verdicts, terms = vectors.embed([(word,) for word in _VERDICTS]), opinions.ranked()
    for term, (topic, near), (_, verdict) in zip(
        terms, _nearest(terms, centres, vectors), _nearest(terms, verdicts, vectors), strict=True
    ):
        if term in of_aspect:
            of_opinion[term] = of_aspect[term]
        elif near >= max(thresholds.implicit, verdict):
            of_opinion[term] = names[topic]
        elif verdict >= thresholds.example:
            of_opinion[term] = OVERALL
    for term in of_opinion:
        del opinions.counts[term]
    of_opinion |= _cluster(opinions, vectors, thresholds.example, _LEAST_IMPLICIT_MENTIONS)[0]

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

    The first of these decides: an example in the aspect's words, the example nearest to them in
    meaning, an example in the opinion words. An implicit opinion's words stand in for its aspect.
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
    nearest = _nearest(terms, vectors.embed(list(topic_of)), vectors)
    matched = {
        term: named_in(term) or (topics[index] if cosine >= thresholds.example else None)
        for term, (index, cosine) in zip(terms, nearest, strict=True)
    }
    return [
        matched[subject] or named_in(lemmas[phrase.opinion]) or OTHER
        for phrase, subject in zip(phrases, subjects, strict=True)
    ]


def read_topics(given: str | Path | Examples, vectors: WordVectors) -> dict[str, list[str]]:
    """Read a `topics.yaml`, or the mapping that one holds. `no` and `007` stay text."""
    if isinstance(given, Mapping):
        path, source = Path("topics"), json.dumps(dict(given), default=list, ensure_ascii=False)
    else:
        path, source = Path(given), TextFile(given).read().replace("\t", "  ")
    error_at = partial(line_error, path)
    try:
        root = yaml.compose(source, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = (error.context_mark or error.problem_mark).line + 1
        raise error_at(line, f"this is not valid YAML ({error.problem}). {_LAYOUT}") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML. {_LAYOUT}") from error
    if not isinstance(root, yaml.MappingNode) or not root.value:
        raise InputError(f"{path} names no topic. {_LAYOUT}")
    examples: dict[str, list[str]] = {}
    owners: dict[Lemmas, str] = {}
    for key, value in root.value:
        line = key.start_mark.line + 1
        items = value.value if isinstance(value, yaml.SequenceNode) else [value]
        if not all(isinstance(node, yaml.ScalarNode) for node in (key, *items)):
            raise error_at(line, f"a topic must hold a plain list of words. {_LAYOUT}")
        topic = key.value.strip()
        if not topic or topic.casefold() in map(str.casefold, examples):
            raise error_at(line, f"the topic {excerpt(topic)} needs a name of its own.")
        words = [word for item in items for word in _examples(item, source)]
        if not words:
            raise error_at(line, f"the topic {excerpt(topic)} has no example. {_LAYOUT}")
        for word in words:
            if not (lemmas := vectors.lemmas(word)):
                raise error_at(line, f"the example {excerpt(word)} has no content word.")
            if owners.setdefault(lemmas, topic) != topic:
                both = f"{excerpt(owners[lemmas])} and {excerpt(topic)}"
                raise error_at(line, f"{excerpt(word)} is an example of both {both}.")
        examples[OTHER if topic.casefold() == OTHER else topic] = words
    return examples


def _examples(node: yaml.ScalarNode, source: str) -> list[str]:
    """The words between commas, semicolons and line breaks. YAML alone would join bare lines."""
    typed = node.value if node.style else source[node.start_mark.index : node.end_mark.index]
    return [word.strip() for word in re.split(r"[,;\n]", typed) if word.strip()]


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
    terms: _Terms, vectors: WordVectors, threshold: float, least_mentions: int = 1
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
    kept = [label for label, size in sizes.most_common(_MOST_TOPICS) if size >= least_mentions]
    spellings, centres = terms.spellings(), np.zeros((len(kept), points.shape[1]), np.float32)
    names: list[str] = []
    topic_of: dict[Lemmas, str] = {}
    for centre, label in zip(centres, kept, strict=True):
        members = np.flatnonzero(labels == label)
        centre += points[members].mean(axis=0)
        names.append(spellings[common[members[0]]])
        topic_of |= {common[member]: names[-1] for member in members}
    for term, (index, cosine) in zip(rare, _nearest(rare, centres, vectors), strict=True):
        if cosine >= threshold:
            topic_of[term] = names[index]
    return topic_of, names, centres


def _nearest(
    terms: Sequence[Lemmas], targets: np.ndarray, vectors: WordVectors
) -> Iterator[tuple[int, float]]:
    """For each term, the row of `targets` with the largest dot product, and that product."""
    if not len(targets):
        yield from [(0, -1.0)] * len(terms)
        return
    for start in range(0, len(terms), _BLOCK):
        products = vectors.embed(terms[start : start + _BLOCK]) @ targets.T
        yield from zip(products.argmax(axis=1).tolist(), products.max(axis=1).tolist(), strict=True)
