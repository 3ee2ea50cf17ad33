"""Reviews that a program holds in memory: a list of texts or of records, or a pandas table."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from absc.data.columns import Columns, distinct
from absc.data.formats import grid, nested
from absc.data.read_log import ReadLog
from trees.errors import InputError

Records = list[dict[str, object]]


class Table(nested.Table):
    """Records in memory. A row's line is its number, from 1."""

    format = "a table in memory"

    def __init__(self, records: Records, columns: Columns, read_log: ReadLog) -> None:
        self._records, read_log.place = records, "record"
        super().__init__(columns, read_log)

    def records(self, read_log: ReadLog) -> Iterator[grid.Row]:
        return (grid.Row(line, fields) for line, fields in enumerate(self._records, start=1))


def as_records(reviews: Any) -> Records:
    """The rows of a pandas table, known by its methods so that pandas need not be installed."""
    if hasattr(reviews, "itertuples"):
        if any(reviews.index.names):  # A named index is one of the user's columns.
            reviews = reviews.reset_index(allow_duplicates=True)
        names = distinct(map(str, reviews.columns))
        cells = reviews.astype(object).where(reviews.notna(), None).itertuples(False, None)
        return [dict(zip(names, row, strict=True)) for row in cells]
    if isinstance(reviews, Mapping) or not isinstance(reviews, Iterable):
        kind = type(reviews).__name__
        raise InputError(f"The reviews must be a path, a list or a pandas table; got {kind}.")
    return [
        {str(name): cell for name, cell in item.items()}
        if isinstance(item, Mapping)
        else {"text": as_text(item, index)}
        for index, item in enumerate(reviews)
    ]


def as_text(cell: object, index: int) -> str:
    """The item of a list of texts at that index. pandas has several values for an empty cell."""
    if isinstance(cell, str):
        return cell
    if cell is None or str(cell) in ("nan", "<NA>", "NaT"):
        return ""
    raise InputError(f"The text at index {index} is {cell!r:.60}, and not a string.")
