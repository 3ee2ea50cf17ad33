"""Where the sentences of a longer text begin."""

from collections.abc import Sequence

import regex

_SENTENCE_END = regex.compile(r"[\p{Sentence_Terminal}…]+")
_CLOSER = regex.compile(r"[\p{Pe}\p{Pf}]|''|-RRB-")


def sentence_edges(words: Sequence[str]) -> list[int]:
    """The position of each sentence's first word, and then the number of words."""
    edges = [0]
    for position, word in enumerate(words, start=1):
        follows_end = edges[-1] == position - 1 > 0
        if follows_end and (_CLOSER.fullmatch(word) or _SENTENCE_END.fullmatch(word)):
            edges[-1] = position
        elif _SENTENCE_END.fullmatch(word):
            edges.append(position)
    return sorted({*edges, len(words)})
