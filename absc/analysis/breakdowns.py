"""The columns of `--by` and `--over`, which sort reviews into groups and periods."""

import logging
import re
import unicodedata
from array import array
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import date

import numpy as np

from absc.analysis import dates
from absc.data.columns import find_column, name_key, none_is_named
from absc.data.formats.predictions import OF_REVIEW
from absc.data.labels import NO_VALUE
from absc.data.read_log import ReadLog
from absc.output.escaping import as_text
from trees.errors import InputError, excerpt

log = logging.getLogger(__name__)
UNDATED, STRAY = -1, -2  # In place of a period: no date, or one that is far from all the others.
BLANK, REST = "(blank)", "(all others)"
_MOST_GROUPS = 1000
_WHOLE = re.compile(r"^(-?\d+)\.0$")
_WITH_TIME = re.compile(r"(\d+[-/.]\d+[-/.]\d+)[ T,]+\d\d?:")


@dataclass(frozen=True)
class Breakdown:
    """Reviews sorted into groups or periods.

    Attributes:
        column: its name, as the user's file has it.
        groups: their names, the largest or the earliest first.
        of_review: (reviews,), each review's place in `groups`, or else `UNDATED` or `STRAY`.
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
    """

    def __init__(self, name: str) -> None:
        self.name = self.title = name
        self._places: dict[str, dates.Place] = {}  # Of each distinct cell.
        self._codes: dict[str, int] = {}
        self._of_review = array("i")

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
        if self._header is None and self._seen:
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


class DateColumn(Column):
    """A column of dates, in which `n/a` and the like are empty cells."""

    def cell(self, row: Mapping[str, object]) -> str:
        cell = super().cell(row)
        if timed := _WITH_TIME.match(cell):  # Each would otherwise be a cell of its own to read.
            return timed[1]
        return "" if NO_VALUE.fullmatch(cell) else cell

    def read_dates(self, unit: str | None, settings: dates.DateSettings) -> dates.Dates:
        """The date of each distinct cell. The arguments are those of `dates.read_dates`."""
        return dates.read_dates(self._places, self.title, unit, settings)

    def periods(self, unit: str | None, read: dates.Dates) -> Breakdown:
        """Every period from the first review to the last, apart from stray dates."""
        codes = np.asarray(self._of_review)
        numbers = np.array([day.date.toordinal() if day else 0 for day in read.days])[codes]
        start, end = map(date.fromordinal, dates.usual_range(numbers[numbers > 0]))
        usual = [day for day in read.days if day and start <= day.date <= end]
        unit = unit or max(
            dates.fitting_unit(usual, len(codes)),
            read.rough or dates.UNITS[0],
            key=dates.UNITS.index,
        )
        if read.rough and dates.UNITS.index(unit) < dates.UNITS.index(read.rough):
            log.warning("Some dates count back in %ss, so their %s is rough.", read.rough, unit)
        first, last = dates.period(start, unit), dates.period(end, unit)
        periods = (dates.period(day.date, unit) if day else None for day in read.days)
        of_code = [
            UNDATED if p is None else p - first if first <= p <= last else STRAY for p in periods
        ]
        of_review = np.array(of_code)[codes]
        if strays := int((of_review == STRAY).sum()):
            cell = excerpt(list(self._codes)[of_code.index(STRAY)])
            log.warning("Dates far from the rest, such as %s, are in no period: %d.", cell, strays)
        names = [dates.period_name(number, unit) for number in range(first, last + 1)]
        return Breakdown(self.title, names, of_review, unit)


class Breakdowns:
    """The columns that reviews are sorted by.

    Args:
        by: the columns of groups.
        over: the column of dates, perhaps with a unit, as in `date:month`.
        settings: how those dates are read.
    """

    def __init__(self, by: Sequence[str], over: str | None, settings: dates.DateSettings) -> None:
        self._by, self._settings = [Column(name) for name in dict.fromkeys(by)], settings
        self._over: DateColumn | None = None
        self._unit: str | None = None
        if over is not None:
            name, _, unit = over.rpartition(":") if ":" in over else (over, "", "")
            self._over, self._unit = DateColumn(name), unit.strip().lower() or None
            if self._unit not in (None, *dates.UNITS):
                raise InputError(
                    f"--over takes a column and one of {', '.join(dates.UNITS)}, as in "
                    f"date:month; got {excerpt(over)}."
                )
        self._columns = [*self._by, *filter(None, [self._over])]

    @contextmanager
    def reading(self, read_log: ReadLog, predicted: Collection[str] = ()) -> Iterator[None]:
        """`Column.reading` for each column."""
        with ExitStack() as columns:
            for column in self._columns:
                columns.enter_context(column.reading(read_log, predicted))
            yield

    def cells(self, row: Mapping[str, object]) -> tuple[str, ...]:
        return tuple([column.cell(row) for column in self._columns])

    def add(self, cells: Sequence[str], line: int) -> None:
        """Store the next review's `cells`."""
        for column, cell in zip(self._columns, cells, strict=True):
            column.add(cell, line)

    def check_dates(self) -> str | None:
        """Refuse a bad date, and give the order in which the dates are written, if they show it."""
        return self._over.read_dates(self._unit, self._settings).order if self._over else None

    def settle(self) -> list[Breakdown]:
        """Sort the reviews. A bad date is an error."""
        breakdowns = [column.groups() for column in self._by]
        if self._over:
            read = self._over.read_dates(self._unit, self._settings)
            breakdowns.append(self._over.periods(self._unit, read))
        return breakdowns
