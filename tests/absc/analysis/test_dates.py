"""Dates as people save them."""

from datetime import date, timedelta
from pathlib import Path

import pytest

from absc.analysis.dates import UNITS, Day, fitting_unit, period, period_name, read_dates
from absc.data.read_log import ReadLog
from trees.errors import InputError


def read(*cells, unit="month", order=None, skip_invalid=False):
    lines = {cell: line for line, cell in enumerate(cells, 2)}
    dates = read_dates(lines, "date", unit, order, ReadLog(Path("a.csv"), skip_invalid))
    return [day and day.date for day in dates.days]


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-03-25", "2024/3/25", "2024-03-25 23:59:59", "2024-03-25T23:30:00-08:00"),
        *("25/03/2024", "3/25/2024", "25.03.24", "25. 3. 2024", "3/25/24 4:05 PM", "25-03-2024"),
        *("25 March 2024", "Mar 25, 2024", "25-Mar-24", "March 25th, 2024", "Mon 25/03/2024"),
        *("Mon, 25 Mar 2024 10:00:00 GMT", "2024-03-25T10:00:00.000Z"),
        *("20240325", "45376", "45376.75", "1711360800", "1711360800000"),
    ],
)
def test_each_spelling_gives_the_day(cell):
    assert read(cell) == [date(2024, 3, 25)]


def test_one_date_settles_the_order_for_the_whole_column():
    assert read("01/02/2024", "13/02/2024", "")[::2] == [date(2024, 2, 1), None]
    assert read("01/02/2024", "02/13/2024")[0] == date(2024, 1, 2)
    assert read("01/02/2024", order="day-first") == [date(2024, 2, 1)]
    assert read("24/02/01", order="year-first") == [date(2024, 2, 1)]
    assert read("01/02/2024", unit="quarter")[0].year == 2024  # Either way, it is the first.


@pytest.mark.parametrize(
    ("cells", "options", "cause"),
    [
        (["2024-01-01", "01/02/2024"], {}, "line 3: .* 1 February 2024 or 2 January 2024.*--dates"),
        (["13/02/2024", "02/14/2024"], {}, "line 3: .* is month-first, but .* line 2 is day-first"),
        (["02/14/2024"], {"order": "day-first"}, "in the order day-first"),
        (["March 2024"], {"unit": "week"}, "tells no week"),
        (["2024"], {}, "tells no month"),
        ([""], {}, "holds no date"),
        *(
            (["2024-01-01", cell], {}, "line 3: .* cannot be read as a date")
            for cell in (
                "soon",
                "2024-02-30",
                "5",
                "March 5",
                "2 weeks ago",
                "0001-01-01",
                "9" * 400,
            )
        ),
    ],
)
def test_a_doubtful_date_names_its_line_and_cause(cells, options, cause):
    with pytest.raises(InputError, match=cause):
        read(*cells, **options)


def test_a_column_that_a_spreadsheet_half_converted_is_refused():
    swapped = [f"2024-{day:02}-03 00:00:00" for day in range(1, 7)]  # 1 to 6 March.
    with pytest.raises(InputError, match=r"line 2: .* swapped.*'13/03/2024'"):
        read(*swapped, "13/03/2024")
    assert read(*swapped, "13/03/2024", order="day-first")[0] == date(2024, 1, 3)
    assert read(*swapped, "2024-03-20", "13/03/2024")[-1] == date(2024, 3, 13)


def test_a_bad_date_can_be_skipped_and_a_month_alone_serves_for_months():
    assert read("soon", "March 2024", "2024-03", skip_invalid=True) == [
        None,
        *[date(2024, 3, 1)] * 2,
    ]


def test_periods_agree_with_the_calendar():
    for day in (date(2020, 12, 1) + timedelta(n) for n in range(800)):
        year, week, _ = day.isocalendar()
        expected = [f"{year}-W{week:02}", f"{day:%Y-%m}", f"{day.year}-Q{(day.month + 2) // 3}"]
        assert [period_name(period(day, u), u) for u in UNITS] == [*expected, str(day.year)]


def test_more_reviews_get_a_finer_unit():
    days = [Day(date(2024, 1, 1)), Day(date(2024, 6, 30))]
    assert [fitting_unit(days, n) for n in (10, 50, 200, 5000)] == list(reversed(UNITS))
