"""Predictions summed up by aspect."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from absc.corpora.words import clean
from absc.output.tables import write_table
from absc.prediction.rows import Results


class Summary:
    """Mentions are of one aspect if they are the same but for case and spacing."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._labels = labels
        self._counts: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def counting(self, results: Results) -> Results:
        """The same results, counted as they pass."""
        for document, predictions in results:
            for found in predictions:
                written = document.text[found.start : found.end]
                self._counts[clean(written).lower()][found.label] += 1
            yield document, predictions

    def write(self, path: Path) -> None:
        shares = {label: f"share({label})" for label in self._labels}
        rows = (
            {"aspect": aspect, "mentions": counts.total()}
            | {name: counts[label] / counts.total() for label, name in shares.items()}
            for aspect, counts in self._ranked().items()
        )
        write_table(path, ["aspect", "mentions", *shares.values()], rows)

    def draw(self, path: Path) -> None:
        from absc.output.aspect_chart import draw_aspects

        draw_aspects(path, self._ranked(), self._labels)

    def _ranked(self) -> dict[str, Counter[str]]:
        return dict(sorted(self._counts.items(), key=lambda item: (-item[1].total(), item[0])))
