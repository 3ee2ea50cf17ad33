"""Alignment of subwords with units. A *unit* is a word, or a span of words such as a clause."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, groupby, pairwise
from typing import TYPE_CHECKING

from trees.io.storage import digest

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

_MOST_REMEMBERED = 100_000


@dataclass(frozen=True)
class Subwords:
    """A tokenised text.

    Attributes:
        ids: The subword ids, special tokens included.
        bounds: Where each unit starts, and where the last ends. Unit `i` is
            `ids[bounds[i]:bounds[i + 1]]`.
        are_spans: Whether the units are spans of words.
    """

    ids: tuple[int, ...]
    bounds: tuple[int, ...]
    are_spans: bool = False

    @property
    def units(self) -> int:
        """The number of units."""
        return len(self.bounds) - 1

    @property
    def key(self) -> str:
        """The text's name in a cache. It hashes ids, so it depends on the tokenizer."""
        return digest([self.ids, self.bounds, self.are_spans])

    @property
    def word_ids(self) -> list[int]:
        """The index of the unit at each position, and -1 at special tokens."""
        word_ids = [-1] * len(self.ids)
        for unit, (start, end) in enumerate(pairwise(self.bounds)):
            word_ids[start:end] = [unit] * (end - start)
        return word_ids


class Aligner:
    """A tokeniser of units. Every unit gets at least one subword, and none is a special token.

    Args:
        tokenizer: A tokenizer of transformers.
    """

    def __init__(self, tokenizer: "PreTrainedTokenizerBase") -> None:
        self.tokenizer = tokenizer
        self._known: dict[str, list[int]] = {}
        self._special = set(tokenizer.all_special_ids)
        # ModernBERT's tokenizer ignores `add_prefix_space`, so its words bring their own space.
        alone, running = self._encode(["a", "a a"])
        self._space = "" if running == 2 * alone else " "
        sample = tokenizer("a", return_special_tokens_mask=True)
        is_special = sample["special_tokens_mask"]
        self._prefix = sample["input_ids"][: is_special.index(0)]
        self._suffix = sample["input_ids"][len(is_special) - is_special[::-1].index(0) :]

    def split(self, units: Sequence[str]) -> list[list[int]]:
        """Tokenise units, each as in running text after a space.

        Args:
            units: Words, or spans of words.

        Returns:
            The subword ids of each unit.
        """
        if len(self._known) > _MOST_REMEMBERED:
            self._known.clear()
        # A call of the tokenizer costs far more than a word does, and most words come again.
        if new := [unit for unit in dict.fromkeys(units) if unit not in self._known]:
            unknown = self.tokenizer.unk_token_id
            unknown = self.tokenizer.eos_token_id if unknown is None else unknown  # As in Llama 3.
            for unit, ids in zip(new, self._encode([self._space + u for u in new]), strict=True):
                # Zero-width words vanish, and SentencePiece matches "<s>" as an ordinary subword.
                self._known[unit] = [unknown if n in self._special else n for n in ids] or [unknown]
        return [self._known[unit].copy() for unit in units]

    def align(self, units: Sequence[str], are_spans: bool = False) -> Subwords:
        """Tokenise a text of any length.

        Args:
            units: Its words, or its spans of words.
            are_spans: Whether the units are spans.

        Returns:
            The text, with the model's special tokens around it.
        """
        split = self.split(units)
        return Subwords(
            ids=tuple(chain(self._prefix, *split, self._suffix)),
            bounds=tuple(accumulate(map(len, split), initial=len(self._prefix))),
            are_spans=are_spans,
        )

    def align_pair(self, first: Sequence[str], second: Sequence[str]) -> tuple[Subwords, list[int]]:
        """Tokenise two texts as one input, in the model's template for a pair.

        Args:
            first: The words of the first text, which are the units of the result.
            second: The words of the second text.

        Returns:
            The input, and the segment id of each position.
        """
        texts = iter([self.split(first), self.split(second)])
        ids: list[int] = []
        segments: list[int] = []
        for is_special, group in groupby(self._pair_template, key=lambda token: token[0]):
            _, group_ids, group_segments = zip(*group, strict=True)
            if not is_special:
                group_ids = tuple(chain(*next(texts)))
                group_segments = group_segments[:1] * len(group_ids)
            ids += group_ids
            segments += group_segments
        return Subwords(tuple(ids), self.align(first).bounds), segments

    def _encode(self, texts: list[str]) -> list[list[int]]:
        return self.tokenizer(
            texts, add_special_tokens=False, split_special_tokens=True, verbose=False
        )["input_ids"]

    @cached_property
    def _pair_template(self) -> list[tuple[int, int, int]]:
        """For each position of a sample pair: whether it is special, its id, and its segment."""
        pair = self.tokenizer("a", "a", return_special_tokens_mask=True, return_token_type_ids=True)
        columns = (pair[key] for key in ("special_tokens_mask", "input_ids", "token_type_ids"))
        return list(zip(*columns, strict=True))
