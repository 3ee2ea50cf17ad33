"""What a statement says beyond a verdict. "Worst airline ever" names no problem."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cache

import numpy as np

from absc.analysis.grouping.gist import load_gist
from absc.analysis.grouping.lexicon import DURATIONS, FILLERS, PRODUCTS, STANDS_FOR, USES, VERDICTS
from absc.analysis.grouping.vectors import Lemmas, WordVectors

_NEVER = re.compile(r"\b(?:never|will|won.?t|would|wouldn.?t|don.?t|do not)\b", re.IGNORECASE)
_LEAST_SHARE, _LEAST_MENTIONS = 0.02, 5


class Points:
    """Finds the words that carry a statement's point.

    Args:
        product: the words by which a file's reviews name the whole of what they review.

    Attributes:
        of: gives a wording's point, and remembers it.
    """

    def __init__(self, vectors: WordVectors, product: Collection[str]) -> None:
        self.vectors, self.product = vectors, frozenset(product)
        self._empty = VERDICTS | FILLERS | {STANDS_FOR.get(word, word) for word in product}
        self.of = cache(self._of)

    def embed(self, points: Sequence[Lemmas]) -> np.ndarray:
        """A unit vector for each, and those are near for points that belong to one theme."""
        return load_gist().read(points, self.vectors)[0]

    def vagueness(self, points: Sequence[Lemmas]) -> np.ndarray:
        """(points,), the probability that each names nothing to act on, despite its words."""
        return load_gist().read(points, self.vectors)[1]

    def is_verdict(self, wording: str) -> bool:
        """Whether it judges the whole, and gives no reason. "They told me" does neither."""
        if self.of(wording):
            return False
        lemmas = self._lemmas(wording)
        return not lemmas or not lemmas <= FILLERS

    def is_whole(self, aspect: str) -> bool:
        """Whether an aspect is the product itself, as "this app" and "experience" are."""
        return self._lemmas(aspect) <= self._empty

    def _of(self, wording: str) -> Lemmas:
        """The lemmas that say what is wrong, good or wanted, if any do."""
        lemmas = self._lemmas(wording)
        point = lemmas - self._empty
        if point <= USES and (_NEVER.search(wording) or VERDICTS & lemmas):
            return ()
        if "again" in lemmas and point & USES and len(point - USES) < 2 and _NEVER.search(wording):
            return ()  # The other word is mostly a name, as in "never stay at the Grand again".
        # A length of time only adds to a point. Alone, it tells of a wait.
        return tuple(sorted(point - DURATIONS or (point and {"wait"})))

    def _lemmas(self, words: str) -> set[str]:
        return {
            STANDS_FOR.get(lemma, lemma)
            for lemma in self.vectors.lemmas(words)
            if not lemma.isdigit()
        }


def product_words(
    aspects: Counter[str], capitals: Mapping[str, tuple[int, int]], vectors: WordVectors
) -> set[str]:
    """The common aspects that are the product: a noun such as "app", or its own name.

    Args:
        aspects: how often each occurs, in lower case.
        capitals: how often each has a capital letter within a sentence, and how often it is there.
    """
    capitalised, seen = (sum(pair[n] for pair in capitals.values()) for n in range(2))
    shows_names = 2 * capitalised < seen  # German capitalises every noun.
    words = set()
    for aspect, count in aspects.most_common(30):
        if count < _LEAST_SHARE * aspects.total() or len(lemmas := vectors.lemmas(aspect)) != 1:
            continue
        with_capital, within = capitals.get(aspect, (0, 0))
        least = 0.8 if vectors.knows(aspect) else 0.3
        is_name = shows_names and within >= _LEAST_MENTIONS and with_capital >= least * within
        if is_name or lemmas[0] in PRODUCTS:
            words.add(lemmas[0])
    return words
