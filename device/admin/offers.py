"""At a hub: taking in the people whom a gate held before it joined."""

import itertools
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from device.admin import access
from device.admin.archives.archive import Archive, open_archive, write_archive
from device.admin.archives.export_records import ExportRecord
from device.admin.archives.importing import Imported, import_people
from device.directory.member import Member
from device.directory.policy import Group, set_values
from device.directory.record import ACCESS_FIELDS, EVERYONE, Record, differences, edit, merge
from device.link.protocol import OFFER_PIECE_BYTES
from device.site.errors import NotFound
from device.store.audit import AuditLog
from device.store.changes import next_stamp
from device.store.gates import Gates
from device.store.people import People
from device.store.policy import check_not_joined, merge_policy, read_policy
from device.store.store import Store
from pipeline.progress import OnProgress, no_progress


def accept_offer(store: Store, actor: str, name: str, on_progress: OnProgress = no_progress) -> Imported:
    """The people whom a gate brought get a group of that gate alone, for each that let them in there.

    Of someone whom the hub has already, it can only add such a group, or suspend them. Those who clash stay on offer.
    """
    offer, clashes = _offer_of(store, name), dict[str, str]()
    with store.writing():
        groups = {
            theirs: _group_for(store, actor, theirs, Group((name,), *parts))
            for theirs, parts in offer["groups"].items()
        }
    with _opened(store, name) as archive:
        imported = import_people(store, actor, archive, on_progress, partial(_to_take, store, groups, clashes))
        imported.clashes |= clashes
        if imported.clashes:  # So those who were taken are not taken again.
            _leave_on_offer(store, name, archive, lambda record: record.person in imported.clashes)
        else:
            close_offer(store, actor, name, "offer accept")
    return imported


def take_off_offers(store: Store, uid: str) -> None:
    """For someone who has been erased, and whom a gate has brought too."""
    for name in Gates(store).offering():
        with _opened(store, name) as archive:
            _leave_on_offer(store, name, archive, lambda record: record.uid != uid)


def close_offer(store: Store, actor: str, name: str, action: str = "offer decline") -> None:
    with store.writing():
        _offer_of(store, name)
        Gates(store).write([replace(gate := Gates(store).get(name), offer=None)])
        Gates(store).delete_uploads(name, "offer")
        stamp = next_stamp(store, read_policy(store).latest)
        merge_policy(store, set_values("offer", str(gate.public_key), {"closed": True}, stamp))
        AuditLog(store).admin(action, actor, name=name)


def _offer_of(store: Store, name: str) -> dict[str, Any]:
    check_not_joined(store)
    if offer := Gates(store).get(name).offer:
        return offer
    raise NotFound(f"the gate '{name}' offers nobody. See `facegate gates list`.")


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
        return f"the gate has a later change of: {', '.join(later)}. Say what holds with `facegate people edit`."
    if not held.current_faces <= merged.current_faces:
        return "the gate has replaced their face since. Use `facegate enroll --replace` here."
    return None if held.access else "they are in no group here. Give them one with `facegate people edit --access`."


def _clash_with_others(people: People, theirs: Record) -> str | None:
    if people.find(theirs.person):
        return "that id was given here separately. If they are one person, use `facegate people edit --access`."
    if theirs.card is not None and (holder := people.holder_of(theirs.card)):
        return f"card {theirs.card} belongs to '{holder.person}' here. Change that, or enrol them afresh."
    return None


@contextmanager
def _opened(store: Store, name: str) -> Iterator[Archive]:
    with tempfile.NamedTemporaryFile(dir=store.site.store_file.parent, prefix=".draft-") as file:
        file.writelines(Gates(store).uploads(name, "offer"))
        file.flush()
        with open_archive(Path(file.name), _offer_of(store, name)["passphrase"], "export") as archive:
            yield archive


def _leave_on_offer(store: Store, name: str, archive: Archive, stays: Callable[[Record], bool]) -> None:
    gates, persons = Gates(store), []

    def records() -> Iterator[bytes | BaseModel]:
        for item in archive.descriptions(ExportRecord):
            record, captures = item.root.record(), [archive.record() for _ in range(item.root.captures)]
            if record.person and stays(record):
                persons.append(record.person)
                yield item
                yield from captures

    with tempfile.TemporaryDirectory(dir=store.site.store_file.parent) as folder:
        write_archive(rest := Path(folder, "offer"), _offer_of(store, name)["passphrase"], archive.rewind(), records())
        with store.writing(), rest.open("rb") as file:
            gates.write([replace(gates.get(name), offer=_offer_of(store, name) | {"people": len(persons)})])
            gates.delete_uploads(name, "offer")
            for number, piece in enumerate(iter(partial(file.read, OFFER_PIECE_BYTES), b"")):
                gates.put_upload(name, "offer", number, piece)
