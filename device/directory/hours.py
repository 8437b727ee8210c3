"""Weekly hours, as people type them. Whatever could be meant in two ways is refused."""

import re
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from device.site import BadInput

LONGEST_HOURS = 400  # Twice what seven days of two shifts need.
_DAY_MIN = 24 * 60
_WEEK = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
# Other spellings, each with the plain one that it is read as.
_WORDS = {
    r"[\u2010-\u2015\u2212]|\b(?:to|through|thru|till|until)\b": "-",
    r"\bweekdays?\b": "mon-fri",
    r"\bweekends?\b": "sat-sun",
    r"\b(?:daily|every ?day)\b": "mon-sun",
    r"\ball day\b": "00:00-24:00",
    r"\bnoon\b": "12pm",
    r"\bmidnight\b": "12am",
    r"\band\b|[&/+]": ",",
    r" ?- ?": "-",
}
# Its groups: the hour, the minute, and the a or p of am and pm.
_TIME = r"(\d\d?)(?:[:.h]?(\d\d)(?::00)?|h)? ?(?:([ap])\.?m\b\.?)?"
# A day or a range of days (groups 1 and 2), or a span of time (3 to 5, and 6 to 8).
_PIECE = re.compile(rf"[ ,;:]*(?:([a-z]{{2,9}})\b\.?(?:-([a-z]{{2,9}})\b\.?)?|{_TIME}-{_TIME}(?![\d:.]))", re.ASCII)
_FORM = 'Write them as in "Mon-Fri 08:00-18:00; Sat 22:00-06:00".'


class Shift(NamedTuple):
    days: tuple[int, ...]  # on which it begins; Monday is 0
    start_min: int
    end_min: int  # at or before the start: on the next day


def parse_hours(text: str) -> str | None:
    """In one spelling, or None for no limit."""
    if text.strip().lower() in ("always", "any", "any time", "anytime", "24/7", "24x7"):
        return None
    return "; ".join(map(_spell, shifts_in(text)))


@lru_cache(maxsize=256)
def minutes_of_week(hours: str) -> str:
    """The same for hours that are the same, in whatever order or pieces they were written."""
    bits, week_min = 0, 7 * _DAY_MIN
    for days, start_min, end_min in shifts_in(hours):
        for day in days:
            bits |= 2 ** ((end_min - start_min) % _DAY_MIN or _DAY_MIN) - 1 << day * _DAY_MIN + start_min
    return f"{bits % 2**week_min | bits >> week_min:x}"


def is_within(hours: str, moment: datetime) -> bool:
    """By the clock on the wall. A shift includes its first minute, and not its last."""
    return any(
        ((moment.weekday() - day) * _DAY_MIN + moment.hour * 60 + moment.minute - start_min) % (7 * _DAY_MIN)
        < ((end_min - start_min) % _DAY_MIN or _DAY_MIN)
        for days, start_min, end_min in shifts_in(hours)
        for day in days
    )


@lru_cache(maxsize=256)  # A site has few patterns of hours, and many people on each.
def shifts_in(hours: str) -> tuple[Shift, ...]:
    if len(hours) > LONGEST_HOURS:
        raise BadInput(f"hours may take up to {LONGEST_HOURS} characters.")
    text = " ".join(re.sub(r"[\n|]", ";", hours.lower()).split())
    for pattern, plain in _WORDS.items():
        text = re.sub(pattern, plain, text)
    try:
        shifts = [shift for clause in text.split(";") for shift in _clause(clause.strip(" ,"))]
        if re.search(r"(?:^|;)[^;\d]*[a-z][. ,]*;\D*\d", text):  # Mon; Wed 09:00-17:00 may mean both days.
            raise ValueError("days without times come before some times. Join them by commas, or add 'all day'")
        if not shifts:
            raise ValueError("they are empty")
        if len({bool(shift.days) for shift in shifts}) > 1:
            raise ValueError("some times have no days")
    except ValueError as cause:
        raise BadInput(f"the hours '{hours}' cannot be read: {cause}. {_FORM}") from None
    return tuple(shift._replace(days=shift.days or tuple(range(7))) for shift in shifts)


def _clause(text: str) -> list[Shift]:
    """Days and then their times, over and over. Days alone are whole."""
    pieces = []
    while text:
        if not (piece := _PIECE.match(text)):
            raise ValueError(f"'{text.strip(' ,')}' is neither days nor a span of time")
        pieces.append(piece)
        text = text[piece.end() :]
    runs = [list(run) for _, run in groupby(pieces, lambda piece: bool(piece[1]))]
    if not runs:
        return []
    if len(runs) == 1:
        if pieces[0][1]:
            return [Shift(_days(runs[0]), 0, _DAY_MIN)]
        return [Shift((), *_span(piece)) for piece in runs[0]]
    if len(runs) % 2:
        raise ValueError("it is unclear which times go with which days")
    pairs = (pair if pair[0][0][1] else pair[::-1] for pair in zip(runs[::2], runs[1::2], strict=True))
    return [Shift(_days(days), *_span(piece)) for days, spans in pairs for piece in spans]


def _days(pieces: Sequence[re.Match[str]]) -> tuple[int, ...]:
    ends = [(_day(piece[1]), _day(piece[2] or piece[1])) for piece in pieces]
    return tuple(sorted({(first + step) % 7 for first, last in ends for step in range((last - first) % 7 + 1)}))


def _day(word: str) -> int:
    for number, name in enumerate(_WEEK):
        if name.startswith(word.removesuffix("s") if len(word) > 2 else word):
            return number
    raise ValueError(f"'{word}' is not a day of the week")


def _span(piece: re.Match[str]) -> tuple[int, int]:
    start, end = piece.group(3, 4, 5), piece.group(6, 7, 8)
    start_min, end_min = _minute(*start), _minute(*end)
    # 9-5 and 1-5 mean the afternoon to most, and the night on a 24-hour clock.
    could_be_pm = [not half and not hour.startswith("0") and int(hour) <= 12 for hour, _, half in (start, end)]
    odd_on_24_hours = start_min < 13 * 60 and end_min < max(start_min + 1, 10 * 60)
    if (could_be_pm[1] and (start[2] or odd_on_24_hours)) or (could_be_pm[0] and end[2]):
        raise ValueError(f"'{piece[0].strip(' ,:')}' needs am or pm at both ends, or a 24-hour clock")
    if start_min in (end_min, _DAY_MIN):
        raise ValueError("a span must begin before 24:00, and end at another time. The whole day is 00:00-24:00")
    return start_min, end_min or _DAY_MIN


def _minute(hour: str, minute: str | None, half: str | None) -> int:
    hours, minutes = int(hour), int(minute or 0)
    if minutes > 59 or hours * 60 + minutes > _DAY_MIN or (half and not 1 <= hours <= 12):
        raise ValueError(f"{hour}:{minutes:02}{half + 'm' if half else ''} is not a time of day")
    return (hours % 12 + 12 * (half == "p") if half else hours) * 60 + minutes


def _spell(shift: Shift) -> str:
    runs = ([day for _, day in run] for _, run in groupby(enumerate(shift.days), lambda each: each[1] - each[0]))
    days = ",".join("-".join(_WEEK[day][:3].title() for day in sorted({run[0], run[-1]})) for run in runs)
    return f"{days} " + "-".join(f"{minute // 60:02}:{minute % 60:02}" for minute in shift[1:])
