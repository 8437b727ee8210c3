"""Small sealed values that are no part of the directory, and go to no gate: admins, sessions, webhooks and the like."""

import json
import time
from typing import Any

from device.store.store import Store

_STANDING = "SELECT name, expires_s, sealed FROM documents WHERE kind = ? AND (expires_s IS NULL OR expires_s > ?)"


class Documents:
    """Those of one kind. A name is stored in the clear, so let it be a digest where it is a secret or a person's."""

    def __init__(self, store: Store, kind: str) -> None:
        self._store, self._kind = store, kind

    def get(self, name: str) -> Any:
        """None, if there is none or it has expired."""
        return self._open(self._store.rows(f"{_STANDING} AND name = ?", self._kind, time.time(), name)).get(name)

    def all(self) -> dict[str, Any]:
        return self._open(self._store.rows(f"{_STANDING} ORDER BY name", self._kind, time.time()))

    def put(self, name: str, value: object, *, lasts_s: float | None = None) -> None:
        expires_s = None if lasts_s is None else time.time() + lasts_s
        sealed = self._store.cipher.seal(self._place(name, expires_s), json.dumps(value).encode())
        with self._store.writing():
            self._store.db.execute(
                """INSERT INTO documents VALUES (?, ?, ?, ?)
                ON CONFLICT (kind, name) DO UPDATE SET expires_s = excluded.expires_s, sealed = excluded.sealed""",
                [self._kind, name, expires_s, sealed],
            )

    def delete(self, name: str) -> None:
        with self._store.writing():
            self._store.db.execute("DELETE FROM documents WHERE kind = ? AND name = ?", [self._kind, name])

    def _open(self, rows: list[Any]) -> dict[str, Any]:
        unseal = self._store.cipher.unseal
        return {name: json.loads(unseal(self._place(name, expires_s), sealed)) for name, expires_s, sealed in rows}

    def _place(self, name: str, expires_s: float | None) -> str:
        """With the expiry, so that nobody can put that off without the key."""
        return f"{self._kind} {name}" + ("" if expires_s is None else f" until {int(expires_s)}")


def drop_expired(store: Store) -> None:
    with store.writing():
        store.db.execute("DELETE FROM documents WHERE expires_s <= ?", [time.time()])


def end_account(store: Store, generation: str) -> None:
    """So that no backup or old copy of the store gives it back as it was. Within the transaction that ends it."""
    store.revocations.append(store.journal.ended_line(generation))


def drop_ended_accounts(store: Store) -> None:
    ended = store.journal.read_ended()
    for accounts in (Documents(store, kind) for kind in ("admin", "token") if ended):
        for name, account in accounts.all().items():
            if account["generation"] in ended:
                accounts.delete(name)


def lasting_documents(store: Store) -> dict[str, dict[str, Any]]:
    """Those that never expire, by kind and name."""
    lasting = store.rows("SELECT kind, name FROM documents WHERE expires_s IS NULL")
    found: dict[str, dict[str, Any]] = {}
    for kind, name in lasting:
        found.setdefault(kind, {})[name] = Documents(store, kind).get(name)
    return found
