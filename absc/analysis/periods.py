"""The column of `--over`, which sorts reviews into periods, or into before and after."""

import re
from datetime import date

import numpy as np

from absc.analysis import dates
from absc.analysis.breakdowns import CUT, STRAY, UNDATED, Breakdown, Column
from absc.analysis.spelt_dates import readings
from absc.data.labels import NO_VALUE
from trees.errors import InputError, excerpt

_WITH_TIME = re.compile(r"(\d+[-/.]\d+[-/.]\d+)[ T,]+\d\d?:")
_VERSION = re.compile(r"(?:v|version )?(\d{1,9}(?:\.\d{1,9})*)(?:[-+ (a-z].*)?", re.IGNORECASE)
_MOST_DAYS = 4000


def time_column(over: str, settings: dates.DateSettings) -> "DateColumn | VersionColumn":
    """The column for a value of `--over`, such as `date:month`, `date:2025-03-01` or `app:2.10`."""
    name, _, how = (
        part.strip() for part in (over.rpartition(":") if ":" in over else (over, "", ""))
    )
    if not how or how.lower() in dates.UNITS:
        return DateColumn(name, settings, how.lower() or None)
    days = {
        day.date
        for day in readings(how, [settings.order] if settings.order else dates.ORDERS).values()
    }
    if len(days) == 1 and re.search(r"(?<!\d)(?:19|20)\d\d(?!\d)", how):
        return DateColumn(name, settings, cut=days.pop())
    if _VERSION.fullmatch(how) and not (days and re.search(r"\d{4}|-", how)):
        return VersionColumn(name, how)
    raise InputError(
        f"--over takes a column and one of {', '.join(dates.UNITS)}, a date or a version, as in "
        f"date:month, date:2025-03-01 or version:2.10; got {excerpt(over)}."
    )


class DateColumn(Column):
    """A column of dates, in which `n/a` and the like are empty cells.

    Args:
        unit: the length of a period, if the user has said.
        cut: in place of periods, the first day of the second of two.
    """

    def __init__(
        self,
        name: str,
        settings: dates.DateSettings,
        unit: str | None = None,
        cut: date | None = None,
    ) -> None:
        super().__init__(name)
        self._settings, self._unit, self._cut = settings, unit, cut

    def _text_of(self, cell: object) -> str:
        text = super()._text_of(cell)
        if timed := _WITH_TIME.match(text):  # Each would otherwise be a cell of its own to read.
            return timed[1]
        return "" if NO_VALUE.fullmatch(text) else text

    def groups(self) -> Breakdown:
        """Every period from the first review to the last, apart from stray dates."""
        if self._cut:
            unit = "day" if self._cut.day > 1 else "month" if self._cut.month > 1 else "year"
            days = dates.read_dates(self._places, self.title, unit, self._settings).days
            return _cut(self, str(self._cut), [day and day.date >= self._cut for day in days])
        read = dates.read_dates(self._places, self.title, self._unit, self._settings)
        codes, rough = self.codes, read.rough or dates.UNITS[0]
        numbers = np.array([day.date.toordinal() if day else 0 for day in read.days])[codes]
        start, end = map(date.fromordinal, dates.usual_range(numbers[numbers > 0]))
        usual = [day for day in read.days if day and start <= day.date <= end]
        unit = self._unit or max(
            dates.fitting_unit(usual, len(codes)), rough, key=dates.UNITS.index
        )
        if dates.UNITS.index(unit) < dates.UNITS.index(rough):
            self.notes.append(f"Some dates count back in {rough}s, so their {unit} is rough.")
        first, last = dates.period(start, unit), dates.period(end, unit)
        if last - first >= _MOST_DAYS:
            raise InputError(f"The dates span over {_MOST_DAYS:,} days. Group them by week.")
        periods = (dates.period(day.date, unit) if day else None for day in read.days)
        of_code = [
            UNDATED if p is None else p - first if first <= p <= last else STRAY for p in periods
        ]
        of_review = np.array(of_code)[codes]
        if strays := int((of_review == STRAY).sum()):
            cell = excerpt(list(self._codes)[of_code.index(STRAY)])
            self.notes.append(
                f"Dates far from the rest, such as {cell}, are in no period: {strays}."
            )
        names = [dates.period_name(number, unit) for number in range(first, last + 1)]
        return Breakdown(self.title, names, of_review, unit)


class VersionColumn(Column):
    """A column of versions, in which 2.10 comes after 2.9. `cut` is the first of the later ones."""

    def __init__(self, name: str, cut: str) -> None:
        super().__init__(name)
        self._cut = cut

    def groups(self) -> Breakdown:
        """Before that version, and from it."""
        first, is_later = _version(self._cut) or (), []
        for cell, place in self._places.items():
            is_later.append(None if (version := _version(cell)) is None else version >= first)
            if version is None and not NO_VALUE.fullmatch(cell) and not place.read_log.skip_invalid:
                raise place.error(
                    f"{excerpt(cell)} in the column {excerpt(self.title)} is no version."
                )
        return _cut(self, self._cut, is_later)


def _version(cell: str) -> tuple[int, ...] | None:
    """Its numbers, without the zeros at the end, as 2.0 is 2."""
    match = None if re.match(r"\d+-\d+-", cell) else _VERSION.fullmatch(cell)
    return match and tuple(map(int, re.sub(r"(\.0+)+$", "", match[1]).split(".")))


def _cut(column: Column, cut: str, is_later: list[bool | None]) -> Breakdown:
    """Two periods, given the side of each distinct cell."""
    for side, where in ((False, "before"), (True, "at or after")):
        if side not in is_later:
            raise InputError(f"No review's {column.title} is {where} {cut}, so nothing compares.")
    of_code = np.array([UNDATED if later is None else later for later in is_later], int)
    return Breakdown(column.title, [f"before {cut}", f"from {cut}"], of_code[column.codes], CUT)
