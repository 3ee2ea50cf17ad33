"""The word tokeniser, which training and prediction share."""

import regex

from trees.text.cleaning import Cleaned, chunk_spans, clean
from trees.tree import Span

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}_\u200c\u200d]--{_UNSPACED}]"
_CLITIC = rf"(?:n['’]t|['’](?:s|re|ve|ll|d|m))(?!{_LETTER})"
_FLAGS = regex.V1 | regex.IGNORECASE | regex.VERBOSE
# Follows the Penn Treebank conventions of the named corpora: "could n't", "well-done", "3.50".
_WORD = regex.compile(
    rf"""
      -[LR][RSC]B- | \$T\$ | {_CLITIC}
    | (?![\p{{M}}\u200c\u200d]|.\ufe0f){_LETTER}
      (?: (?!{_CLITIC}) (?: {_LETTER} | [-'’](?={_LETTER}) | (?<=\d)[.,:](?=\d) ) )*+
    | \.{{2,}} | --+ | (?=\S)\X
    """,
    _FLAGS,
)
_INSIDE_WORD = regex.compile(rf"(?<={_LETTER})(?!{_CLITIC})(?={_LETTER})", _FLAGS)
_ATTACHES_AFTER = regex.compile(r"(?!\p{M})[\p{Hangul}\p{Arabic}\p{Hebrew}]")
_ATTACHES_BEFORE = regex.compile(r"(?<=\b[وفبكلا]{1,4}|\b[והבכלמש]{1,4})")
_SPACED_PUNCTUATION = regex.compile(r"\s(?:[,.!?;:，。！？、]+|n't|'s)(?!\S)")
_ATTACHED_PUNCTUATION = regex.compile(
    rf"(?:\p{{L}}|\$T\$)(?:[,.!?;:]++|n['’]t|['’]s)(?!\S)|\S[，。！？、]|{_UNSPACED}{{7}}"
    rf"|{_UNSPACED}\$T\$|\$T\${_UNSPACED}"
)


def split_words(text: str) -> list[str]:
    """Split raw text into words.

    Args:
        text: Raw text. HTML and invisible marks are removed first.

    Returns:
        The words, with punctuation and clitics such as `n't` as words of their own.
    """
    return [word for chunk in clean(text).split() for word in _WORD.findall(chunk)]


def word_spans(text: str) -> list[Span]:
    """The character offsets, in the text as given, of each word of `split_words(text)`."""
    return [span for _, span in words_with_spans(text)]


def words_with_spans(text: str) -> list[tuple[str, Span]]:
    """Split raw text into words, and keep their offsets.

    Args:
        text: Raw text.

    Returns:
        Each word of `split_words(text)`, with its character offsets in the text as given.
    """
    cleaned, located = Cleaned(text), []
    for start, end in chunk_spans(cleaned.text):
        chunk = cleaned.text[start:end]
        if chunk.isascii() and chunk.isalpha():  # Most are one plain word, and the pattern is slow.
            located.append((chunk, (start, end)))
        else:
            words = _WORD.finditer(chunk)
            located += [(word[0], (start + word.start(), start + word.end())) for word in words]
    if cleaned.keeps_offsets:
        return located
    return [(word, cleaned.source(*span)) for word, span in located]


def trimmed(text: str, span: Span) -> Span:
    """The character `span` of `text`, without the white space at its ends."""
    part = text[slice(*span)]
    start = span[1] - len(part.lstrip())
    return start, start + len(part.strip())


def is_inside_word(text: str, position: int) -> bool:
    """Whether the character offset `position` lies between two letters of one word of `text`."""
    return bool(_INSIDE_WORD.match(text, position))


def is_before_affix(text: str, position: int) -> bool:
    """Whether a noun could end at `position`, as its script attaches particles or pronouns."""
    return bool(_ATTACHES_AFTER.match(text, position))


def is_after_affix(text: str, position: int) -> bool:
    """Whether a noun could start at `position`, as its script attaches articles and the like."""
    return bool(_ATTACHES_BEFORE.match(text, position))


def is_tokenised(sample: str) -> bool:
    """Whether most punctuation in `sample` already stands apart.

    Such text is split at spaces alone, so it keeps words such as `Mr.` and `:-)`.
    """
    return len(_SPACED_PUNCTUATION.findall(sample)) >= len(_ATTACHED_PUNCTUATION.findall(sample))
