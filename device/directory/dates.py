"""Dates, as people type them. One that could be meant in two ways is refused."""

import re
from datetime import datetime, time

from pipeline.errors import BadInput

_LONGEST_DATE = 40


def parse_date(text: str) -> str:
    """As 2027-03-04."""
    from dateutil import parser

    text = text.strip()
    unreadable = BadInput(f"'{text[:_LONGEST_DATE]}' is not a whole date. Write it as YYYY-MM-DD, without a time.")
    if len(text) > _LONGEST_DATE or not re.search(r"(?:19|2\d|99)\d\d", text):
        raise unreadable
    try:
        # A part that is left out shows as a difference between the defaults.
        moment, other = (parser.parse(text, default=datetime(2000 + 4 * n, 1 + 2 * n, 1 + n)) for n in (0, 1))
        day_first = moment if re.match(r"\D*\d{4}", text) else parser.parse(text, dayfirst=True)
    except (ValueError, ArithmeticError):
        raise unreadable from None
    if moment != other or moment.time() != time():
        raise unreadable
    if day_first != moment:
        raise BadInput(f"'{text}' could be {day_first:%d %B} or {moment:%d %B}. Write it as YYYY-MM-DD.")
    return moment.date().isoformat()
