"""Changing who is on record. None of this needs the models or the settings, so it works even when they are broken."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from device.directory import Member, PersonFields, check_fields, check_person, check_together, normal_form
from device.directory.record import Record, edit, random_id
from device.site import Conflict, Site
from device.store import AuditLog, Change, People, Store, Timekeeper, apply, apply_revocations, next_stamp, open_store
from device.store.policy import check_not_joined, membership, read_policy
from pipeline.progress import OnProgress, no_progress

log = logging.getLogger(__name__)


@contextmanager
def open_directory(site: Site, actor: str, on_progress: OnProgress = no_progress) -> Iterator[Store]:
    """The store, with whatever has been revoked since, should it be an old copy."""
    with open_store(site, on_progress=on_progress) as store:
        apply_revocations(store, actor)
        yield store


def edit_person(store: Store, actor: str, person: str, fields: PersonFields) -> Member:
    """Giving the consent renews its date."""
    with store.writing():
        check_not_joined(store)
        return save(store, actor, "edit", Change(checked_edit(store, _only(store, person), fields)))


def suspend(store: Store, actor: str, person: str) -> Member:
    """Even if they are already, since a resume made at another gate has not seen this suspension."""
    with store.writing():
        held, made_here = People(store).get(person), random_id()[:24] + store.cipher.site_id
        for member in People(store).named(person):
            save(store, actor, "suspend", Change(Record(uid=member.uid, suspensions=frozenset([made_here]))))
        return People(store).get(held.person)


def resume(store: Store, actor: str, person: str) -> Member:
    with store.writing():
        held = People(store).get(person)
        lifted = held.suspensions
        if membership(store):  # It lifts only its own.
            lifted = frozenset(each for each in lifted - held.lifted if each.endswith(store.cipher.site_id))
            if not lifted:
                check_not_joined(store)
        return save(store, actor, "resume", Change(Record(uid=held.uid, lifted=lifted)))


def erase(store: Store, actor: str, person: str) -> Member:
    """Returns who they were."""
    check_not_joined(store)
    with AuditLog(store).erasing(_only(store, person)):
        held = _only(store, person)
        apply(store, Change(Record(uid=held.uid, erased=True)), "remove", actor)
    return held


def newcomer(person: str) -> Record:
    check_person(person)
    return Record(uid=random_id(), person=normal_form(person))


def checked_edit(store: Store, record: Record, fields: Mapping[str, Any]) -> Record:
    """The change that gives a person these fields, stamped after all that this site knows of them and of the card."""
    check_not_joined(store)
    fields = with_known_groups(store, fields)
    check_fields(fields)
    check_together(record, fields)
    seen = record.latest
    if (card := fields.get("card")) is not None:
        for other in People(store).ever_given(card):
            if other.card == card and other.uid != record.uid:
                raise Conflict(f"card {card} belongs to '{other.person}'. Each person needs their own card.")
            seen = max(seen, other.card_moved(card))
    with store.writing():
        consented = {"consent_time": Timekeeper(store).note().time} if "consent" in fields else {}
        return edit(record, {**fields, **consented}, next_stamp(store, seen))


def with_known_groups(store: Store, fields: Mapping[str, Any]) -> Mapping[str, Any]:
    """With each group named as the site names it."""
    if "access" not in fields:
        return fields
    return {**fields, "access": sorted(set(map(read_policy(store).group_named, fields["access"] or ())))}


def save(store: Store, actor: str, action: str, change: Change, **details: Any) -> Member:
    """For someone who is known, in this transaction, not to be erased."""
    member = apply(store, change, action, actor, always=True, **details).after
    assert member
    return member


def _only(store: Store, person: str) -> Member:
    if len(People(store).named(person)) > 1:
        log.warning("another '%s', in another Unicode form, is left as they are. See `facegate people list`.", person)
    return People(store).get(person)
