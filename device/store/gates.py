"""The gates that a hub feeds, and what they have sent for an admin to look at."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from device.site.errors import NotFound
from device.store.store import ONE_OF, Store

LOG_END = "end of the log "  # With a gate's log id, the name of the state that says how much of it the hub has.
_RETIRED = {"enrolment", "enrolment_expires_s"}  # They are in the records of 0.3.0a1.


@dataclass(kw_only=True)
class GateRecord:
    name: str
    enrols: bool = False
    token_digest: str | None = None  # until it has joined
    token_expires_s: float = 0
    public_key: str | None = None
    log_id: str = ""  # Its log keeps this through leaving and joining again, so that no entry is taken twice.
    counters: dict[str, int] = field(default_factory=dict)  # of its latest request of each kind
    heard_s: float = 0
    confirmed: int = 0  # the revision up to which it has applied every withdrawal
    report: dict[str, Any] = field(default_factory=dict)  # how it says that it is
    may_offer: bool = False
    offer: dict[str, Any] | None = None  # once all of it has come
    takes_orders: bool = False  # Its release can open its door for the hub, and tells an enrolment's progress.


class Gates:
    def __init__(self, store: Store) -> None:
        self._store = store

    def all(self) -> list[GateRecord]:
        return self._where("true ORDER BY name")

    def names(self) -> list[str]:
        return [name for (name,) in self._store.rows("SELECT name FROM gates")]

    def offering(self) -> list[str]:
        """The names of those whose offer is open."""
        uploaded = self._where("name IN (SELECT gate FROM uploads WHERE kind = 'offer')")
        return [gate.name for gate in uploaded if gate.offer]

    def has(self, name: str) -> bool:
        return bool(self._named(name))

    def get(self, name: str) -> GateRecord:
        for gate in self._named(name):
            return gate
        raise NotFound(f"no gate is named '{name}'. See those that are with `facegate gates list`.")

    def with_token(self, digest: str) -> GateRecord | None:
        return next((gate for gate in self._where("token_digest = ?", digest) if gate.token_digest == digest), None)

    def by_key(self, public_keys: Sequence[str]) -> dict[str | None, GateRecord]:
        found = self._where(f"public_key {ONE_OF}", json.dumps(public_keys))
        return {gate.public_key: gate for gate in found}

    def write(self, gates: Iterable[GateRecord]) -> None:
        seal = self._store.cipher.seal
        self._store.db.executemany(
            """INSERT INTO gates VALUES (?, ?, ?, ?) ON CONFLICT (name) DO UPDATE
            SET public_key = excluded.public_key, token_digest = excluded.token_digest, sealed = excluded.sealed""",
            [
                (g.name, g.public_key, g.token_digest, seal(f"gate {g.name}", json.dumps(vars(g)).encode()))
                for g in gates
            ],
        )

    def delete(self, name: str) -> None:
        self._store.db.execute("DELETE FROM gates WHERE name = ?", [name])
        self._store.db.execute("DELETE FROM uploads WHERE gate = ?", [name])

    def put_upload(self, gate: str, kind: str, number: int, content: bytes) -> None:
        sealed = self._store.cipher.seal(f"{kind} {number} of gate {gate}", content)
        self._store.db.execute(
            "INSERT INTO uploads VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING", [gate, kind, number, sealed]
        )

    def uploads(self, gate: str, kind: str) -> Iterator[bytes]:
        query = "FROM uploads WHERE gate = ? AND kind = ?"
        for (number,) in self._store.rows(f"SELECT number {query} ORDER BY number", gate, kind):
            sealed = self._store.value(f"SELECT sealed {query} AND number = ?", gate, kind, number)
            yield self._store.cipher.unseal(f"{kind} {number} of gate {gate}", sealed)

    def delete_uploads(self, gate: str, kind: str) -> None:
        if self._store.db.execute("DELETE FROM uploads WHERE gate = ? AND kind = ?", [gate, kind]).rowcount:
            self._store.overwritten.add("uploads")

    def _named(self, name: str) -> list[GateRecord]:
        """Every gate's name is printable, and PostgreSQL fails when asked for one with a NUL."""
        return self._where("name = ?", name) if name.isprintable() else []

    def _where(self, condition: str, *values: object) -> list[GateRecord]:
        rows = self._store.rows(f"SELECT name, sealed FROM gates WHERE {condition}", *values)
        held = (json.loads(self._store.cipher.unseal(f"gate {name}", sealed)) for name, sealed in rows)
        return [GateRecord(**{part: each[part] for part in each.keys() - _RETIRED}) for each in held]
