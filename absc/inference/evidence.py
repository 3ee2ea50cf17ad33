"""Why a label was given: Perturbed Masking, applied to the classifier.

Each word is masked in turn. Its effect is how far the log odds of the predicted label then fall.
The aspect's own words say what the question is, so they are not evidence for the answer.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, islice
from operator import itemgetter
from typing import Any

import numpy as np
from tqdm import tqdm

from absc.document import Document, Evidence, Opinion
from absc.inference.decoding import LINKED, NO_LINK, Decoder, softmax
from absc.inference.passages import Passage, Splitter, locate
from absc.inference.runtime import Groups
from trees.tree import Span

# An opinion's evidence is among so many words around it. A longer sentence has words that far apart
# masked in one pass, so that the time grows with its length, and not with the square of that.
_REACH = 64
_LEAST_PROBABILITY = 1e-38  # In float32, the less likely labels can round to zero.
_DECIMALS = 4


@dataclass(frozen=True)
class SpanExplainer:
    """Explains a span model. One pass for each word serves all the opinions of a sentence.

    An opinion's spans stay fixed, and its label is read again from the head that gave it.

    Attributes:
        mask: the id that takes the place of each of a word's subwords.
        is_given: whether the aspects were given, and not found.
    """

    decoder: Decoder
    splitter: Splitter
    mask: int
    is_given: bool

    def explain(
        self, documents: Sequence[Document], groups: Groups, mapper: Callable[..., Any] = map
    ) -> Groups:
        """The opinions with their evidence. `mapper` is `map`, or one that uses several cores."""
        opinions, passages = list(chain(*groups)), cache(self.splitter.passages)
        texts = (d.text for d, group in zip(documents, groups, strict=True) for _ in group)
        numbers: dict[tuple[str, int], list[int]] = defaultdict(list)
        for number, (text, opinion) in enumerate(zip(texts, opinions, strict=True)):
            numbers[text, _home(passages(text), opinion)].append(number)

        parts = [passages(text)[index] for text, index in numbers]
        members = [[opinions[number] for number in group] for group in numbers.values()]
        explained = mapper(lambda job: self._explain(*job), zip(parts, members, strict=True))
        progress = _progress(explained, len(parts), "sentences")
        for group, results in zip(numbers.values(), progress, strict=True):
            for number, opinion in zip(group, results, strict=True):
                opinions[number] = opinion
        return _regrouped(opinions, groups)

    def _explain(self, passage: Passage, opinions: list[Opinion]) -> list[Opinion]:
        frame, words = self.decoder.frame, passage.word_spans
        ids = np.tile(frame.around(passage), (1 + min(len(words), _REACH), 1))
        for number, word in enumerate(words):
            ids[1 + number % _REACH, slice(*frame.place(passage.subwords_of(word)))] = self.mask
        states, _, votes = self.decoder.backend.tag(ids, np.full(len(ids), ids.shape[1]))
        explained = []
        for opinion in opinions:
            probabilities = self._probabilities(states, votes, passage, opinion)
            effects = _effects(probabilities, self.decoder.labels, opinion)
            near = ((words[n], effects[n % _REACH]) for n in _within_reach(words, opinion))
            explained.append(_with_evidence(opinion, passage.text, near))
        return explained

    def _probabilities(
        self, states: Any, votes: np.ndarray, passage: Passage, opinion: Opinion
    ) -> np.ndarray:
        """[rows, labels], from what `tag` gave. The first row has no mask."""
        backend, place, scheme = self.decoder.backend, self.decoder.frame.place, self.decoder.scheme
        shape, rows = votes.shape[:2], np.arange(len(votes))
        aspect = place(None if opinion.start is None else passage.subwords_of(opinion.offsets))
        if not self.is_given and (opinion.opinion_spans or scheme.implicit_opinions):
            spans = [place(passage.subwords_of(s)) for s in opinion.opinion_spans] or [place(None)]
            pairs = np.array([(row, *aspect, *span) for row in rows for span in spans])
            logits = backend.link(states, pairs)[0].reshape(len(rows), len(spans), -1)
            is_linked = 1 - softmax(logits[0, 0])[NO_LINK] > LINKED
            if opinion.opinion_spans or opinion.category or opinion.start is None or is_linked:
                return self.decoder.link_labels(logits).mean(axis=1)

        aspect_mask, weights = np.zeros(shape, dtype=bool), np.zeros(shape, dtype=np.float32)
        aspect_mask[:, slice(*aspect)] = True
        context = np.array(opinion.weights)[passage.word_ids] if opinion.weights else 1
        weights[:, slice(*place((0, len(passage.ids))))] = context
        logits = backend.classify(states, rows, aspect_mask, weights * ~aspect_mask)
        return self.decoder.aspect_labels(logits, votes.mean(axis=1))


def explain_each(
    documents: Sequence[Document],
    groups: Groups,
    labels: Sequence[str],
    probabilities: Callable[[Opinion, Sequence[int]], np.ndarray],
) -> Groups:
    """Explain a model that reads a text once for each aspect.

    Args:
        probabilities: given an opinion and some of its `words`, returns [1 + words, labels]: with
            no word masked, and then with each of those in turn.
    """

    def explained() -> Iterator[Opinion]:
        for document, opinions in zip(documents, groups, strict=True):
            spans = document.word_spans() if opinions else []
            for opinion in opinions:
                words = _context_words(document, spans, opinion)
                effects = _effects(probabilities(opinion, list(words)), labels, opinion)
                located = zip(words.values(), effects, strict=True)
                yield _with_evidence(opinion, document.text, located)

    return _regrouped(list(_progress(explained(), sum(map(len, groups)), "aspects")), groups)


def _context_words(document: Document, spans: list[Span], opinion: Opinion) -> dict[int, Span]:
    """The offsets of each of the opinion's `words` that is outside its aspect.

    `spans` are those of the document's words. Truncation keeps the ones nearest the aspect.
    """
    assert opinion.span
    (start, end), (first, last), size = opinion.offsets, opinion.span, len(opinion.words)
    left = bisect_right(spans, start, key=itemgetter(1))
    right = bisect_left(spans, end, key=itemgetter(0))
    before, after = spans[max(left - first, 0) : left], spans[right : right + size - last]
    if left < right:  # The aspect may end inside a word, whose rest then counts as more words.
        before += _word_spans(document, spans[left][0], start)
        after = _word_spans(document, end, spans[right - 1][1]) + after
    located = [*before[len(before) - first :], *after[: size - last]]
    return dict(zip([*range(first), *range(last, size)], located, strict=True))


def _word_spans(document: Document, start: int, end: int) -> list[Span]:
    part = replace(document, text=document.text[start:end])
    return [(start + first, start + last) for first, last in part.word_spans()]


def _home(parts: list[Passage], opinion: Opinion) -> int:
    """The number of the passage that an opinion came from."""
    if opinion.start is not None:
        return locate(parts, opinion.offsets)[0]
    if opinion.opinion_spans:
        return locate(parts, opinion.opinion_spans[0])[0]
    return next(number for number, part in enumerate(parts) if part.words == opinion.words)


def _within_reach(words: list[Span], opinion: Opinion) -> range:
    """The numbers of the words around an opinion's aspect, or else around its opinion words."""
    start = (
        min(opinion.opinion_spans, default=(0, 0))[0] if opinion.start is None else opinion.start
    )
    centred = bisect_left(words, start, key=itemgetter(0)) - _REACH // 2
    first = max(min(centred, len(words) - _REACH), 0)
    return range(first, min(first + _REACH, len(words)))


