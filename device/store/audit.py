"""The audit log. Each kind of entry is a chain of keyed hashes with a bound of its own, so no flood hides another kind.

An entry knows a person only by a random key, and so still verifies when they have been erased.
"""

import json
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from itertools import takewhile
from typing import Any, NamedTuple

from device.directory import Decision, Member
from device.directory.mentions import mentions, namesakes_of
from device.store.entries import COLUMNS, Entry, entry_hash, filed_under, latest_key, note_place, read_entry
from device.store.people import People
from device.store.store import Store
from device.store.timekeeping import Timekeeper

# Accepts, from which attendance is read: over a year at a door passed 2,000 times a day. Rejects, which anyone can
# cause, have less room. Admin: loading and enrolling the largest site, twice.
KEPT = {"accept": 1_000_000, "reject": 100_000, "admin": 200_000}
BLANKED = "(erased)"
_CHAINS = "record of the log's ends"
# None: KEPT alone. A number: KEPT, but only of the entries up to it, which the hub has. Or _BY_AGE, at a hub.
_BOUND, _BY_AGE = "bound of the log", "by age"
_BOUND_STEP = 1000
_BEFORE_ALL = -(2**63)  # A forged entry may have any key.


class NewEntry(NamedTuple):
    kind: str
    event: str
    subject: str | None  # a log key
    details: dict[str, Any]
    note: str | None = None
    time: str | None = None  # Left out, now.


