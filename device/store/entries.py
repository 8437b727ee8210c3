"""Reading the audit log."""

import heapq
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from operator import itemgetter
from typing import Any

from device.store.key import Tampered
from device.store.store import PAGE_ROWS, Store

COLUMNS = "key, time, kind, number, event, subject, details, previous, hash, note, category, gate"
CATEGORIES = "accept", "reject", "alarm", "action"
# The events of kind `admin` that nobody asked for, and that someone should look into.
ALARMS = (
    *("forced_open", "held_open", "controller_silent", "locked_out", "repeated_failures", "needs_recalibrating"),
    *("sensor_fault", "sensor_frozen", "fault", "erasure_due", "hub_away", "gate_down"),
    "backup_failed",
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


@dataclass(frozen=True, kw_only=True)
class Selection:
    subject: str | None = None
    kinds: Sequence[str] = ()  # or categories
    gates: Sequence[str] = ()  # "" stands for the site's own entries
    since: str | None = None
    before: str | None = None

    def entries(self, store: Store, after: int = 0) -> Iterator[Entry]:
        """In the order in which they reached this log."""
        condition, values = self._condition()
        query = f"SELECT {COLUMNS} FROM audit WHERE {condition} AND key > ? ORDER BY key"
        return (read_entry(store, row) for row in store.paged(query, *values, after=after))

    def start_of_last(self, store: Store, count: int) -> int:
        """The `after` that leaves so many entries."""
        condition, values = self._condition()
        rows = store.rows(f"SELECT key FROM audit WHERE {condition} ORDER BY key DESC LIMIT 1 OFFSET ?", *values, count)
        return rows[0][0] if rows else 0

    def by_time(
        self, store: Store, *, newest_first: bool, beyond: Entry | None = None, step: int = PAGE_ROWS
    ) -> Iterator[Entry]:
        """In the order in which they happened: a gate that was cut off sends its entries late."""
        order = "DESC" if newest_first else "ASC"

        def run(condition: str, values: list[str]) -> Iterator[Any]:
            query = f"""SELECT {COLUMNS} FROM audit WHERE {condition} AND (time, key) > (?, ?) AND (time, key) < (?, ?)
                ORDER BY time {order}, key {order} LIMIT {step}"""
            low, high = (self.since or "0", 0), (self.before or "9999", 0)
            reached = beyond and (beyond.time, beyond.key)
            while True:
                if reached:
                    low, high = (low, min(high, reached)) if newest_first else (max(low, reached), high)
                yield from (rows := store.rows(query, *values, *low, *high))
                if len(rows) < step:
                    return
                reached = _place(rows[-1])

        rows = heapq.merge(*(run(*each) for each in self._runs()), key=_place, reverse=newest_first)
        return (read_entry(store, row) for row in rows)

    def count(self, store: Store) -> int:
        query = "SELECT count(*) FROM audit WHERE {} AND time >= ? AND time < ?"
        span = self.since or "0", self.before or "9999"
        return sum(store.value(query.format(condition), *values, *span) for condition, values in self._runs())

    def subjects_and_times(self, store: Store) -> list[tuple[str, str]]:
        """Oldest first, and unchecked, which is twenty times as quick as reading the entries."""
        query = "SELECT subject, time FROM audit WHERE {} AND time >= ? AND time < ? AND subject || '' != ''"
        span = self.since or "0", self.before or "9999"
        runs = (store.rows(query.format(condition), *values, *span) for condition, values in self._runs())
        return sorted(chain.from_iterable(runs), key=itemgetter(1))

    @property
    def _categories(self) -> list[str]:
        return [each for kind in self.kinds for each in (("action", "alarm") if kind == "admin" else (kind,))]

    def _runs(self) -> list[tuple[str, list[str]]]:
        """A condition for each stretch of an index that is in order of time, so that a rare filter reads no more."""
        if self.subject is not None:  # One person has few enough to sort.
            return [replace(self, since=None, before=None)._condition()]
        categories = self._categories or CATEGORIES
        if self.gates:
            return [("gate = ? AND category = ?", [gate, each]) for gate in self.gates for each in categories]
        return [("category = ?", [each]) for each in categories]

    def _condition(self) -> tuple[str, list[str]]:
        tests = {"subject = ?": self.subject, "time >= ?": self.since, "time < ?": self.before}
        chosen = {test: [value] for test, value in tests.items() if value is not None}
        for column, allowed in ("category", self._categories), ("gate", list(self.gates)):
            if allowed:  # The || keeps the database off that column's index, which is not in the order of keys.
                chosen[f"{column} || '' IN ({', '.join('?' * len(allowed))})"] = allowed
        return " AND ".join(chosen) or "true", [value for values in chosen.values() for value in values]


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


def _place(row: Sequence[Any]) -> tuple[str, int]:
    return str(row[1]), row[0]
