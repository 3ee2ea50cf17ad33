"""Which of the encoder's pieces belong to which unit (a word, or a span of words)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, groupby, pairwise
from typing import Any

from trees.io.storage import digest


@dataclass(frozen=True)
class Subwords:
    """A text as the encoder sees it. Unit `i` is `ids[bounds[i]:bounds[i + 1]]`."""

    ids: tuple[int, ...]
    bounds: tuple[int, ...]
    are_spans: bool = False

    @property
    def units(self) -> int:
        return len(self.bounds) - 1

    @property
    def key(self) -> str:
        """The text's name in a cache. It hashes ids, so it depends on the tokenizer."""
        return digest([self.ids, self.bounds, self.are_spans])

    @property
    def owners(self) -> list[int]:
        """The unit at each position, and -1 at special tokens."""
        owners = [-1] * len(self.ids)
        for unit, (start, end) in enumerate(pairwise(self.bounds)):
            owners[start:end] = [unit] * (end - start)
        return owners


class Aligner:
    """Splits units into pieces. Every unit gets at least one, and none is a special token."""

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        self._special = set(tokenizer.all_special_ids)
        # ModernBERT's tokenizer ignores `add_prefix_space`, so its words bring their own space.
        alone, running = self._encode(["a", "a a"])
        self._space = "" if running == 2 * alone else " "
        framed = tokenizer("a", return_special_tokens_mask=True)
        is_special = framed["special_tokens_mask"]
        self._prefix = framed["input_ids"][: is_special.index(0)]
        self._suffix = framed["input_ids"][len(is_special) - is_special[::-1].index(0) :]

    def split(self, units: Sequence[str]) -> list[list[int]]:
        """The piece ids of each unit, as in running text after a space."""
        if not units:
            return []
        unknown = self.tokenizer.unk_token_id
        # Zero-width words vanish, and SentencePiece vocabularies match "<s>" as an ordinary piece.
        return [
            [unknown if piece in self._special else piece for piece in ids] or [unknown]
            for ids in self._encode([self._space + unit for unit in units])
        ]

    def align(self, units: Sequence[str], are_spans: bool = False) -> Subwords:
        split = self.split(units)
        return Subwords(
            ids=tuple(chain(self._prefix, *split, self._suffix)),
            bounds=tuple(accumulate(map(len, split), initial=len(self._prefix))),
            are_spans=are_spans,
        )

    def align_pair(self, first: Sequence[str], second: Sequence[str]) -> tuple[Subwords, list[int]]:
        """Two texts in the model's frame for a pair, and the segment id of each position.

        The units are those of the first text.
        """
        texts = iter([self.split(first), self.split(second)])
        ids: list[int] = []
        segments: list[int] = []
        for is_special, group in groupby(self._pair_frame, key=lambda place: place[0]):
            _, own_ids, own_segments = zip(*group, strict=True)
            if not is_special:
                own_ids = tuple(chain(*next(texts)))
                own_segments = own_segments[:1] * len(own_ids)
            ids += own_ids
            segments += own_segments
        return Subwords(tuple(ids), self.align(first).bounds), segments

    def _encode(self, texts: list[str]) -> list[list[int]]:
        return self.tokenizer(
            texts, add_special_tokens=False, split_special_tokens=True, verbose=False
        )["input_ids"]

    @cached_property
    def _pair_frame(self) -> list[tuple[int, int, int]]:
        """For each position of a sample pair: whether it is special, its id, and its segment."""
        pair = self.tokenizer("a", "a", return_special_tokens_mask=True, return_token_type_ids=True)
        columns = (pair[key] for key in ("special_tokens_mask", "input_ids", "token_type_ids"))
        return list(zip(*columns, strict=True))
