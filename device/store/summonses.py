"""What admins are waiting for gates to do. Hub processes watch these, and wake only the gate that is wanted."""

from collections import defaultdict
from typing import Literal

from device.store.documents import Documents
from device.store.store import Store

Errand = Literal["enrolment", "opening"]


class Summonses:
    """Each holds the errand's id. A gate has at most one of each errand."""

    def __init__(self, store: Store) -> None:
        self._documents = Documents(store, "summons")

    def get(self, gate: str, errand: Errand) -> str | None:
        return self._documents.get(f"{errand} {gate}")

    def by_gate(self) -> dict[str, dict[str, str]]:
        found = defaultdict[str, dict[str, str]](dict)
        for name, asked in self._documents.all().items():
            errand, _, gate = name.partition(" ")
            found[gate][errand] = asked
        return dict(found)

    def issue(self, gate: str, errand: Errand, asked: str, lasts_s: float) -> None:
        self._documents.put(f"{errand} {gate}", asked, lasts_s=lasts_s)

    def withdraw(self, gate: str, errand: Errand, asked: str) -> None:
        if self.get(gate, errand) == asked:
            self._documents.delete(f"{errand} {gate}")
