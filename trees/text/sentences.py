"""The one sentence splitter, for training, prediction and trees.

Its rules read words, so raw text and a list of its words split alike. Raw text adds what lies
between the words: line breaks and block tags. pysbd, syntok and spaCy's sentencizer each miss
many of the cases in tests/trees/sentence_cases.py, and none reads HTML.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

import regex

from trees.text.cleaning import PARAGRAPH_BREAK, render
from trees.text.words import words_with_spans
from trees.tree import Span

# Exact impact takes cubic time, so a longer sentence is parsed in parts. Two parts and an aspect
# fit the default `max_words`.
MOST_PARSED_WORDS = 40
_MAX_ITEM_WORDS = 6  # Words in a line of a list that has neither bullets nor capitals.
_WRAPPED_WIDTH = range(60, 81)  # Characters in a line that an editor or a mailer broke.
_REMEMBERED_LENGTH = 10_000  # Characters. Longer texts would make the cache large.

_STOP = regex.compile(r"(?:[\p{Sentence_Terminal}…]\p{M}*)+")
_CLOSER = regex.compile(r"[\p{Pe}\p{Pf}]|''|-R[RSC]B-")
_ELLIPSIS = regex.compile(r"\.{2,}|…")
_BULLET = regex.compile(r"[-+*•‣◦·–—>\p{So}]\ufe0f?|--+")
_LINE_BREAK = regex.compile(r"\r\n|[\n\r\v\x85\u2028]")
_ADDRESS = regex.compile(r"(?i)https?://|www\.")
_PAUSES = frozenset(",;:，、；：–—") | {"--"}


def _word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# A name follows a title, so a capital after one shows nothing.
_TITLES = _word_set("mr mrs ms dr prof st mt vs rev capt sgt lt")
_ABBREVIATIONS = _word_set("jr sr etc approx ave blvd rd oz lb lbs ft inc ltd co corp dept incl")
_BEFORE_NUMBER = _word_set("no nr vol fig apt jan feb aug sept oct nov dec")
_EXTENSIONS = _word_set("com org edu gov io co uk html php pdf jpg png exe txt")
_SENTENCE_STARTERS = _word_set("""
    The This That These Those There It I We You He She They My Our Their But And So Then However If
    When What Very Not Never Nobody Everything
