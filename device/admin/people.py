"""Changing who is on record. None of this needs the models or the settings, so it works even when they are broken."""

import logging
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from typing import Any

from device.directory import Member, PersonFields, Stamp, check_fields, check_person, check_together, normal_form
from device.directory.record import Record, edit, random_id
from device.site import Conflict, Site
from device.store import AuditLog, Change, People, Store, Timekeeper, apply, apply_revocations, next_stamp, open_store
from device.store.gates import Gates
from device.store.policy import check_not_joined, membership, read_policy
from pipeline.progress import OnProgress, no_progress

log = logging.getLogger(__name__)

_IN_JSON = (
    *("person", "name", "card", "consent", "consent_time", "suspended", "captures", "usable_captures"),
    *("starts", "until", "hours", "card_only", "access", "waiting", "exported", "visitor"),
)


@contextmanager
def open_directory(site: Site, actor: str, on_progress: OnProgress = no_progress) -> Iterator[Store]:
    """The store, with whatever has been revoked since, should it be an old copy."""
    with open_store(site, on_progress=on_progress) as store:
        apply_revocations(store, actor)
        yield store


def as_json(member: Member, today: Callable[[], date]) -> dict[str, Any]:
    """As the command line and the API give them."""
    record = {field: getattr(member, field) for field in _IN_JSON}
    return record | {"marked_for_erasure": member.warned_s is not None, "state": member.state(today)}


def add_person(store: Store, actor: str, person: str, fields: Mapping[str, Any], *, suspended: bool = False) -> Member:
    """With no face yet. Their consent may be left out, and is then recorded when they enrol."""
    with store.writing():
        if People(store).find(person):
            raise Conflict(f"there is a person '{person}' already. Choose another id, or edit that one.")
        given = {name: value for name, value in fields.items() if value is not None and value is not False}
        member = save(store, actor, "add", Change(checked_edit(store, newcomer(person), given)))
        return suspend(store, actor, person) if suspended else member


def update_person(
    store: Store, actor: str, person: str, fields: Mapping[str, Any], *, suspended: bool | None = None
) -> Member:
    """Writes only what differs, so that a record which is sent back as it was read changes nothing."""
    with store.writing():
        member = _only(store, person)
        changed: Any = differing(store, member, fields)
        if member.visitor and "visitor" in changed and fields.get("consent"):
            changed["consent"] = fields["consent"]  # It is given anew, even if it is filed in the same place.
        if changed:
            member = edit_person(store, actor, person, changed)
        if suspended:
            return suspend(store, actor, person)
        is_held_back = member.suspended or member.warned_s is not None
        return resume(store, actor, person) if suspended is False and is_held_back else member


def put_person(
    store: Store, actor: str, person: str, fields: Mapping[str, Any], *, suspended: bool | None = None
) -> tuple[Member, bool]:
    """Adds or updates them, and says whether they are new."""
    with store.writing():
        if held := People(store).find(person):
            suspended = None if suspended == held.suspended else suspended
            return update_person(store, actor, person, fields, suspended=suspended), False
        return add_person(store, actor, person, fields, suspended=bool(suspended)), True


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
    if Gates(store).offering():
        from device.admin.archives.offered import take_erased_off_offers  # It loads numpy.

        take_erased_off_offers(store)
    return held


def newcomer(person: str) -> Record:
    check_person(person)
    return Record(uid=random_id(), person=normal_form(person))


def checked_edit(store: Store, record: Record, fields: Mapping[str, Any]) -> Record:
    """The change that gives a person these fields, stamped after all that this site knows of them and of the card."""
    check_not_joined(store)
    fields = with_known_groups(store, fields)
    seen = check_edit(store, record, fields)
    with store.writing():
        consented = {"consent_time": Timekeeper(store).note().time} if "consent" in fields else {}
        return edit(record, {**fields, **consented}, next_stamp(store, seen))


def check_edit(store: Store, record: Record, fields: Mapping[str, Any], freed_cards: Container[int] = ()) -> Stamp:
    """Returns the latest stamp that the edit must follow. A dry run names the cards that it would have freed."""
    check_fields(fields)
    check_together(record, fields)
    seen = record.latest
    if (card := fields.get("card")) is not None and card not in freed_cards:
        for other in People(store).ever_given(card):
            if other.card == card and other.uid != record.uid:
                raise Conflict(f"card {card} belongs to '{other.person}'. Each person needs their own card.")
            seen = max(seen, other.card_moved(card))
    return seen


def differing(store: Store, held: Record | None, fields: Mapping[str, Any]) -> dict[str, Any]:
    """Those that are not as the record has them. Groups may have been removed since they were given."""
    kept = {name: value for name, value in fields.items() if not (held and held.has(name, value))}
    return {
        name: value for name, value in with_known_groups(store, kept).items() if not (held and held.has(name, value))
    }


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
