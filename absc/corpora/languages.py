"""The languages that a run was trained on, and the texts that are in none of them."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

_SAMPLE_CHARACTERS = 1000
_SURE = 0.5
_LEAST_SHARE = 0.05
_NO_LANGUAGE = "zxx"


def training_languages(texts: Iterable[str]) -> list[str]:
    """The ISO 639 codes of the languages that a corpus teaches, the most frequent first.

    A few stray texts teach no language. The list is empty if no text shows its language.
    """
    guesses = (_identifier().classify(text[:_SAMPLE_CHARACTERS]) for text in dict.fromkeys(texts))
    counts = Counter(code for code, p in guesses if p >= _SURE and code != _NO_LANGUAGE)
    return [code for code, n in counts.most_common() if n >= _LEAST_SHARE * counts.total()]


@cache
def _identifier() -> "LanguageIdentifier":
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
