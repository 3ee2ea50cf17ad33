"""The languages that a run was trained on, and the texts that are in none of them."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from trees.io.storage import naming
from trees.text.cleaning import clean

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

_SAMPLE_TEXTS, _SAMPLE_CHARACTERS = 2000, 1000
_LEAST_SHARE = 0.05
_CONFIDENT = 0.5
# How many times as probable as the run's languages another must be. Names of dishes and other
# borrowings reach high odds, so a text needs more if its language is unsure, and fewer if the
# texts around it are in that language.
_ODDS_IF_CONFIDENT, _ODDS_IF_UNSURE, _ODDS_IN_CONTEXT = 60, 1000, 10
_NO_LANGUAGE = "zxx"
GARBLED = "a garbled encoding"
# Informal English, Chinese and Arabic are often taken for these.
_VARIETIES = {"pcm", "wuu", "yue", "ary", "arz"}
# English function words. Only the first kind is rare in every other language.
_ONLY_ENGLISH = frozenset(
    "the and but with this that they were very too it not have would you our there".split()  # noqa: SIM905
)
_ALSO_ENGLISH = frozenset(
    "a an i we my is was are be had of to in on at for so as".split()  # noqa: SIM905
)
_PLAIN_ENGLISH_SHARE = 0.3
_LATIN_1 = re.compile("[\x80-\xff]")
_LETTERS = re.compile(r"[^\W\d_]+")


def training_languages(texts: Iterable[str]) -> list[str]:
    """The ISO 639 codes of the languages that a corpus contains, the most frequent first.

    A few stray texts add no language. The list is empty if no text shows its language.
    """
    distinct = list(dict.fromkeys(texts))
    counts = _count_confident(map(_probabilities, distinct[:: 1 + len(distinct) // _SAMPLE_TEXTS]))
    return [code for code, n in counts.most_common() if n >= _LEAST_SHARE * counts.total()]


def other_languages(texts: Sequence[str], known: Sequence[str]) -> list[str | None]:
    """The language of each text that is in none of the `known` ones, and None for the rest.

    A text that was decoded wrongly before it reached absc has `GARBLED`, whatever its language.

    Args:
        texts: neighbours in a file. Those whose language is certain settle the doubtful ones.
        known: ISO 639 codes.
    """
    guesses = {
        text: {"en": 1.0} if "en" in known and _is_plain_english(text) else _probabilities(text)
        for text in texts
    }
    counts = _count_confident(guesses.values())
    known_count = 1 + sum(counts.pop(code, 0) for code in known)

    def other_language(guess: dict[str, float]) -> str | None:
        best = next(iter(guess), _NO_LANGUAGE)
        if best in known or best == _NO_LANGUAGE:
            return None
        p_known = sum(guess.get(code, 0) for code in known)
        for code, count in counts.most_common():
            odds = max(1, _ODDS_IN_CONTEXT * known_count / count)
            if count > 1 and guess[code] > odds * p_known and guess[best] < _CONFIDENT:
                return code
        odds = _ODDS_IF_CONFIDENT if guess[best] >= _CONFIDENT else _ODDS_IF_UNSURE
        if counts[best] > 1:
            odds = min(odds, _ODDS_IN_CONTEXT * known_count / counts[best])
        return best if guess[best] > odds * p_known else None

    return [GARBLED if _is_garbled(text) else other_language(guesses[text]) for text in texts]


@cache
def language_name(code: str) -> str:
    """The English name of the language with that ISO 639 code, or else the code itself."""
    from iso639 import Lang, is_language

    return Lang(code).name.partition(" (")[0].removeprefix("Modern ") if is_language(code) else code


def _is_garbled(text: str) -> bool:
    """Whether it is mojibake all through. A few damaged apostrophes leave a text readable."""
    sample = text[:_SAMPLE_CHARACTERS]
    if (
        sample.isascii()
        or not _LATIN_1.search(sample)
        or 10 * len(re.findall("[A-Za-z]", sample)) > len(sample)
    ):
        return False
    from ftfy.badness import badness

    # A character that was lost altogether spoils no other.
    return 10 * badness(sample.replace("\N{REPLACEMENT CHARACTER}", "")) > len(sample)


def _is_plain_english(text: str) -> bool:
    """Whether its function words leave no doubt. The identifier takes most of a second to load."""
    words = _LETTERS.findall(clean(text[:_SAMPLE_CHARACTERS]).lower())
    common = [word for word in words if word in _ONLY_ENGLISH or word in _ALSO_ENGLISH]
    return (
        len(common) >= max(2, _PLAIN_ENGLISH_SHARE * len(words))
        and not _ONLY_ENGLISH.isdisjoint(common)
        and all(map(str.isascii, words))
    )


def _probabilities(text: str) -> dict[str, float]:
    """Of each language, the most probable first. A text with no letters has none."""
    sample = clean(text[:_SAMPLE_CHARACTERS])
    return dict(_identifier().rank(sample)) if any(map(str.isalpha, sample)) else {}


def _count_confident(guesses: Iterable[dict[str, float]]) -> Counter[str]:
    best = (next(iter(guess.items())) for guess in guesses if guess)
    return Counter(code for code, p in best if p >= _CONFIDENT and code != _NO_LANGUAGE)


@cache
def _identifier() -> "LanguageIdentifier":
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    with naming(Path(tempfile.gettempdir())):  # The library unpacks its model there.
        identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(set(identifier.labels) - _VARIETIES)
    return identifier
