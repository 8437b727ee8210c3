"""Reading and checking the audit log, and vouching for the clock."""

import time
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from device.site import Site
from device.store import AuditLog, Entry, People, Selection, Store, Timekeeper, latest_key, open_store

FOLLOW_WAIT_S = 0.2

Row = dict[str, Any]


def rows(
    store: Store, selection: Selection, after: int, *, follow: bool = False, own_gate: str | None = None
) -> Iterator[Row]:
    """Oldest first, with each person's name as it is now. A hub names its own gate too."""
    people, gate = People(store), {"gate": own_gate} if AuditLog(store).is_a_hubs else {}

    @lru_cache(maxsize=0 if follow else None)  # While the log is followed, people may be erased.
    def person(log_key: str | None) -> str | None:
        member = people.with_log_key(log_key) if log_key else None
        return member.person if member else None

    for entry in _follow(store, selection, after) if follow else selection.entries(store, after):
        yield {
            "entry": entry.key,
            "time": entry.time,
            "kind": entry.kind,
            "event": entry.event,
            "person": person(entry.subject),
            "subject": entry.subject,
            **gate,
            **entry.details,
            "note": entry.note,
            "intact": entry.intact,
            "hash": entry.hash,
        }


def verify(store: Store) -> tuple[list[str], Entry | None]:
    """What is wrong with the log, and its latest entry."""
    return AuditLog(store).verify(), next(Selection().entries(store, after=latest_key(store) - 1), None)


def log_action(site: Site, actor: str, action: str, note: str | None = None, **details: Any) -> None:
    """For work that has no other business with the store. Call it before the action takes effect."""
    with open_store(site) as store:
        AuditLog(store).admin(action, actor, note=note, **details)


def trust_clock(store: Store, actor: str) -> None:
    with store.writing():
        Timekeeper(store).trust()
        AuditLog(store).admin("trust-clock", actor)


def _follow(store: Store, selection: Selection, after: int) -> Iterable[Entry]:
    while True:
        passed = latest_key(store)  # So that entries which do not match are read only once.
        for entry in selection.entries(store, after):
            yield entry
            after = entry.key
        after = max(after, passed)
        time.sleep(FOLLOW_WAIT_S)
