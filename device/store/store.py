"""An open store: its connection, its key and its transactions."""

import fcntl
import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Self

from device.site import DiskFull, Reading, Site, open_descriptor, read_clock, try_lock
from device.store.journal import Journal
from device.store.key import Cipher

# A reader blocks the gate's next decision, so a long read is made in steps of this many rows.
PAGE_ROWS = 1000
# Ample for one decision's rollback journal.
LEAST_FREE_BYTES = 256_000
# The name of the state that says how much of the journal of revocations the store holds.
JOURNALLED = "bytes journalled"
# A test against any number of strings, which are given as one JSON list.
ONE_OF = "IN (SELECT value FROM json_each(?))"
# The same, to sift many rows with no index: PostgreSQL would go through the whole list for each.
AMONG = "IN (SELECT atom FROM json_each(?)) IS TRUE"
# The tables that no backup holds, since it would outlive their few days.
NEVER_COPIED = "pictures", "picture_salts"
# A turn's commit, for which a gate may have to wait, stays well under a tenth of a second.
_TURN_S, _LOOK_EVERY_S, _LONGEST_PAUSE_S = 0.4, 0.01, 1.0
_QUEUE_TRIES = 100
_BULK_CACHE_KB = 32_000


class Store:
    def __init__(self, site: Site, db: Any, cipher: Cipher) -> None:
        """`db` is an SQLite connection or, at a large hub, a `Postgres`."""
        self.site = site
        self.is_on_device = isinstance(db, sqlite3.Connection)
        self.db = db
        self.cipher = cipher
        self.journal = Journal(site.journal_file, cipher)
        self.read_clock: Callable[[], Reading] = read_clock
        # The rest lasts for one transaction.
        self.memo: dict[str, Any] = {}  # what need be worked out only once in it
        self.revocations: list[bytes] = []  # lines for the journal
        self.overwritten: set[str] = set()  # tables whose old content must not linger
        self._changed_state: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.db.close()

    @contextmanager
    def writing(self, *, exclusive: bool = False) -> Iterator[None]:
        """All or nothing. Inside another such block it is part of that one, so check first, and then write.

        `exclusive` waits for the readers first too, so that none of them can hold up the commit.
        """
        if self.db.in_transaction:
            yield
            return
        try:
            with self._queue() as queue:
                for _ in range(_QUEUE_TRIES):  # Whoever looks at the queue holds it for an instant.
                    if try_lock(queue, fcntl.LOCK_SH):
                        break
                    time.sleep(_LOOK_EVERY_S / 4)
                # The lock comes first: two that each began by reading could only deadlock.
                self.db.execute("BEGIN EXCLUSIVE" if exclusive else "BEGIN IMMEDIATE")
            yield
            self._commit()
        except sqlite3.Error as error:  # On a full disk, SQLite may say only that it cannot open or write a file.
            if free_bytes(self.site.store_file.parent) < LEAST_FREE_BYTES:
                raise DiskFull(f"the disk of {self.site.root} is full. Free some space.") from error
            raise
        finally:
            self.db.rollback()
            for kept in self.memo, self.revocations, self.overwritten, self._changed_state:
                kept.clear()

    def in_turns[Item](self, change: Callable[[Item], object], items: Iterable[Item]) -> None:
        """A commit costs more than a change, so each takes many. A turn ends early for a gate that wants to write."""
        items = iter(items)
        # Pages that spill from the cache are written at once, and that shuts out readers until the commit.
        self.db.execute(f"PRAGMA cache_size = -{_BULK_CACHE_KB}")
        while True:
            with self.writing():
                began_s = looked_s = time.monotonic()
                for item in items:
                    change(item)
                    if (now_s := time.monotonic()) - looked_s >= _LOOK_EVERY_S:
                        looked_s = now_s
                        if now_s - began_s >= _TURN_S or self._someone_waits():
                            break
                else:
                    return
            while self._someone_waits() and time.monotonic() - looked_s < _LONGEST_PAUSE_S:
                time.sleep(_LOOK_EVERY_S / 4)

    def rows(self, query: str, *values: object) -> list[Any]:
        """All at once: a cursor left open would hold the read lock."""
        return self.db.execute(query, values).fetchall()

    def value(self, query: str, *values: object) -> Any:
        """The one column of the query's one row."""
        return self.rows(query, *values)[0][0]

    def paged(self, query: str, *values: object, after: int = 0) -> Iterator[Any]:
        """The query's last parameter is where to go on from, and it is ordered by that, its first column."""
        while rows := self.rows(f"{query} LIMIT {PAGE_ROWS}", *values, after):
            yield from rows
            after = rows[-1][0]

    def recall(self, name: str) -> Any:
        """One of the few sealed values that belong to the store as a whole."""
        if name in self.memo:
            return self.memo[name]
        rows = self.rows("SELECT sealed FROM state WHERE name = ?", name)
        value = json.loads(self.cipher.unseal(name, rows[0][0] if rows else b""))
        return self.memo.setdefault(name, value) if self.db.in_transaction else value

    def recall_any(self, names: Iterable[str]) -> dict[str, Any]:
        """Those that were there when this transaction began, in one query."""
        rows = self.rows(f"SELECT name, sealed FROM state WHERE name {ONE_OF}", json.dumps(list(names)))
        return {name: json.loads(self.cipher.unseal(name, sealed)) for name, sealed in rows}

    def has_state(self, name: str) -> bool:
        return name in self.memo or bool(self.rows("SELECT 1 FROM state WHERE name = ?", name))

    def remember(self, name: str, value: object) -> None:
        with self.writing():
            self.memo[name] = value
            self._changed_state.add(name)

    def latest_revision(self) -> int:
        return self.value("SELECT coalesce(max(revision), 0) FROM changes")

    def has_stood_at(self, revision: int) -> bool:
        """Not if the revision was made after the copy to which this store has since gone back."""
        is_committed = bool(self.rows("SELECT 1 FROM commits WHERE revision = ?", revision))
        return is_committed or revision == self.latest_revision()

    def note_change(self, key: int) -> int:
        """Gives a person the next revision. It keeps up with the clock, so that an old copy does not use one again."""
        latest = self.memo.get("revision") or max(self.latest_revision(), time.time_ns() // 1000)
        revision = self.memo["revision"] = latest + 1
        update = "ON CONFLICT (person_key) DO UPDATE SET revision = excluded.revision"
        self.db.execute(f"INSERT INTO changes VALUES (?, ?) {update}", [revision, key])
        return revision

    def _commit(self) -> None:
        # Hubs on PostgreSQL share no folder, and so keep no journal. Their gates hand back what a restore forgets.
        if lines := b"".join(self.revocations) if self.is_on_device else b"":
            self.remember(JOURNALLED, self.recall(JOURNALLED) + len(lines))
        if "revision" in self.memo:
            self.db.execute("INSERT INTO commits VALUES (?) ON CONFLICT DO NOTHING", [self.memo["revision"]])
        if self._changed_state:
            self.db.executemany(
                "INSERT INTO state VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET sealed = excluded.sealed",
                [(name, self.cipher.seal(name, json.dumps(self.memo[name]).encode())) for name in self._changed_state],
            )
        with self.journal.appending(lines):
            self.db.execute("COMMIT")
        if self.overwritten and not self.is_on_device:
            self.db.scrub(sorted(self.overwritten))

    def _queue(self) -> AbstractContextManager[int]:
        """SQLite does not tell that someone waits for its lock, so whoever does holds a shared one on this folder."""
        return open_descriptor(self.site.store_file.parent, os.O_RDONLY)

    def _someone_waits(self) -> bool:
        with self._queue() as queue:
            return not try_lock(queue)


def free_bytes(folder: Path) -> int:
    disk = os.statvfs(folder)
    return (disk.f_bfree if os.geteuid() == 0 else disk.f_bavail) * disk.f_frsize
