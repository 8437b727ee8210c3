"""Reading and checking the audit log, and vouching for the clock."""

import json
import time
from collections.abc import Iterable, Iterator
from itertools import batched
from typing import Any, NamedTuple

from device.site import Site
from device.site.text import csv_line
from device.site.time_zone import gate_name
from device.store import AuditLog, Entry, People, Selection, Store, Timekeeper, latest_key, open_store

FOLLOW_WAIT_S = 0.2
NAMES_A_QUERY = 128
COLUMNS = "entry", "time", "kind", "event", "person", "subject", "mode", "score", "user", "note", "intact", "hash"
# How a face was judged. With these, an impostor could learn whom they resemble, and how to get closer.
JUDGEMENT = "score", "threshold", "nearest", "channel_scores"

Row = dict[str, Any]


class Names(NamedTuple):
    person: str | None = None
    name: str | None = None


class RowWriter:
    """Entries as plain values, with each person's name as it is now."""

    def __init__(self, store: Store, own_gate: str | None = None) -> None:
        self._people = People(store)
        self._gate = {"gate": own_gate} if own_gate or AuditLog(store).is_a_hubs else {}
        self._known: dict[str | None, Names] = {}

    def rows(self, entries: Iterable[Entry]) -> Iterator[Row]:
        for some in batched(entries, NAMES_A_QUERY, strict=False):
            self.look_up(key for entry in some for key in (entry.subject, entry.details.get("nearest")))
            yield from map(self.row, some)

    def look_up(self, log_keys: Iterable[str | None]) -> None:
        """Many in one query, and each only once."""
        if new := {key for key in log_keys if key and key not in self._known}:
            self._known |= dict.fromkeys(new, Names())
            self._known |= {each.log_key: Names(each.person, each.name) for each in self._people.with_log_keys(new)}

    def names(self, log_key: str | None) -> Names:
        self.look_up([log_key])
        return self._known.get(log_key, Names())

    def row(self, entry: Entry) -> Row:
        return {
            "entry": entry.key,
            "time": entry.time,
            "kind": entry.kind,
            "event": entry.event,
            "person": self.names(entry.subject).person,
            "subject": entry.subject,
            **self._gate,
            **entry.details_with(lambda key: self.names(key).person),
            "note": entry.note,
            "intact": entry.intact,
            "hash": entry.hash,
        }


def rows(store: Store, selection: Selection, after: int, *, follow: bool = False) -> Iterator[Row]:
    """Oldest first. A hub names its own gate too."""
    own_gate = own_gate_of(store) if AuditLog(store).is_a_hubs else None
    if follow:  # Meanwhile people may be erased, so no name is remembered.
        return (RowWriter(store, own_gate).row(entry) for entry in _follow(store, selection, after))
    return RowWriter(store, own_gate).rows(selection.entries(store, after))


def own_gate_of(store: Store) -> str | None:
    return gate_name(store.site) if store.is_on_device else None


def under_gate(store: Store, gate: str | None) -> tuple[str, ...]:
    """For a selection."""
    return () if gate is None else ("", gate) if gate == own_gate_of(store) else (gate,)


def csv_lines(rows: Iterable[Row]) -> Iterator[str]:
    yield csv_line([*COLUMNS, "details"])
    for row in rows:
        yield csv_line([*map(row.get, COLUMNS), json.dumps(other_fields(row))])


def other_fields(row: Row) -> Row:
    return {name: value for name, value in row.items() if name not in COLUMNS}


def verify(store: Store) -> tuple[list[str], Entry | None]:
    """What is wrong with the log, and its latest entry."""
    return AuditLog(store).verify(), next(Selection().entries(store, after=latest_key(store) - 1), None)


def log_action(site: Site, actor: str, action: str, note: str | None = None, **details: Any) -> None:
    """For work that has no other business with the store. Call it before the action takes effect."""
    with open_store(site) as store:
        AuditLog(store).admin(action, actor, note=note, **details)


def trust_clock(store: Store, actor: str) -> None:
    with store.writing():
        Timekeeper(store).trust()
        AuditLog(store).admin("trust-clock", actor)


def _follow(store: Store, selection: Selection, after: int) -> Iterable[Entry]:
    while True:
        passed = latest_key(store)  # So that entries which do not match are read only once.
        for entry in selection.entries(store, after):
            yield entry
            after = entry.key
        after = max(after, passed)
        time.sleep(FOLLOW_WAIT_S)
