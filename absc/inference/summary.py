"""Predictions summed up by aspect."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from pathlib import Path

from absc.document import Opinion
from absc.inference.rows import Results
from absc.output.tables import write_table
from trees.text.cleaning import clean

IMPLICIT = "(implicit)"


class Summary:
    """The labels of each aspect's mentions, which may differ in case and spacing.

    Opinions that name no aspect count together. A mention counts once, whatever its categories.
    """

    def __init__(self, labels: Sequence[str]) -> None:
        self._labels = labels
        self._counts: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def counting(self, results: Results) -> Results:
        """The same results, counted as they pass."""
        for document, predictions in results:
            for opinion in {_mention(o): o for o in predictions}.values():
                aspect = IMPLICIT
                if opinion.start is not None:
                    aspect = clean(document.text[opinion.start : opinion.end]).lower()
                self._counts[aspect][str(opinion.label)] += 1
            yield document, predictions

    def write(self, path: Path) -> None:
        shares = {label: f"share({label})" for label in self._labels}
        rows = (
            {"aspect": aspect, "mentions": counts.total()}
            | {name: counts[label] / counts.total() for label, name in shares.items()}
            for aspect, counts in self.ranked().items()
        )
        write_table(path, ["aspect", "mentions", *shares.values()], rows)

    def ranked(self) -> dict[str, Counter[str]]:
        """The counts of each aspect's labels, the most mentioned aspect first."""
        return dict(sorted(self._counts.items(), key=lambda item: (-item[1].total(), item[0])))


def _mention(opinion: Opinion) -> Hashable:
    """A key that two opinions share if they differ only in their category."""
    if opinion.start is None:
        return tuple(map(tuple, opinion.opinion_spans)), opinion.label
    return opinion.offsets, opinion.label, opinion.line
