"""The constituency probe: do a source's brackets agree with the Penn Treebank's?"""

from pathlib import Path
from typing import Any

from absc.probes.counts import count, rates
from absc.probes.kind import Findings, Format, Kind, Rules
from absc.probes.penn import GoldBrackets, format_brackets, read_brackets, treebank_files
from trees.errors import InputError
from trees.io.storage import atomic_path
from trees.tree import BracketProvider, Sentences, Span

_NEEDS = "the parsed/mrg/wsj folder of the Penn Treebank (LDC99T42, which needs a licence)"


class Constituency(Kind):
    name = "constituency"
    formats = {"penn": Format(_NEEDS, read_brackets, treebank_files)}

    def probe(self, gold: list[GoldBrackets], provider: Any, rules: Rules) -> Findings:
        predicted = self.predict(provider, [tree.words for tree in gold])
        pairs = list(zip(gold, predicted, strict=True))
        recall = rates(
            (tag, span in spans)
            for tree, spans in pairs
            for tag, span in tree.constituents
            if _is_informative(span, tree)
        )
        counts = count([{"f1": [_sentence_f1(*pair)]} for pair in pairs])
        return Findings(counts, predicted, {"recall_by_tag": recall})

    def require_fit(self, provider: object) -> None:
        if not isinstance(provider, BracketProvider):
            raise InputError("This treebank needs trees=mart, left_branching or right_branching.")

    def predict(self, provider: Any, texts: Sentences, by_sentence: bool = False) -> list[Any]:
        return provider.bracket(texts)

    def save(self, path: Path, texts: Sentences, predicted: list[set[Span]]) -> None:
        lines = (format_brackets(*pair) + "\n" for pair in zip(texts, predicted, strict=True))
        with atomic_path(path) as scratch:
            scratch.write_text("".join(lines), encoding="utf-8")


def _sentence_f1(gold: GoldBrackets, predicted: set[Span]) -> float:
    """Unlabelled, without one-word spans and the whole sentence."""
    wanted = {span for _, span in gold.constituents if _is_informative(span, gold)}
    found = {span for span in predicted if _is_informative(span, gold)}
    return 2 * len(wanted & found) / (len(wanted) + len(found)) if wanted or found else 1.0


def _is_informative(span: Span, tree: GoldBrackets) -> bool:
    return 1 < span[1] - span[0] < len(tree.words)
