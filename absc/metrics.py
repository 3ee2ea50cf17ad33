"""Every score, defined once for training, evaluation, probes and reports."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from math import fsum

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel

from absc.document import Document, Example, Opinion
from absc.scheme import Scheme
from trees.tree import Span

# What breaks the F1 of triplets and of quads down. Implicit ones lack an aspect or opinion words.
BREAKDOWN_NAMES = {
    f"{kind}_{measure}{part}": f"{kind.capitalize()} {name}{part.replace('_', ', ')}"
    for kind in ("triplet", "quad")
    for part in ("", "_explicit", "_implicit")
    for measure, name in (("f1", "F1"), ("precision", "precision"), ("recall", "recall"))
    if part or measure != "f1"
}
SCORE_NAMES = {
    "accuracy": "Accuracy",
    "macro_f1": "Macro-F1",
    "span_f1": "Span F1",
    "pair_f1": "Span-and-label F1",
    "triplet_f1": "Triplet F1",
    "quad_f1": "Quad F1",
    **BREAKDOWN_NAMES,
    "ars": "ARS",
    "uas": "UAS",
    "uuas": "UUAS",
    "ned": "NED",
    "f1": "F1",
    "edges": "Edges",
    "far_edges": "Far edges",
    "chain_share": "Chain share",
    "nearer": "Opinion nearer",
    "nearer_far": "Far opinion nearer",
}
REWRITES = ("original", "target_reversed", "others_reversed", "opposite_added")  # Of ARTS.
_SHORT, _LONG = 15, 30
FAR = 4  # Words from an aspect to its opinion. From there on, position does worse than chance.
_NEGATION = re.compile(
    r"no|not|never|none|nor|neither|nothing|nobody|nowhere|without|hardly|cannot|\w*n['’]t"
    r"|(?:do|does|did|is|was|were|ca|wo|would|could)nt",
    re.IGNORECASE,
)
SLICE_NAMES = {
    "one_aspect": "One aspect",
    "several_aspects": "Several aspects",
    "disagreeing": "Disagreeing aspects",
    **{name: name.replace("_", " ").capitalize() for name in REWRITES},
    "short": f"Up to {_SHORT} words",
    "medium": f"{_SHORT + 1} to {_LONG} words",
    "long": f"Over {_LONG} words",
    "negation": "With a negation",
    "near_opinion": f"Opinion within {FAR - 1} words",
    "far_opinion": "Opinion further away",
}
# For each score, its `hits` and its cases (`of`) by sentence, so that a report can resample them.
Counts = dict[str, dict[str, list[int | float]]]


class Predictions(BaseModel):
    """What a result keeps of its test set, with none of the text. A probe has only counts.

    Attributes:
        gold, predicted: each example's class, as an index into `labels`.
        sentence: the number of each example's sentence.
        predicted_at_best_accuracy: under the paper protocol, those of the most accurate checkpoint.
        words: each example's length.
        negated: 1 for each example whose sentence has an English negation, and otherwise 0.
        opinion_distance: in words, to each aspect's nearest opinion word, or 0 if none is marked.
        rewrite: on ARTS, each example's index into `REWRITES`.
        counts, control_counts: those behind the other scores, and behind a probe's control.
    """

    labels: list[str] = []
    gold: list[int] = []
    predicted: list[int] = []
    sentence: list[int] = []
    predicted_at_best_accuracy: list[int] = []
    words: list[int] = []
    negated: list[int] = []
    opinion_distance: list[int] = []
    rewrite: list[int] = []
    counts: Counts = {}
    control_counts: Counts = {}

    def with_traits(self, examples: Sequence[Example]) -> "Predictions":
        """With all that the slices need to know of the `examples` that were predicted."""
        traits = {
            "words": [len(example.words) for example in examples],
            "negated": list(map(_is_negated, examples)),
            "opinion_distance": list(map(_opinion_distance, examples)),
        }
        return self.model_copy(update=traits)

    def slices(self) -> dict[str, np.ndarray]:
        """A mask [examples] for each slice of the test set that is not empty."""
        if self.rewrite:  # A rewrite labels its target alone, however many aspects it has.
            masks = {name: np.equal(self.rewrite, kind) for kind, name in enumerate(REWRITES)}
        else:
            labelled, _ = np.unique([self.sentence, self.gold], axis=1)
            aspects = np.bincount(self.sentence)[self.sentence]
            masks = {
                "one_aspect": aspects == 1,
                "several_aspects": aspects > 1,
                "disagreeing": np.bincount(labelled)[self.sentence] > 1,
            }
        words = np.array(self.words)
        masks["short"] = words <= _SHORT
        masks["medium"] = (words > _SHORT) & (words <= _LONG)
        masks["long"] = words > _LONG
        masks["negation"], distances = np.array(self.negated) > 0, np.array(self.opinion_distance)
        masks["near_opinion"] = (distances > 0) & (distances < FAR)
        masks["far_opinion"] = distances >= FAR
        return {name: mask for name, mask in masks.items() if mask.any()}

    def slice_scores(self) -> dict[str, dict[str, float]]:
        """The size, accuracy and macro-F1 of each slice."""
        gold, predicted = np.array(self.gold), np.array(self.predicted)
        return {
            name: {"examples": int(at.sum()), **classification_scores(predicted[at], gold[at])}
            for name, at in self.slices().items()
        }

    def confusion(self) -> np.ndarray:
        """The confusion matrix [gold, predicted]."""
        matrix = np.zeros((len(self.labels), len(self.labels)), dtype=int)
        np.add.at(matrix, (self.gold, self.predicted), 1)
        return matrix

    def class_scores(self) -> dict[str, dict[str, float]]:
        """Each label's precision, recall, F1 and number of examples. A share of nothing is 0."""
        matrix = self.confusion()
        counts = np.stack([matrix.diagonal(), matrix.sum(axis=1), matrix.sum(axis=0)], axis=1)
        return {
            label: {
                "precision": hits / max(predicted, 1),
                "recall": hits / max(gold, 1),
                "f1": 2 * hits / max(gold + predicted, 1),
                "examples": gold,
            }
            for label, (hits, gold, predicted) in zip(self.labels, counts.tolist(), strict=True)
        }

    def alarms(self) -> list[str]:
        """Signs that the classifier has learnt nothing. Test data of one class can show none."""
        if len(set(self.gold)) < 2:
            return []
        if len(set(self.predicted)) == 1:
            only = self.labels[self.predicted[0]]
            return [f"predicts one class, {only!r}, for every test example"]
        ((majority, count),) = Counter(self.gold).most_common(1)
        accuracy, baseline = np.equal(self.gold, self.predicted).mean(), count / len(self.gold)
        if accuracy > baseline:
            return []
        return [
            f"does not beat the majority class: its accuracy is {100 * accuracy:.1f}, and "
            f"always saying {self.labels[majority]!r} gives {100 * baseline:.1f}"
        ]


