"""A moment as an admin types it to search the log. Without an offset it is in the machine's zone, as for journalctl."""

import re
from datetime import date, datetime, time, timedelta

from device.directory.dates import parse_date
from device.site.clock import rfc3339, utc_now
from pipeline.errors import BadInput

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_DAYS_AGO = {"today": 0, "yesterday": 1}


def parse_moment(text: str, *, end_of_day: bool = False) -> str:
    """In the log's own spelling, which sorts as time does."""
    text = text.strip()
    try:
        if ago := re.fullmatch(r"([0-9]{1,5}) ?([smhdw])", text):
            return rfc3339(utc_now() - timedelta(**{_UNITS[ago[2]]: int(ago[1])}))
        if ":" in text:
            return rfc3339(datetime.fromisoformat(text))
        day = date.today() - timedelta(_DAYS_AGO[text]) if text in _DAYS_AGO else date.fromisoformat(parse_date(text))
        return rfc3339(datetime.combine(day + timedelta(end_of_day), time()))
    except (ValueError, OverflowError):
        raise BadInput(f"'{text}' is not a time. Write it as '2030-06-01 09:00', or as an age such as 2h.") from None
