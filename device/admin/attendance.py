"""Each person's first and last entry on each day, in the site's time zone. Someone who was erased is left out."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, tzinfo
from itertools import batched, groupby, islice
from operator import itemgetter
from typing import NamedTuple

from device.admin.log import NAMES_A_QUERY, RowWriter
from device.admin.log_search import Filters, log_download
from device.directory.dates import on_day
from device.site import rfc3339
from device.site.text import csv_line
from device.site.time_zone import site_zone
from device.store import Selection, Store

# A cursor is a day's ordinal and a place in that day, as one number.
_PLACES_A_DAY = 10**7


class Attended(NamedTuple):
    date: date
    person: str
    name: str | None
    first: str
    last: str
    entries: int


class Found(NamedTuple):
    rows: list[Attended]
    next: int | None


def attendance(store: Store, filters: Filters, limit: int, cursor: int = 0) -> Found:
    """By day, and then by who came first."""
    found = list(islice(_attended(store, filters, cursor), limit + 1))
    return Found([each for _, each in found[:limit]], found[limit][0] if len(found) > limit else None)


def download_attendance(store: Store, actor: str, filters: Filters) -> Iterator[str]:
    """As CSV, with the site's time of day. It is logged now, and read as it is sent."""
    zone = site_zone(store.site)
    log_download(store, actor, "attendance", filters)

    def lines() -> Iterator[str]:
        yield csv_line(Attended._fields)
        for _, each in _attended(store, filters, 0):
            first, last = (f"{_local(time, zone):%H:%M:%S}" for time in (each.first, each.last))
            yield csv_line(each._replace(first=first, last=last))

    return lines()


def _attended(store: Store, filters: Filters, cursor: int) -> Iterator[tuple[int, Attended]]:
    """Each with the cursor that leads to it."""
    writer, (from_day, from_place) = RowWriter(store), divmod(cursor, _PLACES_A_DAY)
    if cursor:
        filters = replace(filters, since=date.fromordinal(min(max(from_day, 1), date.max.toordinal())))
    for day, accepts in _days(store, replace(filters, kind="accept").selection(store)):
        counts, first, last = Counter(map(itemgetter(0), accepts)), dict(reversed(accepts)), dict(accepts)
        skipped = from_place if day.toordinal() == from_day else 0
        for some in batched(islice(enumerate(counts), skipped, None), NAMES_A_QUERY, strict=False):
            writer.look_up(subject for _, subject in some)
            for place, subject in some:
                person, name = writer.names(subject)
                if person is not None:
                    row = Attended(day, person, name, first[subject], last[subject], counts[subject])
                    yield day.toordinal() * _PLACES_A_DAY + place, row


def _days(store: Store, selection: Selection) -> Iterator[tuple[date, list[tuple[str, str]]]]:
    """Only those on which someone came, each with the subject and time of its accepts, in order."""
    zone = site_zone(store.site)
    if selection.subject is not None:
        for day, accepts in groupby(selection.subjects_and_times(store), lambda each: _local(each[1], zone).date()):
            yield day, list(accepts)
        return
    while earliest := next(selection.by_time(store, newest_first=False, step=1), None):
        day = _local(earliest.time, zone).date()
        ends = rfc3339(on_day(day, zone, days_later=1))
        yield day, replace(selection, before=ends).subjects_and_times(store)
        selection = replace(selection, since=ends)


def _local(time: str, zone: tzinfo | None) -> datetime:
    return datetime.fromisoformat(time).astimezone(zone)
