"""The columns of `--by` and `--over`, which sort reviews into groups and periods."""

import unicodedata
from array import array
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from absc.analysis import dates
from absc.data.cells import is_blank
from absc.data.columns import name_key
from absc.data.labels import NO_VALUE
from absc.data.read_log import ReadLog
from absc.output.escaping import as_text
from trees.errors import InputError, excerpt

BLANK, REST = "(blank)", "(all others)"
_MOST_GROUPS = 1000
_OF_REVIEW = ("line", "text", "context", "skipped")  # absc's columns beside the predicted ones.


@dataclass(frozen=True)
class Breakdown:
    """Reviews sorted into groups or periods.

    Attributes:
        column: its name, as the user's file has it.
        groups: their names, the largest or the earliest first.
        of_review: (reviews,), each review's place in `groups`, or -1 if it has no date.
        unit: the length of a period, or None for groups.
    """

    column: str
    groups: list[str]
    of_review: np.ndarray
    unit: str | None = None


class Column:
    """One cell for each review, stored as a number.

    Args:
        name: as the user typed it. Letter case and punctuation play no part.
        predicted: the table's columns that describe an opinion, and so sort no reviews.
    """

    def __init__(self, name: str, predicted: Collection[str]) -> None:
        self.name, self._predicted = name, predicted
        self._first_lines: dict[str, int] = {}  # Of each distinct cell.
        self._codes: dict[str, int] = {}
        self._of_review = array("i")
        self._header: str | None = None
        self._seen: dict[str, None] = {}

    def cell(self, row: Mapping[str, object]) -> str:
        """The row's cell as text. In JSON, a row may lack a key that a later one has."""
        if self._header is None and not row.keys() <= self._seen.keys():
            self._seen |= dict.fromkeys(row)
            self._header = self._find_header(row)
        cell = row.get(self._header) if self._header is not None else None
        if is_blank(cell) or cell != cell:  # NaN is an empty cell.
            return ""
        if isinstance(cell, float) and cell.is_integer():
            cell = int(cell)
        return " ".join(as_text(cell).split())

    def add(self, row: Mapping[str, object], line: int) -> None:
        """Store the next review's cell."""
        cell = self.cell(row)
        self._first_lines.setdefault(cell, line)
        self._of_review.append(self._codes.setdefault(cell, len(self._codes)))

    def require_found(self, read_log: ReadLog) -> None:
        if self._header is not None:
            return
        names = excerpt(", ".join(name for name in self._seen if name not in self._predicted), 300)
        cause = f"no column is named {excerpt(self.name)}. The columns are {names}."
        if name_key(self.name) in map(name_key, self._predicted):
            cause = (
                f"{excerpt(self.name)} describes an opinion, and a review may have several. "
                f"--by and --over take a column that describes the review. The columns are {names}."
            )
        raise InputError(f"{read_log.path}: {cause}")

    def groups(self) -> Breakdown:
        """Cells with one `_group_key` are one group. Numbers keep their order."""
        codes = np.asarray(self._of_review)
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
        return Breakdown(self._title(), names, of_code[codes])

    def _title(self) -> str:
        header = str(self._header).strip()
        return header if name_key(header) == name_key(self.name) else header.removeprefix("input_")

    def _find_header(self, names: Iterable[str]) -> str | None:
        """`absc predict` renames a user's column if it has one of that name itself."""
        names, key = [name for name in names if name not in self._predicted], name_key(self.name)
        renamed = [name for name in names if name.lower() == f"input_{key}"]
        alike = [name for name in names if name_key(name) == key]
        if renamed and (not alike or key in _OF_REVIEW):
            return renamed[0]
        return self.name if self.name in alike else next(iter(alike), None)


def _group_key(cell: str) -> str:
    """The cell without what typing varies: letter case, Unicode's forms and a final full stop."""
    return unicodedata.normalize("NFKC", cell).casefold().removesuffix(".") or cell


class DateColumn(Column):
    """A column of dates, in which `n/a` and the like are empty cells."""

    def cell(self, row: Mapping[str, object]) -> str:
        cell = super().cell(row)
        return "" if NO_VALUE.fullmatch(cell) else cell

    def read_dates(self, unit: str | None, order: str | None, read_log: ReadLog) -> dates.Dates:
        """The date of each distinct cell. The arguments are those of `dates.read_dates`."""
        return dates.read_dates(self._first_lines, self._title(), unit, order, read_log)

    def periods(self, unit: str | None, days: Sequence[dates.Day | None]) -> Breakdown:
        """Every period from the first review to the last, given the days from `read_dates`."""
        known = [day for day in days if day]
        unit = unit or dates.fitting_unit(known, len(self._of_review))
        first, last = (dates.period(day.date, unit) for day in (min(known), max(known)))
        of_code = np.array([dates.period(day.date, unit) - first if day else -1 for day in days])
        names = [dates.period_name(number, unit) for number in range(first, last + 1)]
        return Breakdown(self._title(), names, of_code[np.asarray(self._of_review)], unit)


class Breakdowns:
    """The columns that reviews are sorted by.

    Args:
        by: the columns of groups.
        over: the column of dates, perhaps with a unit, as in `date:month`.
        order: one of `dates.ORDERS`, if the user has said how dates are written.
        predicted: as for `Column`.
    """

    def __init__(
        self,
        by: Sequence[str],
        over: str | None,
        order: str | None,
        predicted: Collection[str] = (),
    ) -> None:
        self._by, self.order = [Column(name, predicted) for name in dict.fromkeys(by)], order
        self._over: DateColumn | None = None
        self._unit: str | None = None
        if over is not None:
            name, _, unit = over.rpartition(":") if ":" in over else (over, "", "")
            self._over, self._unit = DateColumn(name, predicted), unit.strip().lower() or None
            if self._unit not in (None, *dates.UNITS):
                raise InputError(
                    f"--over takes a column and one of {', '.join(dates.UNITS)}, as in "
                    f"date:month; got {excerpt(over)}."
                )
        self._columns = [*self._by, *filter(None, [self._over])]

    def cells(self, row: Mapping[str, object]) -> tuple[str, ...]:
        return tuple(column.cell(row) for column in self._columns)

    def add(self, row: Mapping[str, object], line: int) -> None:
        """Store the next review's cells."""
        for column in self._columns:
            column.add(row, line)

    def settle(self, read_log: ReadLog) -> list[Breakdown]:
        """Sort the reviews, and settle `order`. A missing column or a bad date is an error."""
        for column in self._columns:
            column.require_found(read_log)
        breakdowns = [column.groups() for column in self._by]
        if self._over:
            days, self.order = self._over.read_dates(self._unit, self.order, read_log)
            breakdowns.append(self._over.periods(self._unit, days))
        return breakdowns
