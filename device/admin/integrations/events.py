"""The log's entries, as other systems are told of them: with no scores, pictures, cards or notes."""

import json
import secrets
from collections.abc import Collection, Iterator
from datetime import datetime
from typing import Literal, NamedTuple

from device.site.clock import rfc3339, utc_now
from device.site.time_zone import gate_name
from device.store import entries
from device.store.entries import COLUMNS, Entry, read_entry
from device.store.people import People
from device.store.store import ONE_OF, PAGE_ROWS, Store

GATE_DOWN, GATE_UP = "gate_down", "gate_up"
ALARMS = (*entries.ALARMS, GATE_UP)  # Whoever was told that a gate is down is told that it is back.

type Kind = Literal["accept", "reject", "alarm", "admin"]


class Event(NamedTuple):
    id: str  # the same each time that it is sent
    entry: int
    time: str
    kind: Kind | Literal["test"]
    event: str  # a decision's reason, an alarm or an admin's action
    gate: str | None = None
    person: str | None = None
    user: str | None = None  # the admin or token that acted

    @property
    def moment(self) -> datetime:
        return datetime.fromisoformat(self.time)

    def data(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in ("entry", "kind", "event", "gate", "person", "user")}


def trial_event() -> Event:
    return Event(secrets.token_hex(16), 0, rfc3339(utc_now()), "test", "ping")


def events_between(store: Store, kinds: Collection[Kind], after: int, up_to: int) -> Iterator[Event]:
    """In order. A person is looked up only as their event is taken, so one who has been erased by then is not named."""
    if after >= up_to:
        return
    own_gate = gate_name(store.site) if store.is_on_device else None
    for entry in _entries(store, ["admin" if kind == "alarm" else kind for kind in kinds], after, up_to):
        if entry.intact and (kind := _kind(entry)) in kinds:
            member = People(store).with_log_key(entry.subject) if entry.subject else None
            yield Event(
                id=entry.hash,
                entry=entry.key,
                time=entry.time,
                kind=kind,
                event=entry.event.replace(" ", "_").replace("-", "_"),
                gate=entry.details.get("gate", None if kind == "admin" else own_gate),
                person=member.person if member else None,
                user=None if kind == "alarm" else entry.details.get("user"),
            )


def _entries(store: Store, kinds: list[str], after: int, up_to: int) -> Iterator[Entry]:
    """A short stretch of the log at a time, however few in it are wanted: a gate cannot write while it is read."""
    query = f"SELECT {COLUMNS} FROM audit WHERE key > ? AND key <= ? AND kind || '' {ONE_OF} ORDER BY key"
    for start in range(after, up_to, PAGE_ROWS):
        for row in store.rows(query, start, min(start + PAGE_ROWS, up_to), json.dumps(kinds)):
            yield read_entry(store, row)


def _kind(entry: Entry) -> Kind:
    if entry.kind == "admin":
        return "alarm" if entry.event in ALARMS else "admin"
    return "accept" if entry.kind == "accept" else "reject"
