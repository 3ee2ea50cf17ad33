"""A column of dates as people save them, and the periods that they fall in."""

import re
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from itertools import islice
from typing import NamedTuple, Self

import numpy as np

from absc.analysis.spelt_dates import Day, readings, relative_day
from absc.data.read_log import ReadLog
from trees.errors import InputError, excerpt, require_choice

UNITS = ("day", "week", "month", "quarter", "year")
ORDERS = ("day-first", "month-first", "year-first")
_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_LEAST_CONVERTED = 6  # So many days are all under 13 by chance once in 260 times.
_MOST_RELATIVE = 1000  # Sites have a few hundred such phrases, and each takes milliseconds.
_STRAY_SHARE, _LEAST_GAP_DAYS = 0.02, 180
Readings = dict[str, dict[str, Day]]  # Each cell's date under each order that fits it.


class Place(NamedTuple):
    """Where a cell first stands."""

    read_log: ReadLog
    line: int

    def error(self, cause: str) -> InputError:
        return self.read_log.error(self.line, cause)


class DateSettings(NamedTuple):
    """What the user has said about the dates.

    Attributes:
        order: one of `ORDERS`.
        as_of: the day of the export, from which "3 months ago" counts.
    """

    order: str | None = None
    as_of: date | None = None

    @classmethod
    def of(cls, order: str | None, as_of: str | date | None) -> Self:
        """The settings from the values of `--dates` and `--as-of`."""
        if order is not None:
            require_choice("The order of dates", order, ORDERS)
        days = set(readings(str(as_of).strip(), ORDERS).values())
        if as_of is not None and (len(days) != 1 or min(days).finest != UNITS[0]):
            raise InputError(f"--as-of takes a day such as 2025-06-30; got {excerpt(str(as_of))}.")
        return cls(order, min(days).date if days else None)


class Dates(NamedTuple):
    """A column's dates.

    Attributes:
        days: one for each cell, or None if it is empty, or unreadable and skipped.
        rough: the coarsest unit that a date such as "a year ago" counts in, if there is one.
    """

    days: list[Day | None]
    rough: str | None


def read_dates(
    cells: Mapping[str, Place], column: str, unit: str | None, settings: DateSettings
) -> Dates:
    """Read a whole column, with one order of day, month and year for all of it.

    Args:
        cells: each distinct cell.
        unit: what the dates are grouped by, if the user has said.
    """
    orders = [settings.order] if settings.order else list(ORDERS)
    found = {cell: readings(cell, orders) for cell in cells if cell}
    relative = _relative_days([cell for cell in found if not found[cell]], cells, settings.as_of)
    found |= {cell: dict.fromkeys(orders, Day(day.date)) for cell, day in relative.items()}
    _require_readable(found, cells, column, settings.order)
    fitting = _fitting_orders(found, cells, orders, settings.as_of or date.today())
    if not settings.order:
        _refuse_half_converted(found, cells)
    for cell, days in found.items():
        if len({period(days[order].date, unit or UNITS[0]) for order in fitting if days}) > 1:
            spelt = (f"{days[order].date.day} {days[order].date:%B %Y}" for order in fitting)
            raise cells[cell].error(
                f"{excerpt(cell)} may be {' or '.join(dict.fromkeys(spelt))}, and no date in the "
                f"column settles it. Pass {' or '.join(f'--dates {order}' for order in fitting)}."
            )
        if unit and days and UNITS.index(unit) < UNITS.index(finest := days[fitting[0]].finest):
            raise cells[cell].error(
                f"{excerpt(cell)} tells no {unit}. Group the dates by {finest}."
            )
    return Dates(
        [found.get(cell, {}).get(fitting[0]) for cell in cells],
        max((day.finest for day in relative.values()), key=UNITS.index, default=None),
    )


def usual_range(days: np.ndarray) -> tuple[int, int]:
    """The first and last of the reviews' day numbers, without a few that lie far from the rest.

    Far is a gap that is longer than half a year, and than the time in which the others lie.
    """
    ordered = np.sort(days)
    trimmed = max(int(_STRAY_SHARE * len(days)), int(len(days) >= 10))
    first, last = trimmed, len(days) - 1 - trimmed
    gaps = np.flatnonzero(np.diff(ordered) > max(ordered[last] - ordered[first], _LEAST_GAP_DAYS))
    first, last = (
        gaps[gaps < first].max(initial=-1) + 1,
        gaps[gaps >= last].min(initial=len(days) - 1),
    )
    return int(ordered[first]), int(ordered[last])


