"""Topics against MEMD's categories, beside exact matching.

python -m benchmarks.topics [--choose] [--held-out FOLDER]

A category here is MEMD's entity, such as FOOD or KEYBOARD, but all prices make one category. Each
gold opinion with an aspect or opinion words is an item, and a figure is the mean of five domains.

Free topics are those of a summary, after each opinion has followed its theme. They get B-cubed
scores. For named topics, each category's three commonest training aspects are the examples, and the
scores count the opinions that land in their own category. F0.5 guides the choice of thresholds,
because a wrong merge misleads a reader more than a split does. The thresholds lie where it is
highest on the validation sets, with the domain left out.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import cache, partial
from itertools import product
from pathlib import Path

import numpy as np

from absc.analysis.grouping.sorting import ONCE, Grouping, Statement
from absc.analysis.grouping.topics import OTHER, THRESHOLDS, Phrase, Thresholds, match_topics
from absc.analysis.grouping.vectors import WordVectors, load_vectors
from absc.analysis.mentions import wording_of
from absc.analysis.sentiments import SENTIMENTS, sentiment
from absc.corpora import downloads
from absc.data.reading import SentimentFile

DOMAINS = ("Books", "Clothing", "Hotel", "Laptop", "Restaurant")
Method = Callable[
    [str, list[Statement]], Sequence[Hashable]
]  # From a domain and phrases to topics.
Scorer = Callable[[Sequence[Hashable], Sequence[str]], tuple[float, float]]


@cache
def read_mentions(domain: str, split: str) -> list[tuple[Statement, str]]:
    """Each opinion's statement and category."""
    mentions = []
    file = SentimentFile(downloads.fetch(f"memd/{domain}/{split}.json"), skip_invalid=True)
    for document in file.documents():
        text = document.text.lower()
        for opinion in document.opinions:
            aspect = "" if opinion.start is None else text[opinion.start : opinion.end]
            words = "; ".join(text[start:end] for start, end in opinion.opinion_spans)
            entity, _, attribute = str(opinion.category).lower().partition("#")
            if aspect or words:
                category = "price" if attribute.startswith("price") else entity
                said = (
                    wording_of(opinion, document.text),
                    SENTIMENTS.index(sentiment(opinion.label or "")),
                )
                mentions.append((Statement(aspect, words, *said), category))
    return mentions


def b_cubed(topics: Sequence[Hashable], categories: Sequence[str]) -> tuple[float, float]:
    """Precision and recall, as Bagga and Baldwin (1998) define them for a clustering."""
    both, by_topic = Counter(zip(topics, categories, strict=True)), Counter(topics)
    by_category = Counter(categories)
    precision = sum(n * n / by_topic[topic] for (topic, _), n in both.items())
    recall = sum(n * n / by_category[category] for (_, category), n in both.items())
    return precision / len(topics), recall / len(topics)


def agreement(topics: Sequence[Hashable], categories: Sequence[str]) -> tuple[float, float]:
    """The share that is right, of the opinions that get a named topic and of all."""
    right = sum(topic == category for topic, category in zip(topics, categories, strict=True))
    return right / sum(topic != OTHER for topic in topics), right / len(topics)


def examples_of(domain: str) -> dict[str, list[str]]:
    categories: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for phrase, category in read_mentions(domain, "Train"):
        categories[phrase.aspect][category] += bool(phrase.aspect)
    examples = defaultdict(list)
    for aspect in sorted(categories, key=lambda aspect: -categories[aspect].total()):
        examples[categories[aspect].most_common(1)[0][0]].append(aspect)
    return {category: aspects[:3] for category, aspects in examples.items()}


def exact(_: str, phrases: list[Statement]) -> list[str]:
    return [phrase.aspect or phrase.opinion for phrase in phrases]


def exact_examples(domain: str, phrases: list[Statement]) -> list[str]:
    topics = {word: topic for topic, words in examples_of(domain).items() for word in words}
    return [topics.get(words, OTHER) for words in exact(domain, phrases)]


def vectors_for(domain: str, held_out: Path | None) -> WordVectors:
    return load_vectors(held_out / f"{domain}.npz") if held_out else load_vectors()


def free(
    held_out: Path | None, limits: Thresholds, domain: str, phrases: list[Statement]
) -> list[str]:
    counts = {phrase: ONCE * count for phrase, count in Counter(phrases).items()}
    grouping = Grouping(counts, vectors_for(domain, held_out), thresholds=limits)
    topic_of = {
        phrase: topic for phrase, (topic, _) in zip(counts, grouping.of_statement, strict=True)
    }
    return [topic_of[phrase] for phrase in phrases]


def named(
    held_out: Path | None, limits: Thresholds, domain: str, phrases: list[Statement]
) -> list[str]:
    words = [Phrase(phrase.aspect, phrase.opinion) for phrase in phrases]
    return match_topics(words, examples_of(domain), vectors_for(domain, held_out), limits)


def print_scores(name: str, method: Method, scorer: Scorer, split: str) -> None:
    scores = []
    for domain in DOMAINS:
        phrases, categories = zip(*read_mentions(domain, split), strict=True)
        p, r = scorer(method(domain, list(phrases)), categories)
        scores.append([p, r, 2 * p * r / (p + r), 1.25 * p * r / (0.25 * p + r)])
    print(f"{name:50}" + "".join(f"{100 * s:10.1f}" for s in np.mean(scores, axis=0)), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--choose", action="store_true", help="try thresholds on the validation sets")
    add("--held-out", type=Path, metavar="FOLDER", help="as given to build_word_vectors.py")
    options = parser.parse_args()
    print(" " * 50 + "".join(f"{name:>10}" for name in ("precision", "recall", "F1", "F0.5")))
    if not options.choose:
        print_scores("Free topics: exact matching", exact, b_cubed, "Test")
        print_scores("Named topics: exact matching", exact_examples, agreement, "Test")
    for folder in dict.fromkeys([None, options.held_out]):
        vectors = "domain left out" if folder else "as shipped"
        if not options.choose:
            print_scores(
                f"Free topics: {vectors}", partial(free, folder, THRESHOLDS), b_cubed, "Test"
            )
            print_scores(
                f"Named topics: {vectors}", partial(named, folder, THRESHOLDS), agreement, "Test"
            )
            continue
        for aspects, implicit in product((0.25, 0.3, 0.35, 0.4, 0.5), (0.3, 0.4, 0.5)):
            method = partial(free, folder, THRESHOLDS._replace(aspects=aspects, implicit=implicit))
            print_scores(f"{vectors}: {aspects=}, {implicit=}", method, b_cubed, "Dev")
        for example in (0.3, 0.35, 0.4, 0.45, 0.5, 0.6):
            method = partial(named, folder, THRESHOLDS._replace(example=example))
            print_scores(f"{vectors}: {example=}", method, agreement, "Dev")


if __name__ == "__main__":
    main()
