"""New English training sentences, in which a label depends on its own aspect's words alone."""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from absc.document import Document, Opinion
from trees.errors import InputError

_OPPOSITE = {"positive": "negative", "negative": "positive"}
_SHORT = 16  # Words.
_NEGATED_SHARE = 0.25
_CONJUNCTIONS = (", but ", " but ", ", and ", " and ", ", ")
_SENTENCE_END = re.compile(r"[.!?\n]\s+\w")
_NEGATION = re.compile(r"\b(not|no|never|nothing|hardly)\b|n ?['’] ?t\b", re.IGNORECASE)
# A copula and a predicate that ends its clause, as in "is really good".
_PREDICATE = re.compile(
    r" (?:is|are|was|were) (?P<words>(?:(?:very|really|so|always|that) )?[a-z]+)"
    r"(?= ?[.!;]|$| ?,? but\b| ?,? and (?:the|I|i|it)\b)"
)


def rewrite(documents: Sequence[Document], count: int, generator: random.Random) -> list[Document]:
    """Draw `count` rewrites, if the documents allow any.

    Most join a short sentence with a negative aspect to one without. The others put "not"
    between a copula and its opinion, and reverse that label.
    """
    if not count:
        return []
    sentences = [d for d in _merged(documents) if d.labelled and not _SENTENCE_END.search(d.text)]
    if not any(o.label == "negative" for document in documents for o in document.opinions):
        raise InputError(
            "model.rewrites needs the labels positive and negative. Name them with data.labels."
        )
    negated = [rewritten for sentence in sentences for rewritten in _negations(sentence)]
    short = [d for d in sentences if len(d.text.split()) <= _SHORT]
    negative = [d for d in short if any(o.label == "negative" for o in d.labelled)]
    others = [d for d in short if all(o.label != "negative" for o in d.labelled)]

    rewrites = generator.sample(negated, min(round(_NEGATED_SHARE * count), len(negated)))
    while negative and others and len(rewrites) < count:
        pair = [generator.choice(negative), generator.choice(others)]
        generator.shuffle(pair)
        rewrites.append(_joined(pair[0], generator.choice(_CONJUNCTIONS), pair[1]))
    return rewrites


def _merged(documents: Sequence[Document]) -> Iterator[Document]:
    """One document for each text, since a table repeats a text for each of its aspects."""
    by_text = defaultdict(list)
    for document in documents:
        by_text[document.text].append(document)
    for text, group in by_text.items():
        opinions = tuple(opinion for document in group for opinion in document.opinions)
        yield Document(text, opinions, tokenised=group[0].tokenised)


def _joined(first: Document, conjunction: str, second: Document) -> Document:
    marked = max((end for o in first.opinions for end in _ends(o)), default=0)
    start = first.text[: max(len(first.text.rstrip(" .!?")), marked)]
    start += f" {conjunction}" if first.tokenised and conjunction[0] == "," else conjunction
    ending = second.text
    if re.match(r"[A-Z][a-z]*\b", ending) and not re.match(r"I\b", ending):
        ending = ending[0].lower() + ending[1:]
    moved = (_moved(opinion, lambda place: place + len(start)) for opinion in second.opinions)
    return replace(first, text=start + ending, opinions=(*first.opinions, *moved))


def _negations(document: Document) -> Iterator[Document]:
    """The sentence with "not" after an aspect's copula, for each aspect where that is safe."""
    text = document.text
    for opinion in document.aspects if not _NEGATION.search(text) else ():
        start, end = opinion.offsets
        found = _PREDICATE.match(text, end)
        # In "food and wine are good", the other aspect's label would change too.
        is_joint = re.search(r"(\band|\bor|,|&)( the)? ?$", text[:start]) and any(
            other.offsets[1] <= start for other in document.aspects
        )
        is_alone = sum(other.start == start for other in document.opinions) == 1
        if found and opinion.label in _OPPOSITE and is_alone and not is_joint:
            yield _negated(document, opinion, *found.span("words"))


def _negated(document: Document, target: Opinion, at: int, end: int) -> Document:
    added = "not "
    opinions = [
        _moved(opinion, lambda place: place + len(added) if place >= at else place)
        for opinion in document.opinions
        if opinion is not target
    ]
    spans = ((at, end + len(added)),) if target.opinion_spans else ()
    opinions.append(replace(target, label=_OPPOSITE[str(target.label)], opinion_spans=spans))
    text = document.text[:at] + added + document.text[at:]
    return replace(document, text=text, opinions=tuple(opinions))


def _ends(opinion: Opinion) -> list[int]:
    return [opinion.end or 0, *(end for _, end in opinion.opinion_spans)]


def _moved(opinion: Opinion, move: Callable[[int], int]) -> Opinion:
    start, end = (None, None) if opinion.start is None else map(move, opinion.offsets)
    spans = tuple((move(first), move(last)) for first, last in opinion.opinion_spans)
    return replace(opinion, start=start, end=end, opinion_spans=spans)
