"""Content-head decoding: the best projective tree in which function words are leaves."""

from dataclasses import dataclass

import numpy as np

from trees.decode.eisner import eisner
from trees.tree import ROOT, Tree

_NEAR = 2  # Words this close affect each other whatever their relation.
_FLOOR = 1e-3  # Of the mean impact. Prob and logit can be negative, and a logarithm cannot.


@dataclass(frozen=True)
class Grammar:
    """The terms that are added to an arc's log impact. A *run* is a stretch of content words.

    The values were chosen on the trees of EWT's dev set. Stored fingerprints hash the field names,
    in which `light` stands for function words.
    """

    # Of a content word's head:
    light_share: float = 1.8  # Times the share of the head's impact that is with function words.
    word_before: float = -0.8
    next_content_word: float = -0.3
    in_later_run: float = -0.7
    # Of a function word's head:
    light_impact: float = 0.7  # Multiplies the log impact.
    on_the_right: float = 0.3
    ends_later_run: float = 0.6
    # Of the root:
    far_impact: float = 1.1  # Times the log of its mean impact with the words that are not near.
    inside_run: float = 0.6


@dataclass(frozen=True)
class WordKinds:
    """Boolean masks over a sentence's words, each [words].

    Attributes:
        function: Function words and punctuation.
        punctuation: Punctuation alone.
        hyphen: Hyphens, which are punctuation that does not end a run of content words.
    """

    function: np.ndarray
    punctuation: np.ndarray
    hyphen: np.ndarray


def content_heads(impact: np.ndarray, kinds: WordKinds, grammar: Grammar) -> Tree:
    """Find the best projective tree in which only content words are heads.

    In a sentence with no content word, function words stand in for them, or else punctuation.

    Args:
        impact: The impact matrix, [words, words].
        kinds: Which words are function words and punctuation.
        grammar: The weights of the rules.

    Returns:
        The tree.
    """
    no_words = np.zeros_like(kinds.function)
    if kinds.punctuation.all():
        kinds = WordKinds(no_words, no_words, no_words)
    elif kinds.function.all():
        kinds = WordKinds(kinds.punctuation, kinds.punctuation, kinds.hyphen)
    arcs, roots = _scores(_strength(impact), kinds, grammar)
    words = np.flatnonzero(~kinds.punctuation)
    tree = eisner(arcs[np.ix_(words, words)], root_scores=roots[words])

    heads = dict.fromkeys(range(len(impact)), ROOT)
    heads |= {words[word]: words[head] for word, head in tree.arcs}
    spans = sorted((abs(word - head), word, head) for word, head in heads.items() if head != ROOT)
    for mark in np.flatnonzero(kinds.punctuation).tolist():
        # As in Universal Dependencies, a mark goes with the phrase that it sets off.
        over = (word for _, word, head in spans if min(word, head) < mark < max(word, head))
        heads[mark] = next(over, words[tree.root])
    return Tree(list(heads.values()))


def _strength(impact: np.ndarray) -> np.ndarray:
    """The impact made symmetric and positive, with a mean of about 1: [words, words]."""
    both = (impact + impact.T).astype(float).clip(min=0)
    return (both / (both.mean() or 1)).clip(min=_FLOOR)


def _scores(
    strength: np.ndarray, kinds: WordKinds, grammar: Grammar
) -> tuple[np.ndarray, np.ndarray]:
    """The score of each arc [dependents, heads], and of each word as the root [words]."""
    positions = np.arange(len(strength))
    offset = positions - positions[:, None]
    is_right, is_far = offset > 0, abs(offset) > _NEAR
    breaks_run = kinds.function & ~kinds.hyphen
    run, rank = breaks_run.cumsum(), (~kinds.function).cumsum()
    ends_run = np.append(breaks_run[1:], True)

    with_function = strength[:, kinds.function & ~kinds.punctuation].sum(axis=1) / strength.sum(
        axis=1
    )
    of_content = (
        np.log(strength)
        + grammar.light_share * with_function
        + grammar.word_before * (offset == -1)
        + grammar.next_content_word * (rank - rank[:, None] == 1)
        + grammar.in_later_run * (run > run[:, None])
    )
    of_function = grammar.light_impact * np.log(strength)
    of_function += is_right * (grammar.on_the_right + grammar.ends_later_run * ends_run)
    arcs = np.where(kinds.function[:, None], of_function, of_content)

    # A short sentence can leave a word with none that is far, and then all of them count.
    others = is_far if is_far.any(axis=1).all() else offset != 0
    reach = (strength * others).sum(axis=1) / others.sum(axis=1).clip(min=1)
    roots = grammar.far_impact * np.log(reach.clip(min=_FLOOR)) + grammar.inside_run * ~ends_run
    return np.where(kinds.function, -np.inf, arcs), np.where(kinds.function, -np.inf, roots)
