from contextlib import suppress
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from device.directory.dates import parse_date
from device.directory.hours import is_within, parse_hours
from pipeline.errors import BadInput


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("mon-fri 8:00-18:00", "Mon-Fri 08:00-18:00"),
        ("Monday to Friday, 9am \u2013 5:30 p.m.", "Mon-Fri 09:00-17:30"),
        ("weekdays 8-17", "Mon-Fri 08:00-17:00"),
        ("0800-1800 Mo-Fr", "Mon-Fri 08:00-18:00"),
        ("22:00-06:00", "Mon-Sun 22:00-06:00"),
        ("Fri-Mon: 22-6", "Mon,Fri-Sun 22:00-06:00"),
        ("Tues & Thurs 08:00-12:00, 13:00-17:00", "Tue,Thu 08:00-12:00; Tue,Thu 13:00-17:00"),
        ("Mon-Fri 07:00-19:00, Sat 9.00-12.00; Sundays", "Mon-Fri 07:00-19:00; Sat 09:00-12:00; Sun 00:00-24:00"),
        ("weekends noon-midnight", "Sat-Sun 12:00-24:00"),
        ("Sat 08:00-02:00", "Sat 08:00-02:00"),
        ("24/7", None),
    ],
)
def test_hours_as_people_type_them(typed, meant):
    assert parse_hours(typed) == meant


@pytest.mark.parametrize(
    "typed",
    [
        *("9-5", "Mon 9:00-5:00", "1-5", "1-5pm", "9am-5", "08:00-08:00", "08:00-25:00", "08:60-10:00", "Mon 08:00"),
        *("", ";", "Mon 08:00-18:00 Tue", "T 08:00-18:00", "not Mon", "Mon; 08:00-18:00", "Mon-Fri " * 100),
        *("Mon; Wed 09:00-17:00", "Mon|Wed|Fri 9am-5pm"),
    ],
)
def test_ambiguous_or_impossible_hours_are_refused(typed):
    with pytest.raises(BadInput):
        parse_hours(typed)


@settings(max_examples=100)
@given(st.lists(st.from_regex(r"mon|sun|sat-|[-,;: ]|0|00|08|12|17|24|9|:30|[ap]m|22:00-06:00|0-24", fullmatch=True)))
def test_any_text_is_refused_or_is_spelt_so_that_it_reads_the_same(pieces):
    with suppress(BadInput):
        parse_date("".join(pieces))
    try:
        spelt = parse_hours("".join(pieces))
    except BadInput:
        return
    assert parse_hours(spelt) == spelt


@pytest.mark.parametrize(
    ("moment", "within"),
    [
        ("06-02 21:59", False),
        ("06-02 22:00", True),
        ("06-03 05:59", True),
        ("06-03 06:00", False),
        ("06-02 03:00", False),
    ],
)
def test_night_shift_belongs_to_the_day_on_which_it_begins(moment, within):
    assert is_within("Sun 22:00-06:00", datetime.fromisoformat(f"2030-{moment}")) == within  # 2 June is a Sunday.


def test_hours_follow_summer_time():
    mondays = [datetime(2030, month, day, 7, 30, tzinfo=UTC) for month, day in ((1, 7), (7, 1))]
    london = [moment.astimezone(ZoneInfo("Europe/London")) for moment in mondays]
    assert [is_within("Mon 08:00-18:00", moment) for moment in london] == [False, True]
