"""Each person's first and last entry on each day, in the site's time zone. Someone who was erased is left out."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, tzinfo
from itertools import batched, islice
from typing import NamedTuple

from device.admin.log import NAMES_A_QUERY, RowWriter
from device.admin.log_search import Filters, entry_numbered, log_download
from device.directory.dates import on_day
from device.site import rfc3339
from device.site.text import csv_line
from device.site.time_zone import site_zone
from device.store import Selection, Store
from device.store.selection import Mark

# Of accepts. Each batch costs a pass over its days, so a page should need only one, and a download few.
_FIRST_BATCH, _LARGEST_BATCH = 512, 32_768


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
    """Each with the key of its first entry, which is the cursor that leads to it."""
    accepts, zone = replace(filters, kind="accept").selection(store), site_zone(store.site)
    writer, count = RowWriter(store), _FIRST_BATCH
    time, key = (entry_numbered(store, cursor).time if cursor else ""), cursor
    while marks := accepts.marks_from(store, time, key, count):
        days, keys = _days_of(store, accepts, marks, zone), {key for _, key, _ in marks}
        begun = [(day, theirs) for (day, _), theirs in days.items() if theirs[0][1] in keys]
        for some in batched(begun, NAMES_A_QUERY, strict=False):
            writer.look_up(theirs[0][2] for _, theirs in some)
            for day, theirs in some:
                first, first_key, subject = theirs[0]
                person, name = writer.names(subject)
                if person is not None:
                    yield first_key, Attended(day, person, name, first, theirs[-1][0], len(theirs))
        time, key, count = marks[-1][0], marks[-1][1] + 1, min(16 * count, _LARGEST_BATCH)


def _days_of(
    store: Store, accepts: Selection, marks: list[Mark], zone: tzinfo | None
) -> dict[tuple[date, str | None], list[Mark]]:
    """All the accepts of these people on these days, by day and person, in the order in which they first came."""
    first, last = (_local(time, zone).date() for time, _, _ in (marks[0], marks[-1]))
    span = replace(accepts, since=rfc3339(on_day(first, zone)), before=rfc3339(on_day(last, zone, days_later=1)))
    days = defaultdict(list)
    for mark in span.marks_of(store, {subject for _, _, subject in marks}):
        days[_local(mark[0], zone).date(), mark[2]].append(mark)
    return days


def _local(time: str, zone: tzinfo | None) -> datetime:
    return datetime.fromisoformat(time).astimezone(zone)
