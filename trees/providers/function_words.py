"""Function words and punctuation: all the vocabulary that content-head decoding is given."""

from collections.abc import Sequence

import numpy as np
import regex

from trees.decode.content import WordKinds
from trees.errors import InputError

# Unicode also counts as punctuation some signs that are read as words.
_PUNCTUATION = regex.compile(r"(?![%#@&]$)[\p{P}`]+|-[LR][RSC]B-", regex.IGNORECASE)
# spaCy's English list also holds verbs, nouns and numbers, such as "make", "name" and "two".
_ENGLISH = """
    a an the this that these those each every either neither another any some no all both such
    my your his her its our their whose
    i me you he him she it we us they them who whom which what there
    myself yourself himself herself itself ourselves yourselves themselves
    about above across after against along amid among around as at before behind below beneath
    beside besides between beyond by despite down during except for from in inside into near of
    off on onto out outside over per since than through throughout till to toward towards under
    unlike until up upon via with within without
    and or but nor & because although though if unless whether while whereas when where why how so
    am is are was were be been being 'm 're 's 've 'd 'll has have had do does did
    will would shall should can ca could may might must wo not n't
    also very too just only even still really quite never always already then now however more
    most ever rather please
"""


def function_words(language: str, stop_list: bool) -> frozenset[str]:
    """List a language's function words.

    Args:
        language: spaCy's code for the language. Its stop list serves for all but English.
        stop_list: Whether English also uses spaCy's stop list, in place of our own list.

    Returns:
        The words, in lower case.
    """
    if language == "en" and not stop_list:
        return frozenset(_ENGLISH.split())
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
