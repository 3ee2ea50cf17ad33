"""A column of dates as people save them, and the weeks, months, quarters or years they fall in."""

import datetime
import re
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from dateutil import parser

from absc.data.read_log import ReadLog
from trees.errors import excerpt

UNITS = ("week", "month", "quarter", "year")
ORDERS = ("day-first", "month-first", "year-first")
_NUMERIC = re.compile(
    r"(\d{1,4})\s?([-/. ])\s?(\d\d?)\s?\2\s?(\d{4}|\d\d?)\.?(?:[T ,_]+\d\d?[:.h]\d\d.*)?"
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ", re.IGNORECASE)
_YEAR_AND_MONTH = re.compile(r"(?P<y>\d{4})[-/.]?(?P<m>\d\d?)|(?P<month>\d\d?)[-/.](?P<year>\d{4})")
_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_EXCEL_DAY_ZERO = date(1899, 12, 30)
_YEARS = range(1970, 2101)
_LONGEST_DATE = 80
_LEAST_CONVERTED = 6  # So many days are all under 13 by chance once in 260 times.


class Day(NamedTuple):
    """A date, and the finest of `UNITS` that it tells. "March 2024" tells no week."""

    date: date
    finest: str = "week"


class Dates(NamedTuple):
    """A column's dates.

    Attributes:
        days: one for each cell, or None if it is empty, or unreadable and skipped.
        order: which of `ORDERS` a date such as 01/02/2024 was read in, if anything settled that.
    """

    days: list[Day | None]
    order: str | None


def read_dates(
    cells: Mapping[str, int], column: str, unit: str | None, order: str | None, read_log: ReadLog
) -> Dates:
    """Read a whole column, with one order of day and month for all of it.

    Args:
        cells: each distinct cell, and the first line that holds it.
        unit: what the dates are grouped by, if the user has said.
        order: one of `ORDERS`, if the user has said.
    """
    orders = [order] if order else list(ORDERS[:2])
    readings = {cell: _readings(cell, orders) for cell in cells if cell}
    settled_by: dict[str, str] = {}
    for cell, days in readings.items():
        if not days and not read_log.skip_invalid:
            as_said = f" in the order {order}" if order else ""
            raise read_log.error(
                cells[cell],
                f"{excerpt(cell)} in the column {excerpt(column)} cannot be read as a date"
                f"{as_said}. Write it like 2024-03-31, or pass --skip-invalid to leave it undated.",
            )
        if len(days) == 1:
            settled_by.setdefault(next(iter(days)), cell)
    if not any(readings.values()):
        raise read_log.error(min(cells.values()), f"the column {excerpt(column)} holds no date.")
    if len(settled_by) > 1:
        (first, one), (second, other) = settled_by.items()
        raise read_log.error(
            cells[other],
            f"{excerpt(other)} is {second}, but {excerpt(one)} on line {cells[one]} is {first}. "
            "Write the column's dates in one way.",
        )
    if not order:
        _refuse_half_converted(readings, cells, read_log)
    order = next(iter(settled_by), order)
    for cell, days in readings.items():
        if not order and len({period(day.date, unit or "week") for day in days.values()}) > 1:
            spelt = " or ".join(f"{day.date.day} {day.date:%B %Y}" for day in days.values())
            raise read_log.error(
                cells[cell],
                f"{excerpt(cell)} may be {spelt}, and no date in the column settles it. "
                "Pass --dates day-first or --dates month-first.",
            )
        for day in days.values():
            if unit and UNITS.index(unit) < UNITS.index(day.finest):
                advice = f"Group the dates by {day.finest}."
                raise read_log.error(cells[cell], f"{excerpt(cell)} tells no {unit}. {advice}")
    return Dates([readings.get(cell, {}).get(order or ORDERS[0]) for cell in cells], order)


def period(day: date, unit: str) -> int:
    """The number of the day's period. The next period has the next number."""
    if unit == "week":
        return (day.toordinal() - 1) // 7  # Day 1 was a Monday.
    return (12 * day.year + day.month - 1) // {"month": 1, "quarter": 3, "year": 12}[unit]


def period_name(number: int, unit: str) -> str:
    """As in `2024-W09`, which is an ISO week, `2024-03`, `2024-Q1` and `2024`."""
    if unit == "week":
        return f"{date.fromordinal(7 * number + 1):%G-W%V}"
    if unit == "month":
        return f"{number // 12}-{number % 12 + 1:02}"
    return f"{number // 4}-Q{number % 4 + 1}" if unit == "quarter" else str(number)


def fitting_unit(days: Sequence[Day], reviews: int) -> str:
    """The finest unit that gives at most 36 periods, with 20 reviews in each on average."""
    first, last = min(days).date, max(days).date
    for unit in UNITS[max(UNITS.index(day.finest) for day in days) :]:
        if period(last, unit) - period(first, unit) + 1 <= min(36, reviews / 20):
            return unit
    return UNITS[-1]


def _refuse_half_converted(
    readings: Mapping[str, Mapping[str, Day]], lines: Mapping[str, int], read_log: ReadLog
) -> None:
    """Stop if a spreadsheet seems to have swapped day and month.

    One that expects the other order takes 02/03/2024 for a date, and leaves 13/03/2024 as text.
    So no day above 12 is among its dates, and only such days are among its texts.
    """
    texts = [cell for cell, days in readings.items() if len(days) == 1]
    converted = [cell for cell, days in readings.items() if len(days) > 1]
    days = {day.date for cell in converted for day in readings[cell].values()}
    if (
        texts
        and len(days) >= _LEAST_CONVERTED
        and all(_ISO.match(cell) for cell in converted)
        and all(day.day <= 12 for day in days)
    ):
        raise read_log.error(
            lines[converted[0]],
            f"{excerpt(converted[0])} may have its day and month swapped. A spreadsheet seems to "
            f"have converted only the days up to 12, and left dates such as {excerpt(texts[0])} "
            "as text. Import the column again as text, or pass --dates to take it as it stands.",
        )


def _readings(cell: str, orders: Sequence[str]) -> dict[str, Day]:
    """The date that a cell holds under each order that fits it. A time of day is passed over."""
    readings = {}
    numeric = _NUMERIC.fullmatch(_WEEKDAY.sub("", cell[:_LONGEST_DATE]))
    for order in orders:
        with suppress(ValueError, OverflowError, OSError):
            day = _from_numbers(numeric, order) if numeric else _from_other(cell)
            if day.date.year in _YEARS:
                readings[order] = day
        if not numeric:  # Its order is plain.
            return dict.fromkeys(orders, readings[order]) if readings else {}
    return readings


def _from_numbers(match: re.Match[str], order: str) -> Day:
    first, second, third = (int(match[group]) for group in (1, 3, 4))
    if len(match[1]) > 2 or (order == "year-first" and len(match[4]) <= 2):
        year, month, day = first, second, third
    elif order == "year-first" or len(match[4]) < 2:
        raise ValueError("The year is not where it should be.")
    else:
        year = third
        day, month = (first, second) if order == "day-first" else (second, first)
    if len(match[1]) <= 2 and len(match[4]) <= 2:
        year += 2000 if year < 70 else 1900
    return Day(date(year, month, day))


def _from_other(cell: str) -> Day:
    """A date with a month's name, a part of a date, or a count of days or seconds."""
    if parts := _YEAR_AND_MONTH.fullmatch(cell):
        year, month = int(parts["y"] or parts["year"]), int(parts["m"] or parts["month"])
        if year in _YEARS:
            return Day(date(year, month, 1), "month")
    if _NUMBER.fullmatch(cell):
        return _from_count(int(float(cell.replace(",", "."))))
    with suppress(ValueError):
        return Day(datetime.datetime.fromisoformat(cell).date())
    if len(cell) > _LONGEST_DATE or not re.search("[a-z]{3}", cell, re.IGNORECASE):
        raise ValueError("It names no month.")
    # dateutil fills in what is missing. Two different defaults show what it filled in.
    with warnings.catch_warnings(action="ignore"):
        one, other = (
            parser.parse(cell, default=datetime.datetime(2000 + n, n, n), ignoretz=True).date()
            for n in (1, 2)
        )
    if (one.year, one.month) != (other.year, other.month):
        raise ValueError("It has no year or no month.")
    return Day(one, "week" if one == other else "month")


def _from_count(number: int) -> Day:
    """A year, Excel's count of days, 20240331, or Unix time in seconds or milliseconds."""
    digits = len(str(number))
    if digits == 4:
        return Day(date(number, 1, 1), "year")
    if digits == 5:
        return Day(_EXCEL_DAY_ZERO + datetime.timedelta(number))
    if digits in (8, 14):
        return Day(date.fromisoformat(str(number)[:8]))
    if digits not in (10, 13):
        raise ValueError("No date has so many digits.")
    return Day(datetime.datetime.fromtimestamp(int(str(number)[:10]), datetime.UTC).date())
