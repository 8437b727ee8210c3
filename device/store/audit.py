"""The audit log. Each kind of entry is a chain of keyed hashes with a bound of its own, so no flood hides another kind.

An entry knows a person only by a random key, and so still verifies when they have been erased.
"""

import json
import os
import pwd
import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from device.directory.member import Member
from device.site.clock import rfc3339
from device.site.folder import Site
from device.store.database import open_store
from device.store.entries import COLUMNS, Entry, entry_hash, latest_key, note_place, read_entry
from device.store.records import Records
from device.store.store import Store
from device.store.timekeeping import Timekeeper

if TYPE_CHECKING:
    from device.directory.decision import Decision

# Decisions: three months at a door passed 1,000 times a day. Admin: loading and enrolling the largest site, twice.
KEPT = {"accept": 100_000, "reject": 100_000, "admin": 200_000}
BLANKED = "(erased)"
_CHAINS = "record of the log's ends"
_SHORTEST_NAME = 3  # Initials and particles would blank notes on other things.


class AuditLog:
    def __init__(self, store: Store, kept: Mapping[str, int] = KEPT) -> None:
        self._store = store
        self._kept = kept

    def begin(self) -> None:
        self._store.remember(_CHAINS, {kind: {"first": 1, "last": 0, "hash": ""} for kind in KEPT})

    def record(self, decision: "Decision") -> None:
        details = {"mode": decision.mode, "score": decision.score, "channel_scores": decision.channel_scores}
        with self._store.writing():
            self.append(decision.word, decision.reason, decision.subject, details)
            if decision.accepted and decision.subject:
                Records(self._store).note_seen(decision.subject.key)

    def admin(
        self,
        action: str,
        member: Member | None = None,
        note: str | None = None,
        user: str | None = None,
        **details: Any,
    ) -> None:
        """Details are stored in the clear. Whatever a user typed belongs in the note, which is sealed."""
        with self._store.writing():
            self.append("admin", action, member, {"user": user or acting_user()} | details, note)

    def carry(self, entry: Entry, member: Member | None) -> None:
        """Adds an entry from another copy of this log."""
        with self._store.writing():
            subject = member.log_key if member else entry.subject
            details = entry.details | ({} if entry.intact else {"altered": True})
            self.append(entry.kind, entry.event, subject, details, entry.note, entry.time)

    def append(
        self,
        kind: str,
        event: str,
        subject: Member | str | None,
        details: dict[str, Any],
        note: str | None = None,
        time: str | None = None,
    ) -> None:
        """Within the caller's transaction."""
        store = self._store
        if time is None:
            now, believed = Timekeeper(store).note()
            time, details = rfc3339(now), details | ({} if believed else {"clock": "untrusted"})
        chains = store.recall(_CHAINS)
        chain = chains[kind]
        key = latest_key(store) + 1
        log_key = subject.log_key if isinstance(subject, Member) else subject
        number = chain["last"] + 1
        row = [key, time, kind, number, event, log_key, json.dumps(details), chain["hash"]]
        digest = entry_hash(store, row, has_note=note is not None)
        sealed = None if note is None else self._seal_note(digest, note)
        store.db.execute("INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", [*row, digest, sealed])
        chain |= {"first": max(chain["first"], number + 1 - self._kept[kind]), "last": number, "hash": digest}
        store.db.execute("DELETE FROM audit WHERE kind = ? AND number < ?", [kind, chain["first"]])
        store.remember(_CHAINS, chains)

    def blank_notes_on(self, member: Member) -> None:
        """Those that name them or their card, as the reason for an `open` may. Within the caller's transaction."""
        names = [word for word in re.findall(r"[^\W_]+", member.name or "") if len(word) >= _SHORTEST_NAME]
        words = [member.person, member.name, member.card, *names]
        choices = "|".join(re.escape(str(word)) for word in words if word is not None)
        mention = re.compile(rf"(?<![^\W_])0*(?:{choices})(?![^\W_])", re.IGNORECASE)
        for row in self._store.rows(f"SELECT {COLUMNS} FROM audit WHERE note IS NOT NULL"):
            entry = read_entry(self._store, row)
            if entry.note and (entry.subject == member.log_key or mention.search(entry.note)):
                blank = self._seal_note(entry.hash, BLANKED)
                self._store.db.execute("UPDATE audit SET note = ? WHERE key = ?", [blank, entry.key])

    def entries(self) -> Iterator[Entry]:
        """Oldest first."""
        rows = self._store.paged(f"SELECT {COLUMNS} FROM audit WHERE key > ? ORDER BY key", after=-(2**63))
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


def log_action(site: Site, action: str, note: str | None = None, **details: Any) -> None:
    """For a command that has no other business with the store. Call it before the action takes effect."""
    with open_store(site) as store:
        AuditLog(store).admin(action, note=note, **details)


def acting_user() -> str:
    try:
        user = pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        user = f"uid {os.getuid()}"
    caller = os.environ.get("SUDO_USER")
    return f"{caller} as {user}" if caller and caller != user else user
