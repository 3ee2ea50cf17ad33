"""Dates as people save them."""

from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest

from absc.analysis import dates
from absc.analysis.dates import UNITS, Day, fitting_unit, period, period_name, usual_range
from absc.data.read_log import ReadLog
from trees.errors import InputError


def read(*cells, unit="month", order=None, skip_invalid=False, as_of=None):
    log = ReadLog(Path("a.csv"), skip_invalid)
    places = {cell: dates.Place(log, line) for line, cell in enumerate(cells, 2)}
    found = dates.read_dates(places, "date", unit, dates.DateSettings.of(order, as_of))
    return [day and day.date for day in found.days]


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-03-25", "2024/3/25", "2024-03-25 23:59:59", "2024-03-25T23:30:00-08:00"),
        *("25/03/2024", "3/25/2024", "25.03.2024", "25. 3. 2024", "3/25/24 4:05 PM", "25-03-2024"),
        *("25 March 2024", "Mar 25, 2024", "25-Mar-24", "March 25th, 2024", "Mon 25/03/2024"),
        *("Mon, 25 Mar 2024 10:00:00 GMT", "2024-03-25T10:00:00.000Z"),
        *("20240325", "45376", "45376.75", "1711360800", "1711360800000"),
        *("Reviewed in India on 25 March 2024", "Reviewed in the United States on March 25, 2024"),
        *("25. März 2024", "25 de marzo de 2024", "Commenté en France le 25 mars 2024"),
        *("25 марта 2024 г.", "25 Mart 2024", "2024年3月25日", "2024년 3월 25일", "2024.03.25."),
        *("Mon Mar 25 2024 23:30:00 GMT-0800 (Pacific Standard Time)", "2024-Mar-25"),
        *("Mon Mar 25 10:00:00 +0000 2024", "Posted: 25/03/2024", "March 25, 2024 at 4:05 PM"),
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
        (["24-03-15", "25-02-20"], {}, "15 March 2024.*--dates day-first or --dates year-first"),
        (["2024-01-01", "2 weeks ago"], {}, "line 3: .*--as-of"),
        (["2024-01-01"], {"as_of": "last week"}, "--as-of takes a day"),
        (["Leeds", "York"], {}, r"like 2024-03-31\.$"),
        (["Leeds", "York"], {"skip_invalid": True}, "cannot be read as a date"),
        ([""], {}, "holds no date"),
        *(
            (["2024-01-01", cell], {}, "line 3: .* cannot be read as a date")
            for cell in (
                "soon",
                "2024-02-30",
                "5",
                "March 5",
                "March 15",
                "25-Oct",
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
        expected = [
            str(day),
            f"{year}-W{week:02}",
            f"{day:%Y-%m}",
            f"{day.year}-Q{(day.month + 2) // 3}",
        ]
        assert [period_name(period(day, u), u) for u in UNITS] == [*expected, str(day.year)]


def test_more_reviews_get_a_finer_unit():
    days = [Day(date(2024, 1, 1)), Day(date(2024, 6, 30))]
    assert [fitting_unit(days, n) for n in (10, 50, 200, 5000)] == list(reversed(UNITS[1:]))


@pytest.mark.parametrize(
    "cell", ["Oct-23", "Stayed in October 2023", "Oct '23", "octubre de 2023", "2023年10月"]
)
def test_a_month_is_read_in_any_spelling(cell):
    assert read(cell) == [date(2023, 10, 1)]


def test_an_order_that_gives_future_dates_does_not_fit():
    cells = "24-03-15", "25-02-28"
    assert read(*cells, as_of="2025-06-30") == [date(2024, 3, 15), date(2025, 2, 28)]
    assert read("28.02.25", "15.03.24", as_of="2025-06-30")[1] == date(2024, 3, 15)


@pytest.mark.parametrize(
    ("cell", "day"),
    [
        ("3 months ago", date(2025, 3, 30)),
        ("a year ago", date(2024, 6, 30)),
        ("Edited 2 weeks ago", date(2025, 6, 16)),
        ("2 hours ago", date(2025, 6, 30)),
        ("Hace más de 1 año", date(2024, 6, 30)),
        ("gestern", date(2025, 6, 29)),
    ],
)
def test_a_relative_date_counts_from_the_day_of_the_export(cell, day):
    assert read(cell, as_of="2025-06-30") == [day]


def test_only_a_few_dates_far_from_the_rest_are_stray():
    year = np.arange(1000, 1365)
    assert usual_range(np.array([*year, 11000, 3])) == (1000, 1364)
    assert usual_range(np.array([*year, 1500])) == (1000, 1500)
    assert usual_range(np.array([*year, *year + 3000])) == (1000, 4364)
