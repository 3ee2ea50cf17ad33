"""The sentiments that a summary counts, and which of them a model's or a user's label is."""

import re
import unicodedata
from collections.abc import Collection

from trees.errors import InputError, excerpt

SENTIMENTS = ("negative", "positive", "neutral", "request")
NEGATIVE, POSITIVE, NEUTRAL, REQUEST = SENTIMENTS
NOUNS = ("complaints", "praise", "remarks", "requests")
_NEGATIVE = re.compile(r"\bnegative\b|^(?:neg|bad)$")
_POSITIVE = re.compile(r"\bpositive\b|^(?:pos|good)$")


def sentiment(label: str) -> str:
    """Which of `SENTIMENTS` a label is. One that does not praise, complain or ask is neutral."""
    name = unicodedata.normalize("NFKC", label).strip().casefold().replace("_", " ")
    if name in (REQUEST, "suggestion"):
        return REQUEST
    return NEGATIVE if _NEGATIVE.search(name) else POSITIVE if _POSITIVE.search(name) else NEUTRAL


def require_sentiments(labels: Collection[str]) -> list[str]:
    """Refuse labels such as 1 and 2, of which none is a sentiment.

    Returns:
        The labels that count as neutral only because they are unknown.
    """
    unknown = [name for name in labels if sentiment(name) == NEUTRAL and "neu" not in name.lower()]
    if unknown and len(unknown) == len(labels):
        raise InputError(
            f"The labels are {excerpt(', '.join(sorted(labels)))}, so complaints cannot be told "
            "from praise. A summary needs labels named negative and positive."
        )
    return unknown