""")
# A sentence seldom ends in one of the first, or begins with one of the second in lower case.
_UNFINISHED = _word_set("""
    a an the my our your his their its and or but nor & because although if that which who whose
    when while than as at by for from in into of on to with without about am is are was were be been
    's 're 'm 've 'll 'd has have had does did will would could should not n't very really quite so
    rather pretty extremely seemed seems looked tasted felt i we they he she , ; : - ( /
""")
_CONTINUING = _word_set("""
    and or but nor because although that which who when while than as at by for from in into of on
    to with is are was were has have had seemed seems looked tasted felt
""")


def sentence_spans(text: str) -> list[Span]:
    """Split raw text into sentences.

    Args:
        text: Raw text, which may hold line breaks and HTML.

    Returns:
        The character offsets of each sentence in the text as given. Every word is in one of them.
    """
    return list((_remembered_spans if len(text) <= _REMEMBERED_LENGTH else _spans)(text))


def _spans(text: str) -> list[Span]:
    located = words_with_spans(text)
    words, spans = [word for word, _ in located], [span for _, span in located]
    edges = sentence_edges(words, gaps_between(text, spans))
    return [(spans[first][0], spans[last - 1][1]) for first, last in pairwise(edges)]


# Prediction splits a chunk of texts for the model, and then again to quote their sentences.
_remembered_spans = lru_cache(maxsize=256)(_spans)


def gaps_between(text: str, spans: Sequence[Span]) -> list[str]:
    """Find the white space that a reader sees before each word.

    Args:
        text: Raw text.
        spans: The character offsets of its words.

    Returns:
        One string for each word, which is empty if the word touches the one before.
    """
    gaps = (text[end:start] for (_, end), (start, _) in pairwise([(0, 0), *spans]))
    return [gap if gap in ("", " ") else render(gap) for gap in gaps]


def sentence_edges(words: Sequence[str], gaps: Sequence[str] | None = None) -> list[int]:
    """Find the sentence boundaries in a list of words.

    Args:
        words: A text of any number of sentences.
        gaps: The white space before each word, if the raw text is at hand.

    Returns:
        The index of each sentence's first word, and then the number of words.
    """
    breaks = set(_layout_edges(words, gaps)) if gaps else set()
    edges, position = [0], 0
    is_quoted = in_address = False
    while position < len(words):
        if position in breaks:
            edges.append(position)
        word, after = words[position], position + 1
        is_quoted ^= word == '"'
        if gaps:
            is_inside = in_address and not gaps[position]
            in_address = is_inside or (
                word[:1] in "hHwW" and bool(_ADDRESS.match("".join(words[position : position + 4])))
            )
        if not word.isalnum() and _STOP.fullmatch(word):
            while after < len(words) and after not in breaks:
                if words[after] in ('"', "'"):
                    if not _is_closing_quote(words, gaps, after, is_quoted):
                        break
                    is_quoted ^= words[after] == '"'
                elif not (_STOP.fullmatch(words[after]) or _CLOSER.fullmatch(words[after])):
                    break
                after += 1
            is_attached = bool(gaps and after < len(words) and not gaps[after])
            if not (in_address and is_attached) and _ends_sentence(
                words, edges[-1], position, after, is_attached
            ):
                edges.append(after)
        position = after
    return sorted({*edges, len(words)})


def parsing_edges(words: Sequence[str], edges: Sequence[int] | None = None) -> list[int]:
    """Find the boundaries of the parts that are parsed alone.

    These are the sentences. One of over `MOST_PARSED_WORDS` words is split further, after a comma
    where there is one.

    Args:
        words: A text of any number of sentences.
        edges: Its `sentence_edges`, if they are known.

    Returns:
        The index of each part's first word, and then the number of words.
    """
    bounded = [0]
    for end in (edges or sentence_edges(words))[1:]:
        while end - (start := bounded[-1]) > MOST_PARSED_WORDS:
            candidates = range(start + MOST_PARSED_WORDS, start + MOST_PARSED_WORDS // 2, -1)
            bounded.append(next((p for p in candidates if words[p - 1] in _PAUSES), candidates[0]))
        bounded.append(end)
    return bounded


def _is_closing_quote(
    words: Sequence[str], gaps: Sequence[str] | None, quote: int, is_quoted: bool
) -> bool:
    """A straight quote belongs to the word that it touches, or else closes an open quotation."""
    if gaps and quote + 1 < len(words) and not gaps[quote + 1] and words[quote + 1].isalnum():
        return False
    return bool(gaps and not gaps[quote]) or (is_quoted and words[quote] == '"')


def _ends_sentence(
    words: Sequence[str], first: int, stop: int, after: int, is_attached: bool
) -> bool:
    """Whether the punctuation from `stop` to `after` ends the sentence that began at `first`."""
    if after == len(words):
        return True
    following = words[after]
    if stop == first or following in _PAUSES:
        return False
    if _ELLIPSIS.fullmatch(words[after - 1]) or not _STOP.fullmatch(words[after - 1]):
        return not following[:1].islower()  # As in `well... it` and `the pie (yum!) came`.
    if words[stop] != "." or after > stop + 1:
        return True

    word, lower = words[stop - 1], words[stop - 1].lower()
    is_next_dotted = _is_letter(following) and after + 1 < len(words) and words[after + 1] == "."
    if following in _EXTENSIONS or (_is_letter(word) and is_next_dotted):
        return False
    if word.isdigit() and stop - 1 == first:  # The number of an item in a list.
        return is_attached and following in _SENTENCE_STARTERS
    if following[:1].isdigit() and lower in _BEFORE_NUMBER:
        return False
    is_dotted = _is_letter(word) and stop - first > 2 and words[stop - 2] == "."
    if is_dotted and lower == "m":  # `a.m.` and `p.m.`
        return following[:1].isupper()
    if lower in _TITLES or is_dotted or (_is_letter(word) and word.isupper() and word != "I"):
        return following in _SENTENCE_STARTERS
    return lower not in _ABBREVIATIONS or following[:1].isupper()


def _is_letter(word: str) -> bool:
    """Whether it is one letter of a script that has capitals. A Chinese character is not."""
    return len(word) == 1 and word.lower() != word.upper()


def _layout_edges(words: Sequence[str], gaps: Sequence[str]) -> Iterator[int]:
    """The words that begin a paragraph, or a line that does not continue the line before it."""
    starts = [p for p in range(1, len(words)) if gaps[p] not in ("", " ") and _line_breaks(gaps[p])]
    for (before, start), (_, end) in pairwise(pairwise([0, *starts, len(words)])):
        width = sum(map(len, [*words[before:start], *gaps[before + 1 : start]]))
        if _line_breaks(gaps[start]) > 1 or _starts_sentence(
            words[before:start], words[start:end], width
        ):
            yield start


def _line_breaks(gap: str) -> int:
    return 2 if PARAGRAPH_BREAK in gap or "\f" in gap else len(_LINE_BREAK.findall(gap))


def _starts_sentence(above: Sequence[str], line: Sequence[str], width: int) -> bool:
    """Whether the layout shows that `line` begins a sentence. `width` is that of the line above."""
    if _is_item(line):
        return True
    if "".join([*above, *line]).isupper():  # Capitals then show nothing.
        above, line = [word.lower() for word in above], [word.lower() for word in line]
    first, last = line[0], above[-1].replace("’", "'")
    if last in _UNFINISHED or last == "I" or first in _CONTINUING or first in _PAUSES:
        return False
    if last == "." or _STOP.fullmatch(first):
        return False  # The rules for stops decide, as they know `Mr.`
    has_stop = any(map(_STOP.fullmatch, line))
    if first[0].islower() or first[0].isdigit():
        return not has_stop and (len(above) <= _MAX_ITEM_WORDS or _is_item(above))
    is_wrapped = width in _WRAPPED_WIDTH and has_stop and not _is_item(above)
    is_in_name = len(above) > 2 and last.istitle() and above[-2].islower() and has_stop
    return first in _SENTENCE_STARTERS or not (is_wrapped or is_in_name)


def _is_item(line: Sequence[str]) -> bool:
    """Whether the line begins with a bullet, or with a number as in `1.` and `2)`."""
    is_numbered = len(line) > 2 and len(line[0]) < 3 and line[0].isdigit() and line[1] in (".", ")")
    return is_numbered or (len(line) > 1 and bool(_BULLET.fullmatch(line[0])))
