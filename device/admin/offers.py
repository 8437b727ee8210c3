"""At a hub: taking in the people whom a gate held before it joined."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from device.admin import access
from device.admin.archives.archive import open_archive
from device.admin.archives.importing import Imported, import_people
from device.directory.record import EVERYONE, Record, edit, merge
from device.site.errors import Conflict, NotFound
from device.store.audit import AuditLog
from device.store.changes import next_stamp
from device.store.gates import Gates
from device.store.people import People
from device.store.policy import check_not_joined, read_policy
from device.store.store import Store
from pipeline.progress import OnProgress, no_progress


def accept_offer(store: Store, actor: str, name: str, on_progress: OnProgress = no_progress) -> Imported:
    """The people whom a gate brought get a group of that gate alone, for each that let them in there.

    The offer stays while there are clashes. Of someone whom the hub has already, it can only add such a group.
    """
    offer, people = _offer_of(store, name), People(store)
    groups = {theirs: name if theirs == EVERYONE else f"{name} {theirs}" for theirs in offer["groups"]}
    with store.writing():
        for theirs, (hours, holidays, in_lockdown) in offer["groups"].items():
            wanted = {"gates": (name,), "hours": hours, "holidays": holidays, "in_lockdown": in_lockdown}
            if not (held := read_policy(store).groups.get(groups[theirs])):
                access.add_group(store, actor, groups[theirs], wanted)
            elif not held.gates:  # It was left by an earlier gate of this name.
                access.edit_group(store, actor, groups[theirs], wanted)
            elif held._asdict() != wanted:
                raise Conflict(f"the group '{groups[theirs]}' is another than these people need. Remove it first.")

    def for_this_gate(theirs: Record) -> Record:
        given = {groups[each] for each in theirs.access if each in groups}
        held = people.with_uid(theirs.uid)
        if not theirs.person or theirs.erased:
            return Record(uid=theirs.uid)
        if held:
            theirs = Record(uid=held.uid, person=held.person, suspensions=theirs.suspensions - theirs.lifted)
            given |= set(held.access)
        # Nor may a resume from a gate lift what the hub remembers of someone who was dropped for absence.
        theirs = replace(theirs, suspensions=theirs.suspensions - theirs.lifted, lifted=frozenset())
        known = merge(held or people.tombstone(theirs.uid), theirs)
        if held and given == set(held.access):
            return theirs
        with store.writing():
            return merge(theirs, edit(known, {"access": sorted(given)}, next_stamp(store, known.latest)))

    with tempfile.NamedTemporaryFile(dir=store.site.store_file.parent, prefix=".draft-") as file:
        file.writelines(Gates(store).uploads(name, "offer"))
        file.flush()
        with open_archive(Path(file.name), offer["passphrase"], "export") as archive:
            imported = import_people(store, actor, archive, on_progress, for_this_gate)
    if not imported.clashes:
        close_offer(store, actor, name, "offer accept")
    return imported


def close_offer(store: Store, actor: str, name: str, action: str = "offer decline") -> None:
    with store.writing():
        _offer_of(store, name)
        Gates(store).write([replace(Gates(store).get(name), offer=None, offer_closed=True)])
        Gates(store).delete_uploads(name, "offer")
        store.note_change(0)  # It wakes the gate.
        AuditLog(store).admin(action, actor, name=name)


def _offer_of(store: Store, name: str) -> dict[str, Any]:
    check_not_joined(store)
    if offer := Gates(store).get(name).offer:
        return offer
    raise NotFound(f"the gate '{name}' offers nobody. See `facegate gates list`.")
