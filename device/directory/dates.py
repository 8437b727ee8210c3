"""Dates and times, as people type them. One that could be meant in two ways is refused."""

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from device.site import BadInput

_LONGEST_DATE = 40
_DAYS_AHEAD = {"yesterday": -1, "today": 0, "tomorrow": 1}
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def parse_date(text: str, today: date | None = None) -> str:
    """As 2027-03-04. A file is read on many days, so only with `today` may it be a word such as tomorrow."""
    text = text.strip()
    if today and text.lower() in _DAYS_AHEAD:
        return (today + timedelta(_DAYS_AHEAD[text.lower()])).isoformat()
    from dateutil import parser  # It takes longer to load than a quick command takes to run.

    unreadable = BadInput(f"'{text[:_LONGEST_DATE]}' is not a whole date. Write it as YYYY-MM-DD, without a time.")
    if len(text) > _LONGEST_DATE or not re.search(r"(?:19|2\d|99)\d\d", text):
        raise unreadable
    try:
        # A part that is left out shows as a difference between the defaults.
        moment, other = (parser.parse(text, default=datetime(2000 + 4 * n, 1 + 2 * n, 1 + n)) for n in (0, 1))
        day_first = moment if re.match(r"\D*\d{4}", text) else parser.parse(text, dayfirst=True)
    except ValueError, ArithmeticError:
        raise unreadable from None
    if moment != other or moment.time() != time():
        raise unreadable
    if day_first != moment:
        raise BadInput(f"'{text}' could be {day_first:%d %B} or {moment:%d %B}. Write it as YYYY-MM-DD.")
    return moment.date().isoformat()


def on_day(day: date, zone: tzinfo | None, at: time = time.min, *, days_later: int = 0) -> datetime:
    """In UTC. The calendar's first and last days have no such time in some zones, so their neighbours stand in."""
    day = min(max(day, date(2, 1, 1)), date(9998, 1, 1)) + timedelta(days_later)
    return datetime.combine(day, at, zone).astimezone(UTC)


def parse_moment(text: str, now: datetime, zone: tzinfo | None, *, end_of_day: bool = False) -> datetime:
    """A time, a date or an age. Without an offset it is in the zone, or in the machine's if that is None."""
    text = text.strip()
    try:
        if ago := re.fullmatch(r"([0-9]{1,5}) ?([smhdw])", text):
            return now - timedelta(**{_UNITS[ago[2]]: int(ago[1])})
        if ":" in text:
            moment = datetime.fromisoformat(text)
        else:
            day = date.fromisoformat(parse_date(text, now.astimezone(zone).date()))
            moment = datetime.combine(day + timedelta(end_of_day), time())
        return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(now.tzinfo)
    except ValueError, OverflowError:
        raise BadInput(f"'{text}' is not a time. Write it as '2030-06-01 09:00', or as an age such as 2h.") from None
