"""An open store: its connection, its key and its transactions."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self

from device.site.clock import Reading, read_clock
from device.site.folder import Site
from device.store import withdrawals
from device.store.key import Cipher

# A reader blocks the gate's next decision, so a long read is made in steps of this many rows.
PAGE_ROWS = 1000

OnProgress = Callable[[int, int], None]  # people done, and in all


class Store:
    def __init__(self, site: Site, db: sqlite3.Connection, cipher: Cipher) -> None:
        self.site = site
        self.db = db
        self.cipher = cipher
        self.read_clock: Callable[[], Reading] = read_clock
        self.withdrawn: list[withdrawals.Event] = []  # in this transaction, to be noted once it has committed

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.db.close()

    @contextmanager
    def writing(self, *, exclusive: bool = False) -> Iterator[None]:
        """All or nothing. It takes the write lock first: two that each began by reading could only deadlock.

        `exclusive` waits for the readers first too, so that none of them can hold up the commit.
        """
        nested, earlier = self.db.in_transaction, len(self.withdrawn)
        self.db.execute("SAVEPOINT inner" if nested else "BEGIN EXCLUSIVE" if exclusive else "BEGIN IMMEDIATE")
        try:
            yield
            self.db.execute("RELEASE inner" if nested else "COMMIT")
        except BaseException:
            del self.withdrawn[earlier:]
            if not nested:
                self.db.rollback()
            elif self.db.in_transaction:  # A full disk rolls everything back by itself.
                self.db.execute("ROLLBACK TO inner")
                self.db.execute("RELEASE inner")
            raise
        if self.withdrawn and not nested:
            withdrawals.note(self.site, self.withdrawn)
            self.withdrawn.clear()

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
        rows = self.rows("SELECT sealed FROM state WHERE name = ?", name)
        return json.loads(self.cipher.unseal(name, rows[0][0] if rows else b""))

    def remember(self, name: str, value: object) -> None:
        sealed = self.cipher.seal(name, json.dumps(value).encode())
        self.db.execute("INSERT OR REPLACE INTO state VALUES (?, ?)", [name, sealed])
