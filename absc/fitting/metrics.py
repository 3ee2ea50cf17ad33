"""F1 of the aspects that a model finds."""

from collections.abc import Iterable, Mapping

from absc.corpora.document import Aspect, Document
from absc.models.model import Found

# For each score, `hits` and `of` by text. The score is the ratio of their sums.
Counts = dict[str, dict[str, list[int]]]


def extraction_counts(
    documents: Iterable[Document], found: Mapping[str, list[Found]], labels: list[str]
) -> Counts:
    """Both offsets must be exact. An aspect with no usable label is gold for `span_f1` only."""
    aspects: dict[str, list[Aspect]] = {}
    for document in documents:
        if not document.skipped:  # A table repeats a text for each of its aspects.
            aspects.setdefault(document.text, []).extend(document.aspects)
    counts: Counts = {name: {"hits": [], "of": []} for name in ("span_f1", "pair_f1")}
    for text, gold in aspects.items():
        pairs = {(f.offsets, labels[f.chances.index(max(f.chances))]) for f in found.get(text, [])}
        gold_pairs = {((a.start, a.end), a.label) for a in gold if a.label and not a.dropped}
        sides: dict[str, tuple[set, set]] = {
            "span_f1": ({(a.start, a.end) for a in gold}, {offsets for offsets, _ in pairs}),
            "pair_f1": (gold_pairs, pairs),
        }
        for name, (wanted, given) in sides.items():
            counts[name]["hits"].append(2 * len(wanted & given))
            counts[name]["of"].append(len(wanted) + len(given))
    return counts


def ratios(counts: Counts) -> dict[str, float]:
    return {name: sum(own["hits"]) / max(sum(own["of"]), 1) for name, own in counts.items()}
