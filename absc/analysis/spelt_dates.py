"""One cell's date, as people and programs spell it."""

import datetime
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from dateparser.date import DateDataParser

_NUMERIC = re.compile(
    r"(?<![\d:])(\d{1,4})\s?([-/. ])\s?(\d\d?)\s?\2\s?(\d{4}|\d\d?)\.?(?:[T ,_]+\d\d?[:.h]\d\d.*)?$"
)
_YEAR_AND_MONTH = re.compile(r"(?P<y>\d{4})[-/.]?(?P<m>\d\d?)|(?P<month>\d\d?)[-/.](?P<year>\d{4})")
_EAST_ASIAN = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월](?: ?(\d\d?) ?[日일])?")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_DAY = r"(?<![\d:])(?P<day>\d\d?)(?:st|nd|rd|th|er|º|\.)?"
_MONTH = r"(?<![^\W\d])(?P<month>[^\W\d_]{3,})\.?"
_YEAR = r"(?P<year>\d{4}|\d\d)(?![\d:])"
_WITH_MONTH_NAME = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<year>\d{{4}})[-/ .]+{_MONTH}[-/ ]+{_DAY}(?![\d:])",
        rf"{_DAY}[-/ ]*(?:of |de )?{_MONTH}[-/ ,]*(?:del? )?{_YEAR}",
        rf"{_MONTH}[-/ ]*{_DAY}[-/ ,]+(?:[\d:]{{8}} (?:\S+ )?)?{_YEAR}",
        # Two digits after a space could be a day, as in "March 15".
        rf"^\D*{_MONTH}(?:[-/]| ?['’]|,? (?:del? )?(?=\d{{4}})){_YEAR}\D*$",
        rf"^(?P<year>\d{{4}})[-/ ]+{_MONTH}$",
    )
]
_MONTHS = [
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
]
_LANGUAGES = "en de es fr nl pt it sv da nb fi pl cs hu ro el ru uk tr ar hi id zh ja ko".split()  # noqa: SIM905
_VAGUENESS = re.compile(
    r"^edited |\b(?:about|over|almost|more than|más de|plus d'|mehr als) ", re.I
)
_EXCEL_DAY_ZERO = date(1899, 12, 30)
_YEARS = range(1970, 2101)
_LONGEST_DATE = 120


class Day(NamedTuple):
    """A date, and the finest unit that it tells. "March 2024" tells no week."""

    date: date
    finest: str = "day"


def readings(cell: str, orders: Sequence[str]) -> dict[str, Day]:
    """The date that a cell holds under each order that fits it. A time of day is passed over."""
    found = {}
    if len(cell) > _LONGEST_DATE:
        return {}
    numeric = _NUMERIC.search(cell)
    for order in orders:
        with suppress(ValueError, OverflowError, OSError):
            day = _from_numbers(numeric, order) if numeric else _from_other(cell)
            if day.date.year in _YEARS:
                found[order] = day
        if not numeric or len(numeric[1]) > 2:  # Its order is plain.
            return dict.fromkeys(orders, found[order]) if found else {}
    return found


def relative_day(cell: str, as_of: date) -> Day | None:
    """The day that "3 months ago" meant on the day `as_of`, and the unit that it counts in."""
    if len(cell) > _LONGEST_DATE // 3 or not any(map(str.isalpha, cell)):
        return None
    parsed = _relative_parser(as_of).get_date_data(_VAGUENESS.sub("", cell))
    if not parsed.date_obj or parsed.date_obj.date() > as_of:
        return None
    return Day(parsed.date_obj.date(), parsed.period)


def _from_numbers(match: re.Match[str], order: str) -> Day:
    first, second, third = (int(match[group]) for group in (1, 3, 4))
    if len(match[1]) > 2 or (order == "year-first" and len(match[1]) == 2 >= len(match[4])):
        year, month, day = first, second, third
    elif order == "year-first" or len(match[4]) < 2:
        raise ValueError("The year is not where it should be.")
    else:
        year = third
        day, month = (first, second) if order == "day-first" else (second, first)
    is_short = len(match[1]) <= 2 and len(match[4]) <= 2
    return Day(date(_with_century(year) if is_short else year, month, day))


def _from_other(cell: str) -> Day:
    """A date with a month's name, perhaps in a sentence, a part of a date, or a count of days."""
    if parts := _YEAR_AND_MONTH.fullmatch(cell):
        year, month = int(parts["y"] or parts["year"]), int(parts["m"] or parts["month"])
        if year in _YEARS:
            return _day(year, month, None)
    if _NUMBER.fullmatch(cell):
        return _from_count(int(float(cell.replace(",", "."))))
    with suppress(ValueError):
        return Day(datetime.datetime.fromisoformat(cell).date())
    if parts := _EAST_ASIAN.search(cell):
        return _day(int(parts[1]), int(parts[2]), parts[3])
    for parts in (found for pattern in _WITH_MONTH_NAME for found in pattern.finditer(cell)):
        if named := _month(parts["month"].casefold()):
            year = int(parts["year"]) if parts["year"][2:] else _with_century(int(parts["year"]))
            return _day(year, named, parts.groupdict().get("day"))
    raise ValueError("It has no year or no month.")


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


def _day(year: int, month: int, day: str | None) -> Day:
    return Day(date(year, month, int(day))) if day else Day(date(year, month, 1), "month")


def _with_century(year: int) -> int:
    return year + (2000 if year < 70 else 1900)


@cache
def _month(word: str) -> int | None:
    """The month with that name, in the first of the languages that has one.

    dateparser knows the names. Its parser takes a millisecond for each date, and takes Turkish
    "3 Mart 2024" for an English date with a time zone.
    """
    from dateparser.languages.loader import default_loader

    for locale in default_loader.get_locales(_LANGUAGES, use_given_order=True):
        for number, month in enumerate(_MONTHS, start=1):
            if word in locale.info[month]:
                return number
    return None


@cache
def _relative_parser(as_of: date) -> "DateDataParser":
    from dateparser.date import DateDataParser

    evening = datetime.datetime.combine(as_of, datetime.time(23, 59))
    settings = {"PARSERS": ["relative-time"], "RELATIVE_BASE": evening}
    return DateDataParser(_LANGUAGES, use_given_order=True, settings=settings)
