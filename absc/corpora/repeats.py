"""One span that a file gives several times."""

from collections.abc import Iterable
from dataclasses import replace

from absc.corpora.document import Aspect, Document
from absc.corpora.labels import is_conflict
from absc.corpora.tally import Tally
from trees.tree import Span


def merge_repeats(tally: Tally, aspects: Iterable[Aspect]) -> tuple[Aspect, ...]:
    """One aspect for each span of a text. It is dropped if its labels disagree."""
    by_span: dict[tuple[Span, bool], list[Aspect]] = {}
    for aspect in aspects:
        # `conflict` is dropped by itself later, and outvotes no other label.
        key = (aspect.start, aspect.end), is_conflict(aspect.label or "")
        by_span.setdefault(key, []).append(aspect)
    merged = []
    for first, *repeats in by_span.values():
        if any(repeat.label != first.label for repeat in repeats):
            reason = tally.drop(first.line, "a span given with different labels")
            first = replace(first, label=None, dropped=reason)
        elif repeats:
            tally.note(first.line, "merged: a span given several times with one label")
        if repeats:
            opinions = [span for aspect in (first, *repeats) for span in aspect.opinions]
            first = replace(first, opinions=tuple(dict.fromkeys(opinions)))
        merged.append(first)
    return tuple(merged)


def note_disagreements(tally: Tally, documents: Iterable[Document]) -> None:
    """Separate rows are separate examples, so both are kept."""
    labels: dict[tuple[str, int, int], str] = {}
    for document in documents:
        for aspect in document.aspects:
            if aspect.label and not aspect.dropped:
                first = labels.setdefault((document.text, aspect.start, aspect.end), aspect.label)
                if first != aspect.label:
                    tally.note(aspect.line, "kept, although one span has two labels")
