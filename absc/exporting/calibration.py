"""Honest probabilities and a threshold for an exported model, fitted on labelled texts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit, log_softmax

from absc.document import Document, Opinion, examples_of
from absc.inference.onnx_runtime import OnnxRuntime
from absc.inference.passages import locate
from absc.scheme import Calibration
from trees.errors import InputError
from trees.tree import Span

_LEAST_OF_EACH = 10  # Right and wrong candidates. Fewer cannot settle five numbers.
_THRESHOLDS = np.arange(0.1, 0.81, 0.01).round(2)
_BINS = 10


class _Candidate(NamedTuple):
    text: str
    label: str
    clues: np.ndarray
    distribution: np.ndarray
    marked: set[str | None]  # The labels of the marked opinions at its place.


def calibrated(runtime: OnnxRuntime, documents: Sequence[Document]) -> Calibration:
    """The calibration that fits these texts best. The model must not have learnt from them."""
    (scheme,), gold = runtime.schemes, marks_by_text(documents)
    assert scheme.calibration
    candidates = list(_candidates(runtime, gold))
    is_right = np.array([each.label in each.marked for each in candidates], dtype=bool)
    if min(is_right.sum(), (~is_right).sum()) < _LEAST_OF_EACH:
        raise InputError(
            f"To calibrate, the model must be right and wrong {_LEAST_OF_EACH} times each. Give "
            "more texts with their opinion words, and none that it has learnt from."
        )
    clues = np.array([[*each.clues, 1] for each in candidates])
    signs = np.where(is_right, -1, 1)
    fit = minimize(lambda w: np.logaddexp(0, signs * (clues @ w)).sum() + w @ w / 2, 0 * clues[0])
    found = [(each.distribution, label) for each in candidates for label in each.marked]
    fitted = Calibration(
        weights=fit.x[:-1].round(3).tolist(),
        bias=round(fit.x[-1], 3),
        threshold=_best_threshold(candidates, expit(clues @ fit.x), gold),
        found=round(scheme.calibration.found * _temperature(found, runtime.labels), 3),
    )
    return fitted.model_copy(update=for_given_aspects(runtime, documents))


def for_given_aspects(runtime: OnnxRuntime, documents: Sequence[Document]) -> dict[str, float]:
    """The `given` and `votes` of a calibration, under which these aspects' labels are likeliest."""
    schemes = (
        runtime.schemes[0].model_copy(update={"calibration": Calibration(votes=weight)})
        for weight in (0, 1)
    )
    decoders, cases, right = [replace(runtime.decoder, scheme=each) for each in schemes], [], []
    for example in examples_of(documents):
        parts = runtime.splitter.passages(example.text)
        index, subwords = locate(parts, example.opinion.offsets)
        opinions = (decoder.decode([parts[index]], [[subwords]])[0][0] for decoder in decoders)
        cases.append([list(opinion.probabilities.values()) for opinion in opinions])
        right.append([label == example.label for label in runtime.labels])
    alone, with_votes = np.log(np.array(cases).clip(1e-30)).transpose(1, 0, 2)

    def loss(weights: np.ndarray) -> float:
        logits = alone / weights[0] + (with_votes - alone) * weights[1]
        return -log_softmax(logits, axis=1)[np.array(right)].sum()

    given, votes = minimize(loss, [1, 0], bounds=[(0.5, 5), (0, 2)]).x.round(3).tolist()
    return {"given": given, "votes": votes}


def marks_by_text(documents: Iterable[Document]) -> dict[str, list[Opinion]]:
    """The labelled opinions of each text, which a table spreads over several rows."""
    marks: dict[str, list[Opinion]] = defaultdict(list)
    for document in documents:
        if not document.skipped and document.sentence:
            marks[document.text] += document.labelled
    return dict(marks)


def labels_at(found: Opinion, marked: Iterable[Opinion]) -> set[str | None]:
    """The labels of the marked opinions that share some of its words, in the aspect or not.

    A found opinion is *there* if its own label is among them.
    """
    return {
        other.label
        for other in marked
        if any(a < d and c < b for a, b in _spans(found) for c, d in _spans(other))
    }


def calibration_error(confidences: np.ndarray, is_right: np.ndarray) -> float:
    """The expected calibration error, over ten bins of equal width."""
    bins = np.minimum((confidences * _BINS).astype(int), _BINS - 1)
    return float(np.abs(np.bincount(bins, confidences - is_right)).sum() / len(bins))


def _spans(opinion: Opinion) -> list[Span]:
    return [*opinion.opinion_spans, *([] if opinion.start is None else [opinion.offsets])]


def _candidates(runtime: OnnxRuntime, gold: dict[str, list[Opinion]]) -> Iterator[_Candidate]:
    for text, marked in gold.items():
        for passage in runtime.splitter.passages(text):
            for link in runtime.decoder.candidates([passage])[0]:
                assert link.clues is not None
                spans = tuple(passage.offsets_of(span) for span in link[:2] if span)
                labels = labels_at(Opinion(None, None, opinion_spans=spans), marked)
                label = runtime.labels[link.distribution.argmax()]
                yield _Candidate(text, label, link.clues, link.distribution, labels)


def _best_threshold(
    candidates: list[_Candidate], confidences: np.ndarray, gold: dict[str, list[Opinion]]
) -> float:
    """The one with the best F1 on which labels each text has, since that is what reports count."""
    marked = {(text, opinion.label) for text, group in gold.items() for opinion in group}

    def f1(threshold: float) -> float:
        found = {c[:2] for c, p in zip(candidates, confidences, strict=True) if p >= threshold}
        return 2 * len(found & marked) / (len(found) + len(marked))

    return float(max(_THRESHOLDS, key=f1))


def _temperature(cases: Sequence[tuple[np.ndarray, str | None]], labels: list[str]) -> float:
    """The one under which each case's right label is likeliest, given its probabilities."""
    known = [(p, labels.index(label)) for p, label in cases if label in labels]
    logits = np.log(np.array([p for p, _ in known], dtype=float).clip(1e-30))
    right = np.arange(len(known)), [label for _, label in known]
    fit = minimize_scalar(lambda t: -log_softmax(logits / t, axis=1)[right].sum(), bounds=(0.5, 5))
    return float(fit.x)
