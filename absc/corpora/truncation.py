"""Truncation of a long text to the part around its aspect."""

import logging
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import TYPE_CHECKING

from absc.document import Example
from trees.errors import InputError, excerpt
from trees.text.sentences import parsing_edges, sentence_edges
from trees.tree import Span

if TYPE_CHECKING:
    from trees.encoder.checkpoint import Checkpoint

log = logging.getLogger(__name__)


class Truncator:
    """Truncates examples to whole sentences where it can, so that aspects share their parses.

    Args:
        max_words: the most words to keep.
        encoders: those whose max length the kept words must fit too.
        is_pair: the encoders read the aspect a second time, after the text.

    Attributes:
        count: the examples that were truncated since the last `report`.
    """

    def __init__(
        self, max_words: int, encoders: Sequence["Checkpoint"] = (), is_pair: bool = False
    ) -> None:
        self.max_words, self._encoders, self._is_pair = max_words, encoders, is_pair
        self.count = 0

    def truncate(self, example: Example) -> Example:
        # No word beyond this reach can be kept, so a huge text costs no more than a long one.
        start, end = example.aspect
        near = _keep(example, (max(0, start - self.max_words), end + self.max_words))
        fits, size = self._fit_test(near), len(near.words)
        if fits(0, size):
            return example
        if not fits(*near.aspect):
            raise InputError(
                f"The aspect {excerpt(' '.join(example.aspect_words))} is itself longer than "
                f"max_words={self.max_words} or the encoder's max length."
            )
        self.count += 1
        edges = near.edges or parsing_edges(near.words)
        start = max(edge for edge in edges if edge <= near.aspect[0])
        end = min(edge for edge in edges if edge >= near.aspect[1])
        is_nearer_end = end - near.aspect[1] < near.aspect[0] - start
        if is_nearer_end and end not in sentence_edges(near.words):
            # No stop follows the aspect, so its opinion may be in the next part.
            further = edges[edges.index(end) + 1]
            end = further if fits(start, further) else end
        if fits(start, end):
            return _keep(near, _grow((start, end), edges, fits))
        return _keep(near, _grow(near.aspect, range(start, end + 1), fits))

    def report(self) -> int:
        """Warn of the examples that were truncated since the last call, and count them."""
        count, self.count = self.count, 0
        if count:
            log.warning(
                "%d examples were past max_words=%d or the encoder's max length, and were "
                "truncated to the text around the aspect.",
                count, self.max_words,
            )  # fmt: skip
        return count

    def _fit_test(self, example: Example) -> Callable[[int, int], bool]:
        budgets = [(list(range(len(example.words) + 1)), self.max_words)]
        for encoder in self._encoders:
            totals = list(accumulate(map(len, encoder.aligner.split(example.words)), initial=0))
            room = encoder.max_length - encoder.tokenizer.num_special_tokens_to_add(
                pair=self._is_pair
            )
            aspect = totals[example.aspect[1]] - totals[example.aspect[0]]
            budgets.append((totals, room - aspect if self._is_pair else room))
        return lambda start, end: all(used[end] - used[start] <= room for used, room in budgets)


def _grow(span: Span, edges: Sequence[int], fits: Callable[[int, int], bool]) -> Span:
    """Widen `span` one edge at a time, left and right in turn, for as long as it fits."""
    first, last = edges.index(span[0]), edges.index(span[1])
    while True:
        before = first, last
        if first > 0 and fits(edges[first - 1], edges[last]):
            first -= 1
        if last + 1 < len(edges) and fits(edges[first], edges[last + 1]):
            last += 1
        if (first, last) == before:
            return edges[first], edges[last]


def _keep(example: Example, span: Span) -> Example:
    start, end = span
    aspect = (example.aspect[0] - start, example.aspect[1] - start)
    tree = example.tree and example.tree.over(range(start, min(end, len(example.words))))
    words, edges = example.words[start:end], example.edges
    if edges:
        inner = edges[bisect_right(edges, start) : bisect_left(edges, start + len(words))]
        edges = (0, *(edge - start for edge in inner), len(words))
    linked = tuple(word - start for word in example.opinion_words if start <= word < end)
    return replace(
        example, words=words, aspect=aspect, tree=tree, edges=edges, opinion_words=linked
    )
