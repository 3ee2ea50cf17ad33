"""Function words and punctuation: all the vocabulary that content-head decoding is given."""

from collections.abc import Sequence

import numpy as np
import regex

from trees.decode.content import WordKinds
from trees.errors import InputError
from trees.text.english import FUNCTION_WORDS

# Unicode also counts as punctuation some signs that are read as words.
_PUNCTUATION = regex.compile(r"(?![%#@&]$)[\p{P}`]+|-[LR][RSC]B-", regex.IGNORECASE)


def function_words(language: str, stop_list: bool) -> frozenset[str]:
    """List a language's function words.

    Args:
        language: spaCy's code for the language. Its stop list serves for all but English.
        stop_list: Whether English also uses spaCy's stop list, in place of our own list.

    Returns:
        The words, in lower case.
    """
    if language == "en" and not stop_list:
        return FUNCTION_WORDS
    from spacy.util import get_lang_class

    try:
        words = get_lang_class(language).Defaults.stop_words
    except (ImportError, AttributeError, TypeError, ValueError):
        words = set()
    if not words:
        raise InputError(
            f"spaCy has no stop list for trees.language={language!r}. Use a code such as en or de."
        )
    return frozenset(map(_normalise, words))


def word_kinds(words: Sequence[str], listed: frozenset[str]) -> WordKinds:
    """Mark the function words and punctuation of a sentence.

    Args:
        words: The sentence.
        listed: The language's `function_words`.

    Returns:
        The masks that `content_heads` takes.
    """
    punctuation = np.array([bool(_PUNCTUATION.fullmatch(word)) for word in words])
    is_listed = np.array([_normalise(word) in listed for word in words])
    return WordKinds(punctuation | is_listed, punctuation, np.array([w == "-" for w in words]))


def _normalise(word: str) -> str:
    return word.casefold().replace("’", "'")
