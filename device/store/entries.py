"""Reading the audit log."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from device.store.key import Tampered
from device.store.store import Store

COLUMNS = "key, time, kind, number, event, subject, details, previous, hash, note"
# The events of kind `admin` that nobody asked for, and that someone should look into.
ALARMS = (
    *("forced_open", "held_open", "controller_silent", "locked_out", "repeated_failures", "needs_recalibrating"),
    *("sensor_fault", "sensor_frozen", "fault", "erasure_due", "hub_away", "gate_down"),
)
_to_json = json.JSONEncoder(default=repr).encode


@dataclass(frozen=True, kw_only=True)
class Entry:
    key: int  # its place in the whole log
    time: str
    kind: str  # accept, reject or admin
    number: int  # its place in the chain of its kind
    event: str  # a decision's reason, or an admin's action
    subject: str | None  # a person's log key
    previous: str
    hash: str
    details: dict[str, Any] = field(default_factory=dict)
    note: str | None = None
    intact: bool = False  # If not, nothing in it is to be believed.

    @property
    def is_alarm(self) -> bool:
        return self.kind == "admin" and self.event in ALARMS


@dataclass(frozen=True, kw_only=True)
class Selection:
    subject: str | None = None
    kinds: Sequence[str] = ()
    gate: str | None = None  # one that has joined, or "" for the site's own entries
    since: str | None = None
    before: str | None = None

    def entries(self, store: Store, after: int = 0) -> Iterator[Entry]:
        """Oldest first."""
        condition, values = self._condition()
        query = f"SELECT {COLUMNS} FROM audit WHERE {condition} AND key > ? ORDER BY key"
        return (read_entry(store, row) for row in store.paged(query, *values, after=after))

    def start_of_last(self, store: Store, count: int) -> int:
        """The `after` that leaves so many entries."""
        condition, values = self._condition()
        rows = store.rows(f"SELECT key FROM audit WHERE {condition} ORDER BY key DESC LIMIT 1 OFFSET ?", *values, count)
        return rows[0][0] if rows else 0

    def _condition(self) -> tuple[str, list[str]]:
        tests = {"subject = ?": self.subject, "time >= ?": self.since, "time < ?": self.before}
        if self.gate is not None:
            named = f'"gate": {json.dumps(self.gate)}' if self.gate else '"gate": "'
            tests[f"replace(details, ?, '') {'!=' if self.gate else '='} details"] = named
        chosen = {test: value for test, value in tests.items() if value is not None}
        # The || keeps SQLite off the index on kind, with which each page would sort all entries of that kind again.
        kinds = f"kind || '' IN ({', '.join('?' * len(self.kinds))})" if self.kinds else "true"
        return " AND ".join([*chosen, kinds]), [*chosen.values(), *self.kinds]


def entry_hash(store: Store, fields: Sequence[object], *, has_note: bool) -> str:
    """A note's words are vouched for by its own seal, so that an erasure can blank it."""
    return store.cipher.digest("entry", _to_json([*fields, has_note]))


def note_place(digest: str) -> str:
    return f"note {digest}"


def read_entry(store: Store, row: Sequence[Any]) -> Entry:
    key, time, kind, number, event, subject, details, previous, digest, note = row
    content: dict[str, Any] = {}
    if digest == entry_hash(store, row[:-2], has_note=note is not None):
        with suppress(Tampered):
            words = note if note is None else store.cipher.unseal(note_place(digest), note).decode()
            content = {"details": json.loads(details), "note": words, "intact": True}
    return Entry(
        key=key,
        time=str(time),
        kind=str(kind),
        number=number,
        event=str(event),
        subject=subject and str(subject),
        previous=previous,
        hash=str(digest),
        **content,
    )


def latest_key(store: Store) -> int:
    return store.value("SELECT coalesce(max(key), 0) FROM audit")
