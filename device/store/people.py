"""People's sealed records, and the ways to find one. To change one, see changes.py."""

import json
import os
import unicodedata
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from device.directory import Member, Record, from_json, normal_form, to_json
from device.directory.record import EVERYONE
from device.site import NotFound
from device.store.key import Tampered
from device.store.store import ONE_OF, Store
from device.store.timekeeping import Timekeeper

# An accept rewrites a record only if it is older than this: retention counts in days.
_SEEN_STEP_S = 3600
_SALT_BYTES = 16
_SEALED = "SELECT key, sealed, salt FROM people LEFT JOIN salts ON person_key = key"


class People:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._digest = store.cipher.digest

    def count(self) -> int:
        return self._store.value("SELECT count(*) FROM people")

    def __iter__(self) -> Iterator[Member]:
        """In the order in which they were added."""
        return (self._open(*row) for row in self._store.paged(f"{_SEALED} WHERE key > ? ORDER BY key"))

    def readable(self) -> Iterator[Member]:
        """The same, without the damaged."""
        for row in self._store.paged(f"{_SEALED} WHERE key > ? ORDER BY key"):
            with suppress(Tampered):
                yield self._open(*row)

    def check(self) -> None:
        """Raises if a record is damaged."""
        deque(self, maxlen=0)

    def everyone(self) -> list[Member]:
        return sorted(self, key=lambda member: member.person)

    def get(self, person: str) -> Member:
        if member := self.find(person):
            return member
        raise NotFound(f"nobody is enrolled as '{person}'. See who is with `facegate people list`.")

    def find(self, person: str) -> Member | None:
        return next(iter(self.named(person)), None)

    def named(self, person: str) -> list[Member]:
        """At most one, unless an earlier release took two Unicode forms for two names. The exact form comes first."""
        found = [member for digest in self._digests(person) for member in self.where("person_digest = ?", digest)]
        for member in found:
            _check_index(member, normal_form(member.person) == normal_form(person))
        return sorted(found, key=lambda member: member.person != person)

    def with_keys(self, keys: Sequence[int]) -> list[Member]:
        return self.where(f"key IN ({', '.join('?' * len(keys))})", *keys) if keys else []

    def with_uids(self, uids: Sequence[str | None]) -> list[Member]:
        return self.where(f"uid {ONE_OF}", json.dumps(uids)) if uids else []

    def with_log_keys(self, log_keys: Iterable[str]) -> list[Member]:
        return self.where(f"log_key {ONE_OF}", json.dumps(list(log_keys)))

    def changed_since(self, revision: int, up_to: int = 2**63 - 1) -> Iterator[tuple[int, int, list[str]]]:
        """Each one's revision, key and groups, from the index alone."""
        query = """SELECT revision, key, access FROM changes JOIN people ON key = person_key
            WHERE revision <= ? AND revision > ? ORDER BY revision"""
        for changed, key, access in self._store.paged(query, up_to, after=revision):
            yield changed, key, [EVERYONE] if access is None else access.split(",")

    def records_since(self, revision: int) -> Iterator[tuple[int, Member | None]]:
        """The key and record of each who has changed. One who is gone or damaged has no record."""
        query = """SELECT revision, changes.person_key, sealed, salt FROM changes
            LEFT JOIN people ON key = changes.person_key LEFT JOIN salts ON salts.person_key = key
            WHERE revision > ? ORDER BY revision"""
        for _, key, sealed, salt in self._store.paged(query, after=revision):
            try:
                yield key, sealed and self._open(key, sealed, salt)
            except Tampered:
                yield key, None

    def gone_since(self, revision: int, up_to: int = 2**63 - 1) -> Iterator[str]:
        """The uid of each tombstone."""
        query = "SELECT revision, uid FROM tombstones WHERE revision <= ? AND revision > ? ORDER BY revision"
        return (uid for _, uid in self._store.paged(query, up_to, after=revision))

    def holder_of(self, card: int) -> Member | None:
        return self._one("card", card, "card_digest", self._digest("card", card))

    def ever_given(self, card: int) -> list[Member]:
        digest = self._digest("card", card)
        # With OR in place of the union, PostgreSQL would read everyone.
        keys = """SELECT key FROM people WHERE card_digest = ?
            UNION ALL SELECT person_key FROM former_cards WHERE card_digest = ?"""
        return self.where(f"key IN ({keys})", digest, digest)

    def with_uid(self, uid: str) -> Member | None:
        return self._one("uid", uid, "uid", uid)

    def with_key(self, key: int) -> Member | None:
        return self._one("key", key, "key", key)

    def with_log_key(self, log_key: str) -> Member | None:
        return self._one("log_key", log_key, "log_key", log_key)

    def next_waiting(self) -> Member | None:
        """In the order in which they were added. Nobody expects someone suspended, or a visitor."""
        rows = self._store.paged(f"{_SEALED} WHERE waiting AND key > ? ORDER BY key")
        members = (self._open(*row) for row in rows)
        return next((each for each in members if each.waiting and not (each.suspended or each.visitor)), None)

    def visitors(self, last_day_before: str, seen_by_s: float) -> Iterator[Member]:
        """Those whose last day is before the one, and who have not been seen since the other. Not the damaged."""
        query = """SELECT key, sealed, salt FROM visitors JOIN people ON key = visitors.person_key
            JOIN salts ON salts.person_key = key WHERE until < ? AND seen_s <= ? AND visitors.person_key > ?
            ORDER BY visitors.person_key"""
        for row in self._store.paged(query, last_day_before, seen_by_s):
            with suppress(Tampered):
                member = self._open(*row)
                if member.visitor and member.until < last_day_before and member.seen_s <= seen_by_s:
                    yield member

    def warned(self) -> int:
        """How many are marked for erasure."""
        return self._store.value("SELECT count(*) FROM people WHERE warned_s >= 0")

    def where(self, condition: str, *values: object) -> list[Member]:
        return [self._open(*row) for row in self._store.rows(f"{_SEALED} WHERE {condition}", *values)]

    def tombstone(self, uid: str) -> Record:
        """What is known of someone who is not here: that they were erased, what was taken from them, or nothing."""
        for (sealed,) in self._store.rows("SELECT sealed FROM tombstones WHERE uid = ?", uid):
            return Record(**from_json(json.loads(self._store.cipher.unseal(f"tombstone of {uid}", sealed))))
        return Record(uid=uid)

    def was_erased(self, person: str) -> bool:
        """Until someone is enrolled under that name again."""
        query = "SELECT 1 FROM tombstones WHERE person_digest = ?"
        return any(self._store.rows(query, digest) for digest in self._digests(person))

    def note_seen(self, member: Member) -> None:
        """The member must have been read in this transaction."""
        now_s = Timekeeper(self._store).running_s()
        if member.warned_s is not None or now_s - member.seen_s > _SEEN_STEP_S:
            self.write(replace(member, seen_s=now_s, warned_s=None))

    def write(self, member: Member, *, as_spelt: bool = False) -> Member:
        """Within the caller's transaction, in which the member must have been read.

        A newcomer's name is indexed in normal form, unless `as_spelt`: an earlier release may hold it in two.
        """
        db = self._store.db
        card = None if member.card is None else self._digest("card", member.card)
        indexed = [card, member.waiting, member.seen_s, member.warned_s]
        access = ",".join(member.access)
        if member.key:
            sealed = self._seal(member, self.salt(member.key))
            update = "UPDATE people SET card_digest = ?, waiting = ?, seen_s = ?, warned_s = ?, sealed = ?, access = ?"
            db.execute(f"{update} WHERE key = ?", [*indexed, sealed, access, member.key])
        else:
            salt = os.urandom(_SALT_BYTES)
            name = self._digest("person", member.person if as_spelt else normal_form(member.person))
            member = replace(member, key=self._store.value("SELECT coalesce(max(person_key), 0) + 1 FROM salts"))
            db.execute("INSERT INTO salts VALUES (?, ?)", [member.key, salt])
            row = [member.key, member.uid, member.log_key, name, *indexed, self._seal(member, salt), access]
            db.execute("INSERT INTO people VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
            db.execute("DELETE FROM tombstones WHERE uid = ?", [member.uid])
            for digest in self._digests(member.person):
                db.execute("UPDATE tombstones SET person_digest = NULL WHERE person_digest = ?", [digest])
        if "visitor" in member.fields:
            db.execute("DELETE FROM visitors WHERE person_key = ?", [member.key])
            if member.visitor:
                db.execute("INSERT INTO visitors VALUES (?, ?)", [member.key, member.until])
        for former in member.cards.keys() - {member.card}:
            row = [self._digest("card", former), member.key]
            db.execute("INSERT INTO former_cards VALUES (?, ?) ON CONFLICT DO NOTHING", row)
        return member

    def write_tombstone(self, record: Record, revision: int, person_digest: str | None) -> None:
        sealed = self._store.cipher.seal(f"tombstone of {record.uid}", json.dumps(to_json(record)).encode())
        self._store.db.execute(
            """INSERT INTO tombstones VALUES (?, ?, ?, ?)
            ON CONFLICT (uid) DO UPDATE SET revision = excluded.revision, sealed = excluded.sealed""",
            [record.uid, revision, person_digest, sealed],
        )

    def salt(self, key: int) -> bytes:
        return self._store.value("SELECT salt FROM salts WHERE person_key = ?", key)

    def shred(self, key: int) -> None:
        """Nothing that was sealed for them so far can be read again, even with the site's key."""
        self._store.db.execute("UPDATE salts SET salt = ? WHERE person_key = ?", [os.urandom(_SALT_BYTES), key])

    def _digests(self, person: str) -> list[str]:
        if person.isascii():
            return [self._digest("person", person)]
        forms = {person, normal_form(person), unicodedata.normalize("NFD", person)}
        return [self._digest("person", form) for form in sorted(forms)]

    def _one(self, field: str, value: object, column: str, indexed: object) -> Member | None:
        for member in self.where(f"{column} = ?", indexed):
            _check_index(member, getattr(member, field) == value)
            return member
        return None

    def _seal(self, member: Member, salt: bytes) -> bytes:
        # Running time begins at 0, so to be warned then is not the same as not to be.
        parts = to_json(member) | {"warned_s": member.warned_s}
        return self._store.cipher.seal(record_place(member.key), json.dumps(parts).encode(), salt)

    def _open(self, key: int, sealed: bytes, salt: bytes) -> Member:
        return Member(**from_json(json.loads(self._store.cipher.unseal(record_place(key), sealed, salt).decode())))


def record_place(key: int) -> str:
    return f"record {key}"


def _check_index(member: Member, is_right: bool) -> None:
    if not is_right:
        raise Tampered(f"the store's index of {record_place(member.key)} was altered. Restore it from a backup.")
