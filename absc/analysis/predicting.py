"""A model's opinions on a file of reviews, as a source for a summary."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import starmap

from tqdm import tqdm

from absc.data.read_log import ReadLog
from absc.data.reading import SentimentFile
from absc.document import Document, Dropped, Opinion
from absc.inference.predictor import Predictor
from absc.inference.progress import Progress
from absc.inference.rows import Results, RowLayout
from absc.output.spool import Spool
from absc.output.tables import Rows

log = logging.getLogger(__name__)


class Predictions:
    """Each document with its predicted opinions. They are predicted once, when first read.

    Args:
        results: the predictions, which may still have to be made.
        read_log: of the file that they are made for.
    """

    def __init__(
        self, results: Results, layout: RowLayout, model: Predictor, read_log: ReadLog
    ) -> None:
        self._pending, self._done = iter(results), Spool[tuple[Document, list[Opinion]]]()
        self._layout, self._labels, self._layers = (
            layout,
            model.labels,
            model.layers | ({"confidence"} if model.is_calibrated else set()),
        )
        self.read_log, self.predicted, self.total = read_log, list[str](), layout.reviews

    def finish(self) -> None:
        """Make the predictions that are still to be made."""
        for result in self._pending:
            self._done.append(result)

    def documents(self) -> Iterator[Document]:
        """The documents, with the predicted opinions in place of any that the file marks."""
        return starmap(_as_predicted, self._results())

    def table(self, suffix: str, grouped: Iterable[Document] | None) -> tuple[list[str], Rows]:
        """The columns and rows for a format. `grouped` are the `documents`, with their topics."""
        results: Results = self._results()
        if grouped is not None:
            pairs = zip(results, grouped, strict=True)
            results = ((document, list(each.opinions)) for (document, _), each in pairs)
        return self._layout.rows(results, self._labels, suffix, self._layers, grouped is not None)

    def _results(self) -> Iterator[tuple[Document, list[Opinion]]]:
        yield from self._done
        for result in self._pending:
            self._done.append(result)
            yield result


def predicting(
    model: Predictor, file: SentimentFile, layout: RowLayout, progress: Progress | None
) -> Results:
    """The file's predictions as they are made, with a progress bar, and their counts at the end."""
    found, with_opinion = 0, set()
    with tqdm(None, "Predicting", layout.reviews, unit=" reviews", delay=1, smoothing=0) as bar:
        for document, opinions in model.predict_rows(file, progress, layout.explain):
            bar.update(max(document.number - bar.n, 0))
            found += len(opinions)
            with_opinion.update([document.number] if opinions else [])
            yield document, opinions
    file.read_log.warn()
    if not file.names_aspects:
        without = layout.reviews - len(with_opinion)
        log.info(
            "Reviews: %d. Opinions: %d. Reviews with none: %d.", layout.reviews, found, without
        )


def _as_predicted(document: Document, opinions: list[Opinion]) -> Document:
    unusable = next((o.reason for o in document.aspects if isinstance(o, Dropped)), None)
    skipped = None if opinions else document.skipped or unusable
    return replace(document, opinions=tuple(opinions), skipped=skipped)
