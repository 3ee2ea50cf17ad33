"""The number of each review, in a file that has a row for each opinion."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache

from absc.data.columns import LAYER_NAMES, Columns
from absc.document import Document

_COLUMNS = Columns()


class ReviewNumbers:
    """Numbers reviews where the file does not.

    Rows with one text are one review. Many people write "Great food", though, so a row that
    repeats an earlier one belongs to another review.
    """

    def __init__(self) -> None:
        self._numbers: dict[int, int] = {}
        self._repeats: Counter[int] = Counter()

    def of(self, text: str, opinion: Hashable, line: Hashable = None, places: int = 1) -> int:
        """The number of the next row's review, from 1.

        Args:
            opinion: what tells the row from the others of its review.
            line: the review's line in the file that it came from, if the row says.
            places: how often the text could hold that opinion.
        """
        review = line, _spaced(text)
        earlier = self._repeats[key := hash((review, opinion))]
        self._repeats[key] += 1
        return self._numbers.setdefault(hash((review, earlier // places)), len(self._numbers) + 1)


@lru_cache(maxsize=1)  # A review's rows mostly follow one another.
def _spaced(text: str) -> str:
    return " ".join(text.split())


def numbered(documents: Iterable[Document]) -> Iterator[Document]:
    """The documents, each with the number of its review."""
    numbers = ReviewNumbers()
    for document in documents:
        if not document.number:
            marks = tuple((o.start, o.end, o.label) for o in document.opinions)
            opinion = marks, None if marks else document.line, _layer_cells(document.fields)
            document = replace(document, number=numbers.of(document.text, opinion))
        yield document


def _layer_cells(fields: Mapping[str, object]) -> tuple[str, ...]:
    return tuple(str(fields[names[0]]) for names in _COLUMNS.find(fields, LAYER_NAMES).values())
