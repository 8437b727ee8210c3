"""People's sealed records, and the ways to find one. Nothing here is logged: see people.py."""

import json
import os
from dataclasses import replace

from device.directory.member import Member
from device.store.key import Tampered
from device.store.store import Store
from device.store.timekeeping import Timekeeper
from pipeline.errors import BadInput

# An accept rewrites a record only if it is older than this: retention counts in days.
_SEEN_STEP_S = 3600
_SALT_BYTES = 16
_SEALED = "SELECT key, sealed, salt FROM people LEFT JOIN salts ON person_key = key"


class Records:
    def __init__(self, store: Store) -> None:
        self.store = store

    def count(self) -> int:
        return self.store.value("SELECT count(*) FROM people")

    def everyone(self) -> list[Member]:
        rows = self.store.paged(f"{_SEALED} WHERE key > ? ORDER BY key")
        return sorted((self._open(*row) for row in rows), key=lambda member: member.person)

    def find(self, person: str) -> Member | None:
        return self._one("person", person, "person_digest", self.store.cipher.digest("person", person))

    def holder_of(self, card: int) -> Member | None:
        return self._one("card", card, "card_digest", self.store.cipher.digest("card", card))

    def with_uid(self, uid: str) -> Member | None:
        return self._one("uid", uid, "uid", uid)

    def with_key(self, key: int) -> Member | None:
        return self._one("key", key, "key", key)

    def with_log_key(self, log_key: str) -> Member | None:
        return self._one("log_key", log_key, "log_key", log_key)

    def get(self, person: str) -> Member:
        if member := self.find(person):
            return member
        raise BadInput(f"nobody is enrolled as '{person}'. See who is with `facegate people list`.")

    def next_waiting(self) -> Member | None:
        """In the order in which they were added. Someone suspended is not expected."""
        rows = self.store.paged(f"{_SEALED} WHERE waiting AND key > ? ORDER BY key")
        return next((member for row in rows if (member := self._open(*row)).waiting and not member.suspended), None)

    def warned(self) -> int:
        """How many are marked for erasure."""
        return self.store.value("SELECT count(*) FROM people WHERE warned_s >= 0")

    def where(self, condition: str, *values: object) -> list[Member]:
        rows = self.store.rows(f"{_SEALED} WHERE {condition}", *values)
        return [self._open(*row) for row in rows]

    def renewed(self, member: Member) -> Member:
        """With their time unseen begun again."""
        return replace(member, seen_s=Timekeeper(self.store).running_s(), warned_s=None)

    def note_seen(self, key: int) -> None:
        if member := self.with_key(key):
            renewed = self.renewed(member)
            if member.warned_s is not None or renewed.seen_s - member.seen_s > _SEEN_STEP_S:
                self.write(renewed)

    def write(self, member: Member) -> Member:
        """Within the caller's transaction, in which the member must have been read."""
        cipher, db = self.store.cipher, self.store.db
        card = None if member.card is None else cipher.digest("card", member.card)
        columns = [member.uid, member.log_key, cipher.digest("person", member.person), card]
        if not member.key:
            added = db.execute("INSERT INTO people VALUES (NULL, ?, ?, ?, ?, 0, 0, NULL, '')", columns)
            member = replace(member, key=added.lastrowid or 0)
            db.execute("INSERT INTO salts VALUES (?, ?)", [member.key, os.urandom(_SALT_BYTES)])
        sealed = cipher.seal(_place(member.key), json.dumps(vars(member)).encode(), self.salt(member.key))
        db.execute(
            """UPDATE people SET person_digest = ?, card_digest = ?, waiting = ?, seen_s = ?, warned_s = ?, sealed = ?
            WHERE key = ?""",
            [*columns[2:], member.waiting, member.seen_s, member.warned_s, sealed, member.key],
        )
        return member

    def salt(self, key: int) -> bytes:
        return self.store.value("SELECT salt FROM salts WHERE person_key = ?", key)

    def shred(self, key: int) -> None:
        """Nothing that was sealed for them so far can be read again, even with the site's key."""
        self.store.db.execute("UPDATE salts SET salt = ? WHERE person_key = ?", [os.urandom(_SALT_BYTES), key])

    def note_change(self, key: int) -> None:
        """Has a running gate read their template again."""
        self.store.db.execute("INSERT OR REPLACE INTO changes (person_key) VALUES (?)", [key])

    def _one(self, field: str, value: object, column: str, indexed: object) -> Member | None:
        member = next(iter(self.where(f"{column} = ?", indexed)), None)
        if member and getattr(member, field) != value:
            raise Tampered(f"the store's index of {_place(member.key)} was altered. Restore it from a backup.")
        return member

    def _open(self, key: int, sealed: bytes, salt: bytes) -> Member:
        return Member.of(json.loads(self.store.cipher.unseal(_place(key), sealed, salt)))


def _place(key: int) -> str:
    return f"record {key}"
