"""The constituency probe: do a source's brackets agree with the Penn Treebank's?"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from absc.metrics import count
from absc.probes.base import Probe, ProbeScores, ScoringRules, rates
from trees.errors import InputError, excerpt
from trees.io.storage import atomic_path
from trees.io.textfile import MAX_NESTING, TextFile
from trees.tree import BracketProvider, Sentences, Span

_WORD_TAG = re.compile(
    r"CC|CD|DT|EX|FW|IN|JJ[RS]?|LS|MD|NNP?S?|PDT|POS|PRP\$?|RB[RS]?|RP|SYM|TO|UH|VB[DGNPZ]?"
    r"|WDT|WP\$?|WRB"
)
_NUMBER_SHAPES = {"N.N", "N\\/N", "N,N", "N,N,N", "N-N"}
_TOKEN = re.compile(r"[()]|[^\s()]+")


@dataclass(frozen=True)
class GoldBrackets:
    words: tuple[str, ...]
    constituents: tuple[tuple[str, Span], ...]  # (tag, span), one-word spans included.


@dataclass
class _OpenBracket:
    start: int
    line: int
    atoms: list[str] = field(default_factory=list)  # The label, then a leaf's word.


def treebank_files(folder: Path, section: int | None = None) -> list[Path]:
    """The .mrg files, flat or in section folders. In a full release, only those of the WSJ."""
    files = [path for path in folder.rglob("*") if path.suffix.lower() == ".mrg"]
    files = [path for path in files if path.name.lower().startswith("wsj_")] or files
    if not files:
        raise InputError(
            f"{folder} holds no .mrg file. Set data.path to the parsed/mrg/wsj folder of the Penn "
            "Treebank (LDC99T42, which needs a licence)."
        )
    if section is not None:
        name = f"{section:02d}"
        files = [
            f for f in files if f.parent.name == name or f.name.lower().startswith(f"wsj_{name}")
        ]
        if not files:
            raise InputError(
                f"{folder} has no section {name} (files wsj_{name}*.mrg). It needs the full Penn "
                "Treebank; NLTK's sample stops at section 01."
            )
    return sorted(files, key=lambda path: (path.name.lower(), path))


def read_brackets(path: Path) -> Iterator[GoldBrackets]:
    """Each tree of one file, with only its normalised words."""
    file = TextFile(path)
    stack: list[_OpenBracket] = []
    words: list[str] = []
    constituents: list[tuple[str, Span]] = []
    for number, line in file.lines():
        if line.startswith("*x*"):  # The copyright banner of some releases.
            continue
        for token in _TOKEN.findall(line):
            if token == "(":
                stack.append(_OpenBracket(len(words), number))
                if len(stack) > MAX_NESTING:
                    cause = f"brackets are unbalanced, or nest over the limit of {MAX_NESTING}."
                    raise file.error(stack[0].line, cause)
            elif not stack:
                raise file.error(
                    number, f"brackets are unbalanced: {excerpt(token)} is outside a tree."
                )
            elif token != ")":
                stack[-1].atoms.append(token)
            else:
                closed = stack.pop()
                if len(closed.atoms) > 2 or (stack and not closed.atoms):
                    raise file.error(closed.line, "brackets are unbalanced, or a label is missing.")
                if len(closed.atoms) == 2 and _WORD_TAG.fullmatch(closed.atoms[0]):
                    words.append(_normalise(closed.atoms[1]))
                elif len(closed.atoms) == 1 and len(words) > closed.start:
                    tag = re.split(r"[-=|]", closed.atoms[0])[0]
                    constituents.append((tag, (closed.start, len(words))))
                if not stack:
                    if words:
                        yield GoldBrackets(tuple(words), tuple(constituents))
                    words, constituents = [], []
    if stack:
        raise file.error(stack[0].line, "brackets are unbalanced: this tree is never closed.")


def _normalise(word: str) -> str:
    shape = re.sub(r"[0-9]+", "N", word.lower())
    return "19" if shape in _NUMBER_SHAPES else shape


def format_brackets(words: Sequence[str], spans: set[Span]) -> str:
    """One tree on one line, with X for every label."""
    spans = {span for span in spans if span[1] - span[0] > 1} | {(0, len(words))}
    opens, closes = (Counter(edges) for edges in zip(*spans, strict=True))
    return " ".join(
        f"{'(X ' * opens[index]}(X {word}){')' * closes[index + 1]}"
        for index, word in enumerate(words)
    )


class Constituency(Probe):
    """Unlabelled bracket F1, as a mean over sentences."""

    name = "constituency"

    def score(self, gold: list[GoldBrackets], provider: Any, rules: ScoringRules) -> ProbeScores:
        predicted = provider.bracket([tree.words for tree in gold])
        pairs = list(zip(gold, predicted, strict=True))
        recall = rates(
            (tag, span in spans)
            for tree, spans in pairs
            for tag, span in tree.constituents
            if _is_informative(span, tree)
        )
        counts = count([{"f1": [_sentence_f1(*pair)]} for pair in pairs])
        return ProbeScores(counts, predicted, {"recall_by_tag": recall})

    def require_fit(self, provider: object) -> None:
        if not isinstance(provider, BracketProvider):
            raise InputError("This treebank needs trees=mart, left_branching or right_branching.")

    def predict_split(self, provider: Any, texts: Sequence[Sentences]) -> list[Any]:
        return provider.bracket([tuple(chain(*text)) for text in texts])

    def save(self, path: Path, texts: Sentences, predicted: list[set[Span]]) -> None:
        lines = (format_brackets(*pair) + "\n" for pair in zip(texts, predicted, strict=True))
        with atomic_path(path) as scratch:
            scratch.write_text("".join(lines), encoding="utf-8")


def _sentence_f1(gold: GoldBrackets, predicted: set[Span]) -> float:
    """Unlabelled, without one-word spans and the whole sentence."""
    wanted = {span for _, span in gold.constituents if _is_informative(span, gold)}
    guessed = {span for span in predicted if _is_informative(span, gold)}
    return 2 * len(wanted & guessed) / (len(wanted) + len(guessed)) if wanted or guessed else 1.0


def _is_informative(span: Span, tree: GoldBrackets) -> bool:
    return 1 < span[1] - span[0] < len(tree.words)