class AuditLog:
    def __init__(self, store: Store, kept: Mapping[str, int] = KEPT) -> None:
        self._store = store
        self._kept = kept

    def begin(self) -> None:
        self._store.remember(_CHAINS, {kind: {"first": 1, "last": 0, "hash": ""} for kind in KEPT})

    def keep_after(self, key: int | None, *, lazily: bool = False) -> None:
        """No bound drops a later entry. `lazily` spares the disk a write for each."""
        if not lazily or not 0 <= (key or 0) - self._store.recall(_BOUND) < _BOUND_STEP:
            self._store.remember(_BOUND, key)

    @property
    def kept_after(self) -> int:
        """At a joined gate."""
        return self._store.recall(_BOUND)

    def bound_by_age(self) -> None:
        self._store.remember(_BOUND, _BY_AGE)

    @property
    def is_a_hubs(self) -> bool:
        return self._store.recall(_BOUND) == _BY_AGE

    def drop_older_than(self, time: str) -> None:
        """By when each reached this log, since a gate's clock may be wrong."""
        query = "SELECT number, time, details FROM audit WHERE kind = ? AND number > ? ORDER BY number"
        for kind in KEPT:
            rows = self._store.paged(query, kind)
            old = takewhile(lambda row: json.loads(row[2]).get("received", row[1]) < time, rows)
            for number, *_ in deque(old, maxlen=1):
                with self._store.writing():
                    chains = self._store.recall(_CHAINS)
                    chains[kind]["first"] = max(chains[kind]["first"], number + 1)
                    self._store.remember(_CHAINS, chains)
                    self._store.db.execute("DELETE FROM audit WHERE kind = ? AND number <= ?", [kind, number])

    def record(self, decision: Decision, note: str | None = None) -> int:
        """Returns the entry's key."""
        details: dict[str, Any] = {"mode": decision.mode, "score": decision.score}
        details["channel_scores"] = decision.channel_scores
        if decision.threshold is not None:
            details["threshold"] = decision.threshold
        if decision.nearest:
            details["nearest"] = decision.nearest.log_key
        with self._store.writing():
            subject = decision.subject
            log_key = subject.log_key if subject else None
            key = self.extend([NewEntry(decision.word, decision.reason, log_key, details, note)])
            if decision.accepted and subject and (member := People(self._store).with_key(subject.key)):
                People(self._store).note_seen(member)
        return key

    def admin(
        self, action: str, actor: str, member: Member | None = None, note: str | None = None, **details: Any
    ) -> None:
        """Details are stored in the clear. Whatever a user typed belongs in the note, which is sealed."""
        self.extend([NewEntry("admin", action, member.log_key if member else None, {"user": actor} | details, note)])

    def extend(self, entries: Iterable[NewEntry]) -> int:
        """Returns the last one's key."""
        store, rows = self._store, []
        with store.writing():
            chains, bound, key = store.recall(_CHAINS), store.recall(_BOUND), latest_key(store)
            for kind, event, subject, details, note, time in entries:
                if time is None:
                    time, is_believed, _ = Timekeeper(store).note()
                    details = details if is_believed else details | {"clock": "untrusted"}
                chain, key = chains[kind], key + 1
                row = [key, time, kind, chain["last"] + 1, event, subject, json.dumps(details), chain["hash"]]
                digest = entry_hash(store, row, has_note=note is not None)
                sealed = None if note is None else self._seal_note(digest, note)
                rows.append([*row, digest, sealed, *filed_under(kind, event, details)])
                chain |= {"last": chain["last"] + 1, "hash": digest}
            store.db.executemany("INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
            for kind in {str(row[2]) for row in rows}:
                chain = chains[kind]
                if bound != _BY_AGE and (first := chain["last"] + 1 - self._kept[kind]) > chain["first"]:
                    chain["first"] = first
                    dropped = [kind, first, key if bound is None else bound]
                    store.db.execute("DELETE FROM audit WHERE kind = ? AND number < ? AND key <= ?", dropped)
            store.remember(_CHAINS, chains)
        return key

    @contextmanager
    def erasing(self, member: Member) -> Iterator[None]:
        """A transaction. The notes are searched before it: on a large site, every writer would wait for a minute."""
        searched = latest_key(self._store)
        found = self._notes_on(member, _BEFORE_ALL)
        with self._store.writing():
            self._store.memo[_names_of(member)] = searched, found
            yield

    def blank_notes_on(self, member: Member) -> None:
        """Those that name them or their card, as the reason for an `open` may. Within the caller's transaction."""
        searched, found = self._store.memo.get(_names_of(member), (_BEFORE_ALL, []))
        self._blank(found + self._notes_on(member, searched))

    def blank_notes_of(self, event: str, after: int, last: int) -> None:
        query = f"SELECT {COLUMNS} FROM audit WHERE note IS NOT NULL AND event = ? AND key <= ? AND key > ? ORDER BY 1"
        entries = (read_entry(self._store, row) for row in self._store.paged(query, event, last, after=after))
        if noted := [each for each in entries if each.note != BLANKED]:
            with self._store.writing():
                self._blank(noted)

    def _blank(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            blank = self._seal_note(entry.hash, BLANKED)
            self._store.db.execute(
                "UPDATE audit SET note = ? WHERE key = ? AND hash = ?", [blank, entry.key, entry.hash]
            )
            self._store.overwritten.add("audit")

    def _notes_on(self, member: Member, after: int) -> list[Entry]:
        namesakes = cache(lambda: namesakes_of(member, People(self._store).readable()))
        rows = self._store.paged(
            f"SELECT {COLUMNS} FROM audit WHERE note IS NOT NULL AND key > ? ORDER BY key", after=after
        )
        noted = (read_entry(self._store, row) for row in rows)
        return [
            each
            for each in noted
            if each.note and (each.subject == member.log_key or mentions(each.note, member, namesakes))
        ]

    def entries(self) -> Iterator[Entry]:
        """Oldest first."""
        rows = self._store.paged(f"SELECT {COLUMNS} FROM audit WHERE key > ? ORDER BY key", after=_BEFORE_ALL)
        return (read_entry(self._store, row) for row in rows)

    def verify(self) -> list[str]:
        """What is wrong with the log. The gate may go on adding to it meanwhile."""
        ends = self._store.recall(_CHAINS)
        reached = dict.fromkeys(ends, (0, ""))
        problems = []
        for entry in self.entries():
            if not entry.intact:
                problems.append(f"entry {entry.key} was altered or forged")
                if entry.kind in reached and entry.number == reached[entry.kind][0] + 1:
                    reached[entry.kind] = entry.number, entry.hash  # So it is not told of again, as missing.
                continue
            if entry.details.get("gap"):
                problems.append(f"gate {entry.details['gate']}: its log is broken before entry {entry.key}")
            number, digest = reached[entry.kind]
            end = ends[entry.kind]
            if entry.number != number + 1:
                problems += self._gap(entry.kind, number, entry.number - 1, f"before entry {entry.key}")
            elif entry.previous != digest or (entry.number == end["last"] and entry.hash != end["hash"]):
                problems.append(f"entry {entry.key} belongs to another copy of the log")
            reached[entry.kind] = entry.number, entry.hash
        for kind, (number, _) in reached.items():
            problems += self._gap(kind, number, ends[kind]["last"], "at the end")
        return problems

    def _gap(self, kind: str, after: int, last: int, where: str) -> list[str]:
        lost = last - max(after, self._store.recall(_CHAINS)[kind]["first"] - 1)
        return [f"{kind} entries missing {where}: {lost:,}"] if lost > 0 else []

    def _seal_note(self, digest: str, note: str) -> bytes:
        return self._store.cipher.seal(note_place(digest), note.encode(errors="backslashreplace"))


def _names_of(member: Member) -> str:
    return f"notes on {member.log_key, member.person, member.name, member.given_card}"
