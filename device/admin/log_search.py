"""Finding entries of the log for someone at the console or the API, who sees as much of each as their role allows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, time, timedelta
from itertools import islice
from typing import NamedTuple

from device.admin.explanations import explain
from device.admin.log import JUDGEMENT, Row, RowWriter, csv_lines, own_gate_of, under_gate
from device.directory.dates import on_day
from device.directory.roles import Actor, Role
from device.site import NotFound, rfc3339
from device.site.time_zone import site_zone, today_at
from device.store import AuditLog, Entry, People, Selection, Store
from device.store.entries import entry_at, filed_under

# Nobody remembers the minute, and a gate's clock may be a little out.
AROUND = timedelta(minutes=5)
_FIELDS = (
    *("entry", "time", "kind", "event", "person", "subject", "gate", "mode", "user", "note", "intact", "hash"),
    *JUDGEMENT,
)


@dataclass(frozen=True, kw_only=True)
class Filters:
    person: str | None = None
    gate: str | None = None
    kind: str | None = None  # a kind, a category, or `decision`
    since: date | None = None  # in the site's zone, like the next two
    until: date | None = None  # included
    around: time | None = None  # on the first of those days that is given, or else today

    def selection(self, store: Store) -> Selection:
        zone = site_zone(store.site)
        since = on_day(self.since, zone) if self.since else None
        before = on_day(self.until, zone, days_later=1) if self.until else None
        if self.around is not None:
            moment = on_day(self.since or self.until or today_at(store.site)(), zone, self.around)
            since, before = moment - AROUND, moment + AROUND + timedelta(minutes=1)
        return Selection(
            subject=None if self.person is None else People(store).get(self.person).log_key,
            gates=under_gate(store, self.gate),
            kinds=("accept", "reject") if self.kind == "decision" else (self.kind,) if self.kind else (),
            since=rfc3339(since) if since else None,
            before=rfc3339(before) if before else None,
        )


class Found(NamedTuple):
    rows: list[Row]
    next: int | None  # the cursor for older ones


class Reader:
    def __init__(self, store: Store, actor: Actor) -> None:
        self._store, self._actor = store, actor
        self._writer = RowWriter(store, own_gate_of(store))
        self._hidden = () if actor.has_role(Role.MANAGER) else JUDGEMENT

    def search(self, selection: Selection, limit: int, cursor: int = 0) -> Found:
        """Newest first."""
        beyond = entry_numbered(self._store, cursor) if cursor else None
        entries = selection.by_time(self._store, newest_first=True, beyond=beyond, step=limit + 1)
        rows = [self._explained(row) for row in self._rows(islice(entries, limit))]
        return Found(rows, rows[-1]["entry"] if next(entries, None) else None)

    def get(self, key: int) -> Row:
        return self._explained(next(self._rows([entry_numbered(self._store, key)])))

    def download(self, filters: Filters) -> Iterator[str]:
        """As `facegate log --csv` has it, oldest first. It is logged now, and read as it is sent."""
        selection = filters.selection(self._store)
        log_download(self._store, self._actor.name, "log", filters)
        return csv_lines(self._rows(selection.by_time(self._store, newest_first=False)))

    def _rows(self, entries: Iterable[Entry]) -> Iterator[Row]:
        for row in self._writer.rows(entries):
            yield {name: value for name, value in row.items() if name not in self._hidden}

    def _explained(self, details: Row) -> Row:
        """What has no field of its own is under `details`, so that nothing which a gate sends can take one's place."""
        row = {name: details.pop(name, None) for name in _FIELDS}
        row["name"] = self._writer.names(row["subject"]).name
        row["category"], _ = filed_under(row["kind"], row["event"], {})
        return row | explain(row["kind"], row["event"])._asdict() | {"details": details}


def entry_numbered(store: Store, key: int) -> Entry:
    if entry := entry_at(store, key):
        return entry
    raise NotFound(f"the log has no entry {key}. Old entries are dropped in time.")


def log_download(store: Store, actor: str, what: str, filters: Filters) -> None:
    chosen = {name: str(value) for name, value in vars(filters).items() if value is not None}
    member = People(store).get(chosen.pop("person")) if "person" in chosen else None
    AuditLog(store).admin(f"download {what}", actor, member, filters=chosen)
