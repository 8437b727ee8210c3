"""Refusals' pictures: choosing to keep them, taking them from gates, and showing one."""

from device.directory.roles import Actor, Role
from device.link import protocol
from device.site import BadInput, NotFound
from device.store import AuditLog, Store
from device.store.entries import entries_at, entry_at
from device.store.gates import GateRecord
from device.store.pictures import MOST_DAYS, Pictures
from device.store.policy import check_not_joined


def keep_pictures(store: Store, actor: str, days: int) -> None:
    """0 keeps none, and deletes those that there are."""
    if not 0 <= days <= MOST_DAYS:
        raise BadInput(f"pictures are kept for 0 to {MOST_DAYS} days.")
    check_not_joined(store)
    with store.writing():
        AuditLog(store).admin("keep pictures", actor, days=days)
        Pictures(store).keep_for(days)


def take_picture(store: Store, gate: GateRecord, sent: protocol.Picture) -> protocol.Done:
    """Only of a refusal that this very gate has logged."""
    for entry in entries_at(store, sent.time):
        if (entry.kind, entry.details.get("gate"), entry.details.get("gate_hash")) == ("reject", gate.name, sent.hash):
            Pictures(store).put(entry, sent.jpeg)
    return protocol.Done()


def has_picture(store: Store, actor: Actor, key: int) -> bool:
    """For this role."""
    entry = entry_at(store, key) if actor.has_role(Role.MANAGER) else None
    return bool(entry and Pictures(store).of(entry))


def view_picture(store: Store, actor: Actor, key: int) -> bytes:
    actor.check_role(Role.MANAGER)
    entry = entry_at(store, key)
    if not (jpeg := entry and Pictures(store).of(entry)):
        raise NotFound(f"no picture is kept of entry {key}.")
    AuditLog(store).admin("view picture", actor.name, of_entry=key)
    return jpeg