def _effects(probabilities: np.ndarray, labels: Sequence[str], opinion: Opinion) -> list[float]:
    """How far the label's log odds fall, from the first row of `probabilities` to each other."""
    label = labels.index(str(opinion.label))
    bounded = np.maximum(probabilities.astype(np.float64), _LEAST_PROBABILITY)
    log_odds = np.log(bounded[:, label] / np.delete(bounded, label, axis=1).sum(axis=1))
    return (log_odds[0] - log_odds[1:]).tolist()


def _with_evidence(opinion: Opinion, text: str, effects: Iterable[tuple[Span, float]]) -> Opinion:
    first, last = (0, 0) if opinion.start is None else opinion.offsets
    evidence = [
        Evidence(text[start:end], start, end, round(effect, _DECIMALS))
        for (start, end), effect in sorted(effects, key=lambda word: -word[1])
        if end <= first or start >= last
    ]
    return replace(opinion, evidence=evidence)


def _regrouped(opinions: list[Opinion], groups: Groups) -> Groups:
    pending = iter(opinions)
    return [list(islice(pending, len(group))) for group in groups]


def _progress(steps: Iterable[Any], total: int, unit: str) -> Iterable[Any]:
    return tqdm(steps, "Explaining", total, leave=False, unit=f" {unit}", delay=2, mininterval=1)
