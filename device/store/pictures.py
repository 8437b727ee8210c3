"""Pictures of faces that were refused, at a site that has chosen to keep them for a few days. No backup holds them.

A database keeps deleted bytes, so each day's pictures are sealed under a salt of their own, which goes with them.
"""

import os
import time
from datetime import datetime

from device.site import DAY_S
from device.site.clock import TOLERANCE_S
from device.store.entries import Entry
from device.store.store import Store

MOST_DAYS = 14
MOST_KEPT = 1000
_DAYS, _ERASED_AT = "days for which pictures are kept", "time at which pictures were erased"
_SALT_BYTES = 16


class Pictures:
    def __init__(self, store: Store) -> None:
        self._store = store

    @property
    def days(self) -> int:
        """0 keeps none."""
        return self._store.recall(_DAYS) if self._store.has_state(_DAYS) else 0

    def keep_for(self, days: int) -> None:
        with self._store.writing():
            self._store.remember(_DAYS, days)
            self.expire()

    def put(self, entry: Entry, jpeg: bytes) -> None:
        store, now_s = self._store, time.time()
        with store.writing():
            erased_s = store.recall(_ERASED_AT) if store.has_state(_ERASED_AT) else 0
            # One that was on its way during an erasure could be of that person.
            if not self.days or datetime.fromisoformat(entry.time).timestamp() <= erased_s <= now_s:
                return
            taken_s, new_salt = int(now_s), os.urandom(_SALT_BYTES)
            day = taken_s // DAY_S
            store.db.execute("INSERT INTO picture_salts VALUES (?, ?) ON CONFLICT DO NOTHING", [day, new_salt])
            salt = store.value("SELECT salt FROM picture_salts WHERE day = ?", day)
            row = [entry.hash, taken_s, store.cipher.seal(_place(entry, taken_s), jpeg, salt)]
            store.db.execute("INSERT INTO pictures VALUES (?, ?, ?) ON CONFLICT DO NOTHING", row)
            latest = f"SELECT entry_hash FROM pictures ORDER BY taken_s DESC LIMIT {MOST_KEPT}"
            store.db.execute(f"DELETE FROM pictures WHERE entry_hash NOT IN ({latest})")

    def of(self, entry: Entry) -> bytes | None:
        query = f"""SELECT taken_s, sealed, salt FROM pictures JOIN picture_salts ON day = taken_s / {DAY_S}
            WHERE entry_hash = ? AND taken_s BETWEEN ? AND ?"""
        for taken_s, sealed, salt in self._store.rows(query, entry.hash, *self._span_s()):
            return self._store.cipher.unseal(_place(entry, taken_s), sealed, salt)
        return None

    def expire(self) -> None:
        self._delete("taken_s NOT BETWEEN ? AND ?", *self._span_s())

    def erase(self) -> None:
        """All of them: a refused face has no name, so any could be of whoever is being erased."""
        if self.days:
            self._store.remember(_ERASED_AT, time.time())
            self._delete("true")

    def _span_s(self) -> tuple[float, float]:
        """A clock that is put back must not keep a picture for longer."""
        now_s, days = time.time(), self.days
        return (now_s - days * DAY_S, now_s + TOLERANCE_S) if days else (0, 0)

    def _delete(self, condition: str, *values: float) -> None:
        store = self._store
        with store.writing():
            store.db.execute(f"DELETE FROM pictures WHERE {condition}", values)
            unused = f"DELETE FROM picture_salts WHERE day NOT IN (SELECT taken_s / {DAY_S} FROM pictures)"
            if store.db.execute(unused).rowcount:
                store.overwritten.add("picture_salts")


def _place(entry: Entry, taken_s: int) -> str:
    return f"picture of {entry.hash} at {taken_s}"
