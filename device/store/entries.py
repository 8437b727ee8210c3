"""An entry of the audit log, and how it is checked."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from device.store.key import Tampered
from device.store.store import Store

COLUMNS = "key, time, kind, number, event, subject, details, previous, hash, note, category, gate"
CATEGORIES = "accept", "reject", "alarm", "action"
# The events of kind `admin` that nobody asked for, and that someone should look into.
ALARMS = (
    *("forced_open", "held_open", "controller_silent", "locked_out", "repeated_failures", "needs_recalibrating"),
    *("sensor_fault", "sensor_frozen", "fault", "erasure_due", "hub_away", "gate_down", "backup_failed"),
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
    def category(self) -> str:
        return filed_under(self.kind, self.event, self.details)[0]

    @property
    def is_alarm(self) -> bool:
        return self.category == "alarm"

    def details_with(self, known_as: Callable[[str], str | None]) -> dict[str, Any]:
        """For a reader, or another log, that knows the nearest member by something else."""
        return self.details | ({"nearest": known_as(self.details["nearest"])} if "nearest" in self.details else {})


def filed_under(kind: str, event: str, details: Mapping[str, Any]) -> tuple[str, str]:
    """The category and the gate by which an entry is found."""
    category = kind if kind != "admin" else "alarm" if event in ALARMS else "action"
    return category, str(details.get("gate") or "")


def entry_hash(store: Store, fields: Sequence[object], *, has_note: bool) -> str:
    """A note's words are vouched for by its own seal, so that an erasure can blank it."""
    return store.cipher.digest("entry", _to_json([*fields, has_note]))


def note_place(digest: str) -> str:
    return f"note {digest}"


def read_entry(store: Store, row: Sequence[Any]) -> Entry:
    key, time, kind, number, event, subject, details, previous, digest, note, category, gate = row
    content: dict[str, Any] = {}
    if digest == entry_hash(store, row[:8], has_note=note is not None):
        details = json.loads(details)
        with suppress(Tampered):
            words = note if note is None else store.cipher.unseal(note_place(digest), note).decode()
            if (category, gate) == filed_under(kind, event, details):  # Or it could be hidden from every page.
                content = {"details": details, "note": words, "intact": True}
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


def entry_at(store: Store, key: int) -> Entry | None:
    return next((read_entry(store, row) for row in store.rows(f"SELECT {COLUMNS} FROM audit WHERE key = ?", key)), None)


def entries_at(store: Store, time: str) -> list[Entry]:
    return [read_entry(store, row) for row in store.rows(f"SELECT {COLUMNS} FROM audit WHERE time = ?", time)]
