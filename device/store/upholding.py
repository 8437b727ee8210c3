"""Making an older copy of the store forget again what has been withdrawn since."""

from collections.abc import Sequence
from dataclasses import replace

from device.store.enrolments import Enrolments
from device.store.people import People
from device.store.store import Store
from device.store.withdrawals import Event


def uphold(store: Store, events: Sequence[Event], action: str) -> None:
    """It only ever shuts people out, since the events bear no seal. A store that lacks none is not written to."""
    people = People(store)
    erased = people.erasures()
    resumed = {detail for kind, _, detail in events if kind == "resumed"}
    for kind, uid, detail in events:
        if uid in erased or detail in resumed:
            continue
        if kind == "erased":
            people.erase_uid(uid, detail)
        elif member := people.with_uid(uid):
            if kind == "suspended" and detail not in member.suspensions:
                people.adopt(member.portable() | {"suspensions": [detail]}, action)
            elif kind == "faceless" and member.edition < int(detail):
                with store.writing():
                    taken = people.adopt(replace(member, edition=int(detail)).portable(), action)
                    Enrolments(store).put(taken, [])