def _is_negated(example: Example) -> int:
    (start, end), edges = example.aspect, example.edges or (0, len(example.words))
    first, last = max(e for e in edges if e <= start), min(e for e in edges if e >= end)
    return int(any(map(_NEGATION.fullmatch, example.words[first:last])))


def _opinion_distance(example: Example) -> int:
    start, end = example.aspect
    return min((max(start - word, word - end + 1) for word in example.opinion_words), default=0)


def classification_scores(predicted: ArrayLike, gold: ArrayLike) -> dict[str, float]:
    """`accuracy` and `macro_f1`, given the predicted and the gold classes [examples]."""
    predicted, gold = np.asarray(predicted), np.asarray(gold)
    hits, occurrences = class_counts(predicted, gold, np.zeros_like(gold))
    return {
        "accuracy": float(np.mean(predicted == gold)),
        "macro_f1": float(macro_f1(hits, occurrences)[0]),
    }


def class_counts(
    predicted: np.ndarray, gold: np.ndarray, group: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The counts behind macro-F1, for each group of examples.

    Args:
        predicted, gold: classes [examples].
        group: the number of each example's group, such as its sentence [examples].

    Returns:
        Each class's true positives, and its occurrences in the gold and the predictions together.
        Both are [groups, classes].
    """
    hits, occurrences = np.zeros((2, group.max() + 1, max(predicted.max(), gold.max()) + 1))
    np.add.at(hits, (group, gold), predicted == gold)
    np.add.at(occurrences, (group, gold), 1)
    np.add.at(occurrences, (group, predicted), 1)
    return hits, occurrences


def macro_f1(hits: np.ndarray, occurrences: np.ndarray) -> np.ndarray:
    """The mean F1 [groups] of the classes that occur, as in scikit-learn, from `class_counts`."""
    f1 = 2 * hits / np.maximum(occurrences, 1)
    return f1.sum(axis=-1) / np.maximum(np.count_nonzero(occurrences, axis=-1), 1)


def count(sentences: Sequence[Mapping[str, Sequence[float]]]) -> Counts:
    """The counts of sentences that give, for each score, each case's credit from 0 to 1.

    A score with no case in any sentence is left out, since it is undefined.
    """
    return {
        name: {
            "hits": [sum(credits[name]) for credits in sentences],
            "of": [len(credits[name]) for credits in sentences],
        }
        for name in sentences[0]
        if any(credits[name] for credits in sentences)
    }


def extraction_counts(
    documents: Iterable[Document],
    predicted: Mapping[str, list[Opinion]],
    layers: Collection[str] = (),
) -> Counts:
    """The counts behind the F1 of spans, pairs, triplets and quads. All offsets must be exact.

    Args:
        documents: the gold. An aspect with no usable label is gold for `span_f1` only.
        predicted: the opinions that a model found, by text.
        layers: those that the model learnt. Triplets need `opinions`, and quads `categories`, in
            both the model and the gold.
    """
    by_text: dict[str, list[Document]] = defaultdict(list)
    for document in documents:
        if not document.skipped:  # A table repeats a text for each of its aspects.
            by_text[document.text].append(document)
    gold = [[o for document in group for o in document.labelled] for group in by_text.values()]
    guesses = [predicted.get(text, []) for text in by_text]
    spans = [{o.offsets for d in group for o in d.aspects} for group in by_text.values()]
    found = [{o.offsets for o in group if o.start is not None} for group in guesses]
    pairs = list(map(_pairs, gold)), list(map(_pairs, guesses))
    f1 = {"span_f1": _measures(spans, found)["f1"], "pair_f1": _measures(*pairs)["f1"]}
    counts = {name: each for name, each in f1.items() if any(each["of"])}
    scheme = Scheme.of(document for group in by_text.values() for document in group)
    for kind, layer in (("triplet", "opinions"), ("quad", "categories")):
        if layer in layers and layer in scheme.layers:
            sides = ([_tuples(group, kind, scheme) for group in side] for side in (gold, guesses))
            counts |= _tuple_counts(kind, *sides)
    return counts


def _pairs(opinions: Iterable[Opinion]) -> set[tuple[Span, str | None]]:
    return {(o.offsets, o.label) for o in opinions if o.start is not None}


def _tuples(opinions: Iterable[Opinion], kind: str, gold: Scheme) -> set[tuple]:
    """(aspect, opinion, label) for each span of opinion words, and in a quad also the category.

    None is implicit. An aspect without opinion words is a tuple only if the `gold` allows that,
    and a triplet needs one of the two.
    """
    tuples: set[tuple] = set()
    for o in opinions:
        aspect = None if o.start is None else o.offsets
        spans: Sequence[Span | None] = o.opinion_spans if gold.opinions else ()
        for words in spans or ([None] if gold.implicit_opinions else []):
            if kind == "quad":
                tuples.add((aspect, words, o.label, o.category))
            elif aspect or words:
                tuples.add((aspect, words, o.label))
    return {item for item in tuples if kind == "triplet" or item[-1]}


def _tuple_counts(kind: str, gold: list[set[tuple]], predicted: list[set[tuple]]) -> Counts:
    """F1, precision and recall of each sentence's tuples, and apart if any is implicit."""
    sides = {"": (gold, predicted)}
    if any(None in item for tuples in (*gold, *predicted) for item in tuples):
        for part, is_implicit in (("_explicit", False), ("_implicit", True)):
            sides[part] = (_only(gold, is_implicit), _only(predicted, is_implicit))
    return {
        f"{kind}_{measure}{part}": counts
        for part, both in sides.items()
        for measure, counts in _measures(*both).items()
    }


def _measures(gold: Sequence[set], predicted: Sequence[set]) -> Counts:
    """The counts behind `f1`, `precision` and `recall`, given each sentence's items."""
    hits = np.array([len(a & b) for a, b in zip(gold, predicted, strict=True)])
    marks, finds = (np.array(list(map(len, side))) for side in (gold, predicted))
    cases = {"f1": (2 * hits, marks + finds), "precision": (hits, finds), "recall": (hits, marks)}
    return {name: {"hits": a.tolist(), "of": b.tolist()} for name, (a, b) in cases.items()}


def _only(sentences: list[set[tuple]], is_implicit: bool) -> list[set[tuple]]:
    return [{item for item in tuples if (None in item) == is_implicit} for tuples in sentences]


def ratios(counts: Counts) -> dict[str, float]:
    """The scores that these counts give."""
    return {name: fsum(c["hits"]) / max(sum(c["of"]), 1) for name, c in counts.items()}


def sentence_numbers(keys: Iterable[str]) -> list[int]:
    """The same number for equal keys, counted from 0 in order of appearance."""
    numbers: dict[str, int] = {}
    return [numbers.setdefault(key, len(numbers)) for key in keys]


def describe(scores: Mapping[str, float]) -> str:
    """The main scores in percent, as in `Accuracy 77.9, Macro-F1 65.2`."""
    main = (name for name in scores if name not in BREAKDOWN_NAMES)
    return ", ".join(f"{SCORE_NAMES[name]} {100 * scores[name]:.1f}" for name in main)


def best_head(by_head: Mapping[str, Mapping[str, Mapping[str, float]]]) -> tuple[int, int]:
    """The layer and head that score best: by UUAS if a probe has it, as models ignore direction."""
    heads = {
        (int(n), int(h)): scores for n, layer in by_head.items() for h, scores in layer.items()
    }
    return max(heads, key=lambda head: heads[head].get("uuas", next(iter(heads[head].values()))))


def describe_best_head(by_head: Mapping[str, Mapping[str, Mapping[str, float]]]) -> str:
    layer, head = best_head(by_head)
    return f"the best head is trees.layer={layer} trees.head={head}. Report it on another treebank"