def period(day: date, unit: str) -> int:
    """The number of the day's period. The next period has the next number."""
    if unit == "day":
        return day.toordinal()
    if unit == "week":
        return (day.toordinal() - 1) // 7  # Day 1 was a Monday.
    return (12 * day.year + day.month - 1) // {"month": 1, "quarter": 3, "year": 12}[unit]


def period_name(number: int, unit: str) -> str:
    """As in `2024-W09`, which is an ISO week, `2024-03`, `2024-Q1` and `2024`."""
    if unit == "day":
        return str(date.fromordinal(number))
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


def _relative_days(
    unread: list[str], cells: Mapping[str, Place], as_of: date | None
) -> dict[str, Day]:
    """Those of the cells that count back from the day of the export, which is never assumed."""
    days = {}
    for number, cell in enumerate(islice(unread, _MOST_RELATIVE)):
        if day := relative_day(cell, as_of or date.today()):
            if as_of is None:
                raise cells[cell].error(
                    f"{excerpt(cell)} counts from the day of the export. Give that day with "
                    "--as-of, as in --as-of 2025-06-30."
                )
            days[cell] = day
        elif number >= 20 and not days:
            break
    return days


def _require_readable(
    found: Readings, cells: Mapping[str, Place], column: str, order: str | None
) -> None:
    has_date = any(found.values())
    for cell in (cell for cell, days in found.items() if not days):
        if not (has_date and cells[cell].read_log.skip_invalid):
            as_said = f" in the order {order}" if order else ""
            skipping = ", or pass --skip-invalid to leave it undated" if has_date else ""
            raise cells[cell].error(
                f"{excerpt(cell)} in the column {excerpt(column)} cannot be read as a date"
                f"{as_said}. Write it like 2024-03-31{skipping}."
            )
    if not has_date:
        raise next(iter(cells.values())).error(f"the column {excerpt(column)} holds no date.")


def _fitting_orders(
    found: Readings, cells: Mapping[str, Place], orders: list[str], today: date
) -> list[str]:
    """The orders in which every cell is a date, and of those the ones with fewest in the future."""
    fitting, narrowed_by = orders, ""
    for cell, days in found.items():
        if days and len(left := [order for order in fitting if order in days]) < len(fitting):
            if not left:
                raise cells[cell].error(
                    f"{excerpt(cell)} is {next(iter(days))}, but {excerpt(narrowed_by)} on line "
                    f"{cells[narrowed_by].line} is {fitting[0]}. Write the dates in one way."
                )
            fitting, narrowed_by = left, cell
    latest = today + timedelta(1)  # It is already tomorrow somewhere.
    future = [sum(days[o].date > latest for days in found.values() if days) for o in fitting]
    return [order for order, count in zip(fitting, future, strict=True) if count == min(future)]


def _refuse_half_converted(found: Readings, cells: Mapping[str, Place]) -> None:
    """Stop if a spreadsheet seems to have swapped day and month.

    One that expects the other order takes 02/03/2024 for a date, and leaves 13/03/2024 as text.
    So no day above 12 is among its dates, and only such days are among its texts.
    """
    texts = [cell for cell, days in found.items() if len(days.keys() - {"year-first"}) == 1]
    converted = [cell for cell, days in found.items() if len(days.keys() - {"year-first"}) > 1]
    days = {day.date for cell in converted for day in found[cell].values()} if texts else set()
    if (
        len(days) >= _LEAST_CONVERTED
        and all(_ISO.match(cell) for cell in converted)
        and all(day.day <= 12 for day in days)
    ):
        raise cells[converted[0]].error(
            f"{excerpt(converted[0])} may have its day and month swapped. A spreadsheet seems to "
            f"have converted only the days up to 12, and left dates such as {excerpt(texts[0])} "
            "as text. Import the column again as text, or pass --dates to take it as it stands.",
        )
