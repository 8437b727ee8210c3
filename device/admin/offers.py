"""At a hub: taking in the people whom a gate held before it joined."""

import itertools
from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Any

from device.admin import access
from device.admin.archives.importing import Imported, import_people
from device.admin.archives.offered import leave_on_offer, offer_of, open_offer
from device.directory.member import Member
from device.directory.policy import Group, set_values
from device.directory.record import ACCESS_FIELDS, EVERYONE, Record, differences, edit, merge
from device.site.clock import utc_now
from device.site.errors import Conflict
from device.store.audit import AuditLog
from device.store.changes import next_stamp
from device.store.gates import Gates
from device.store.people import People
from device.store.policy import merge_policy, read_policy
from device.store.store import Store
from pipeline.progress import OnProgress, no_progress


def accept_offer(store: Store, actor: str, name: str, on_progress: OnProgress = no_progress) -> Imported:
    """The people whom a gate brought get a group of that gate alone, for each that let them in there.

    Of someone whom the hub has already, it can only add such a group, or suspend them. Those who clash stay on offer.
    """
    offer, clashes = offer_of(store, name), dict[str, str]()
    _check_holidays(store, offer)
    with store.writing():
        groups = {
            theirs: _group_for(store, actor, theirs, Group((name,), *parts))
            for theirs, parts in offer["groups"].items()
        }
    with open_offer(store, name) as archive:
        imported = import_people(store, actor, archive, on_progress, partial(_to_take, store, groups, clashes))
        imported.clashes |= clashes
        if imported.clashes:  # So those who were taken are not taken again.
            leave_on_offer(store, name, archive, lambda record: record.person in imported.clashes)
        else:
            close_offer(store, actor, name, "offer accept")
    return imported


def close_offer(store: Store, actor: str, name: str, action: str = "offer decline") -> None:
    with store.writing():
        offer_of(store, name)
        Gates(store).write([replace(gate := Gates(store).get(name), offer=None)])
        Gates(store).delete_uploads(name, "offer")
        stamp = next_stamp(store, read_policy(store).latest)
        merge_policy(store, set_values("offer", str(gate.public_key), {"closed": True}, stamp))
        AuditLog(store).admin(action, actor, name=name)


def _check_holidays(store: Store, offer: Mapping[str, Any]) -> None:
    """Holidays hold for a whole site, so the gate's are the admin's to add. Without them, its people would pass."""
    today = f"{utc_now() - timedelta(days=1):%Y-%m-%d}"  # in any time zone
    lacking = sorted(
        day for day in offer.get("holidays", ()) if day >= today and day not in read_policy(store).holidays
    )
    groups = (Group((), *parts) for parts in offer["groups"].values())
    if lacking and any(group.hours and not group.holidays for group in groups):
        raise Conflict(
            f"the gate's groups are closed on days that are no holidays here: {', '.join(lacking)}. "
            "Add those with `facegate holidays add`, and accept again."
        )


def _group_for(store: Store, actor: str, theirs: str, wanted: Group) -> str:
    """No group that is there is changed, since that would let in whoever is in it."""
    known = {name.casefold(): (name, group) for name, group in read_policy(store).groups.items()}
    stem = name = wanted.gates[0] if theirs == EVERYONE else f"{wanted.gates[0]} {theirs[:70]}"
    numbers = itertools.count(2)
    while held := known.get(name.casefold()):
        if held[1] == wanted:
            return held[0]
        name = f"{stem} {next(numbers)}"
    access.add_group(store, actor, name, wanted._asdict())
    return name


def _to_take(store: Store, groups: Mapping[str, str], clashes: dict[str, str], theirs: Record) -> Record:
    """Never a resume, which could lift what the hub remembers even of someone who was dropped for absence."""
    people, given = People(store), {groups[each] for each in theirs.access if each in groups}
    held, standing = people.with_uid(theirs.uid), theirs.suspensions - theirs.lifted
    if not theirs.person or theirs.erased:
        return Record(uid=theirs.uid)
    if people.tombstone(theirs.uid).erased:
        return theirs  # The import tells that they stay so.
    if held:
        clash = given and _clash_with_their_record(held, theirs)
        taken, given = Record(uid=held.uid, suspensions=standing), given | set(held.access)
    else:
        clash = _clash_with_others(people, theirs)
        # Nor does a card that they once had leave whoever holds it here.
        cards = {card: moved for card, moved in theirs.cards.items() if not people.holder_of(card)}
        taken = replace(theirs, cards=cards, suspensions=standing, lifted=frozenset())
    if clash:
        clashes[theirs.person] = clash + (" The gate has them suspended." if standing else "")
        return taken if held else Record(uid=theirs.uid)
    if held and given == set(held.access):
        return taken
    known = merge(held or people.tombstone(theirs.uid), taken)
    with store.writing():
        return merge(taken, edit(known, {"access": sorted(given)}, next_stamp(store, known.latest)))


def _clash_with_their_record(held: Member, theirs: Record) -> str | None:
    """The hub's record takes the place of the gate's, which must not quietly undo what either has taken away."""
    merged = merge(held, theirs)
    later = [name for name in differences(held, merged) if name in ACCESS_FIELDS and name != "access"]
    if later:
        return f"the gate has a later change of: {', '.join(later)}. Edit them here, to say what holds."
    if not held.current_faces <= merged.current_faces:
        return "the gate has replaced their face since. Replace it here too."
    return None if held.access else "they are in no group here. Give them one."


def _clash_with_others(people: People, theirs: Record) -> str | None:
    if people.find(theirs.person):
        return "that id was given here separately. If they are one person, give them the gate's group."
    if theirs.card is not None and (holder := people.holder_of(theirs.card)):
        return f"card {theirs.card} belongs to '{holder.person}' here. Change that, or enrol them afresh."
    return None
