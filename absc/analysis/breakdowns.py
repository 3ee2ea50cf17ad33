"""A column of the user's that describes each review, and the groups that it sorts them into."""

import re
import unicodedata
from array import array
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from absc.analysis import dates
from absc.data.columns import find_column, name_key, none_is_named
from absc.data.formats.predictions import OF_REVIEW
from absc.data.read_log import ReadLog
from absc.output.escaping import as_text
from trees.errors import InputError, excerpt

UNDATED, STRAY = -1, -2  # In place of a period: no date, or one that is far from all the others.
CUT = "period"
BLANK, REST = "(blank)", "(all others)"
_MOST_GROUPS = 1000
_WHOLE = re.compile(r"^(-?\d+)\.0$")


@dataclass(frozen=True)
class Breakdown:
    """Reviews sorted into groups or periods.

    Attributes:
        column: its name, as the user's file has it.
        groups: their names, the largest or the earliest first.
        of_review: (reviews,), each review's place in `groups`, or else `UNDATED` or `STRAY`.
        unit: the length of a period, `CUT` for before and after, or None for groups.
    """

    column: str
    groups: list[str]
    of_review: np.ndarray
    unit: str | None = None


class Column:
    """One cell for each review, stored as a number.

    Args:
        name: as the user typed it. Letter case and punctuation play no part.
        is_required: a file without it is an error.
    """

    def __init__(self, name: str, is_required: bool = True) -> None:
        self.name = self.title = name
        self._is_required = is_required
        self._places: dict[str, dates.Place] = {}  # Of each distinct cell.
        self._codes: dict[str, int] = {}
        self._of_review, self._latest = array("i"), ("", "")
        self.notes: list[str] = []  # What `groups` has to warn of.

    @property
    def codes(self) -> np.ndarray:
        """(reviews,), the place of each review's cell among the distinct ones."""
        return np.asarray(self._of_review)

    @contextmanager
    def reading(self, read_log: ReadLog, predicted: Collection[str]) -> Iterator[None]:
        """Take cells from one file. It is an error if that has rows, and none has the column.

        Args:
            predicted: its columns that describe an opinion, and so sort no reviews.
        """
        self._read_log, self._predicted = read_log, predicted
        self._header: str | None = None
        self._seen: dict[str, None] = {}
        yield
        if self._header is None and self._seen and self._is_required:
            cause = none_is_named(self.name, (n for n in self._seen if n not in predicted))
            if name_key(self.name) in map(name_key, predicted):
                cause = (
                    f"{excerpt(self.name)} describes an opinion, and a review may have several. "
                    "Name a column that describes the review."
                )
            raise InputError(f"{read_log.path}: {cause}")

    def cell(self, row: Mapping[str, object]) -> str:
        """The row's cell as text. In JSON, a row may lack a key that a later one has."""
        if self._header is None and not row.keys() <= self._seen.keys():
            self._seen |= dict.fromkeys(row)
            self._find_header(row)
        cell = row.get(self._header) if self._header is not None else None
        if not isinstance(cell, str):
            return self._text_of(cell)
        if cell != self._latest[0]:  # A review's rows repeat its cells.
            self._latest = cell, self._text_of(cell)
        return self._latest[1]

    def _text_of(self, cell: object) -> str:
        if cell is None or cell != cell:  # NaN is an empty cell.
            return ""
        text = " ".join(as_text(cell).split())
        return _WHOLE.sub(r"\1", text) if text.endswith(".0") else text

    def add(self, cell: str, line: int) -> None:
        """Store the next review's cell."""
        if cell not in self._codes:
            self._codes[cell], self._places[cell] = (
                len(self._codes),
                dates.Place(self._read_log, line),
            )
        self._of_review.append(self._codes[cell])

    def groups(self) -> Breakdown:
        """Cells with one `_group_key` are one group. Numbers keep their order."""
        codes = self.codes
        counts = np.bincount(codes, minlength=len(self._codes))
        sizes: Counter[str] = Counter()
        spelt: dict[str, str] = {}
        for cell in sorted(self._codes, key=lambda cell: (-counts[self._codes[cell]], cell)):
            sizes[_group_key(cell)] += int(counts[self._codes[cell]])
            spelt.setdefault(_group_key(cell), cell or BLANK)
        keys = sorted(sizes, key=lambda key: (-sizes[key], key))[:_MOST_GROUPS]
        if all(key.replace(".", "", 1).isdecimal() for key in keys if key):
            keys.sort(key=lambda key: float(key or "inf"))
        places = {key: place for place, key in enumerate(keys)}
        of_code = np.array([places.get(_group_key(cell), len(keys)) for cell in self._codes], int)
        names = [spelt[key] for key in keys]
        if len(keys) < len(sizes):
            names.append(REST)
        return Breakdown(self.title, names, of_code[codes])

    def _find_header(self, names: Iterable[str]) -> None:
        """`absc predict` renames a user's column if it has one of that name itself."""
        names, key = [name for name in names if name not in self._predicted], name_key(self.name)
        renamed = [name for name in names if name.lower() == f"input_{self.name.lower()}"]
        header = find_column(self.name, names)
        if renamed and (header is None or key in map(name_key, OF_REVIEW)):
            self._header, self.title = renamed[0], renamed[0].removeprefix("input_")
        elif header is not None:
            self._header, self.title = header, header.strip()


def _group_key(cell: str) -> str:
    """The cell without what typing varies: letter case, Unicode's forms and a final full stop."""
    return unicodedata.normalize("NFKC", cell).casefold().removesuffix(".") or cell
