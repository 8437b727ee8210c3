"""The one way in which the directory changes, and the one way to learn what has changed.

An edit, a row of a staff list, an import, a restore and the journal of revocations each come down to `apply`.
"""

from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from device.directory import NEVER, Member, Stamp, normal_form, stamp_after
from device.directory.record import Record, differences, merge, random_id, revocations
from device.site import Conflict
from device.store.audit import AuditLog
from device.store.crops import Crop, read_crops, write_crops
from device.store.documents import drop_ended_accounts
from device.store.key import Tampered, mark_in_use
from device.store.people import People
from device.store.pictures import Pictures
from device.store.policy import forget_heard, membership, merge_policy, read_policy
from device.store.store import JOURNALLED, Store
from device.store.timekeeping import Timekeeper


class Change(NamedTuple):
    record: Record
    crops: Callable[[], Sequence[Crop]] = tuple  # They are large, so they are read only if they are wanted.


class Applied(NamedTuple):
    before: Member | None
    after: Member | None


def changes_since(
    store: Store, revision: int, on_damage: Callable[[Tampered], None] | None = None, keys: Container[int] | None = None
) -> Iterator[Change]:
    """All that is known of each person who has changed, those who are gone first. Since 0, that is everyone.

    With `keys`, nobody else who is still here is read.
    """
    people = People(store)
    gone = (partial(people.tombstone, uid) for uid in people.gone_since(revision))
    here = (
        partial(people.with_key, key) for _, key, _ in people.changed_since(revision) if keys is None or key in keys
    )
    for readers in gone, here:
        for read in readers:
            try:
                record = read()
            except Tampered as damage:
                if not on_damage:
                    raise
                on_damage(damage)
                continue
            if isinstance(record, Member):
                yield Change(record, partial(read_crops, store, record.key, record.uid))
            elif record:
                yield Change(record)


def next_stamp(store: Store, seen: Stamp) -> Stamp:
    return stamp_after(seen, Timekeeper(store).note().believed_s, store.cipher.site_id)


def apply(
    store: Store, change: Change, action: str | None, actor: str, *, always: bool = False, **details: Any
) -> Applied:
    """Merges a change in, with its entry in the log and the next revision. What a hub has logged needs no action.

    One that brings nothing new writes nothing, unless `always`: an admin's act also shows that they are wanted.
    """
    people, uid = People(store), change.record.uid
    with store.writing():
        held = people.with_uid(uid)
        known = held or people.tombstone(uid)
        record = merge(known, change.record)
        is_news = record != (merge(held, held) if held else known)
        if not record.person:
            if is_news:
                _bury(store, held, record, actor, "request")
                if held:
                    erase_traces(store, held)
                _journal(store, known, record)
            return Applied(held, None)
        crops = _crops_to_keep(store, held, record, change)
        if not (is_news or always or crops is not None):
            return Applied(held, held)
        if not held and people.named(record.person):
            raise Conflict(f"'{record.person}' was enrolled here separately. Remove or keep that one.")
        record = _settle_cards(store, known, record, action, actor)
        member = _save(store, held, record, crops)
        if action:
            AuditLog(store).admin(action, actor, member, **details, **_log_details(held, member))
        _journal(store, known, member)
        return Applied(held, member)


def drop(store: Store, member: Member, actor: str, cause: str = "retention") -> None:
    """After long absence or a visit, or at a gate that they have lost. Only this copy goes. Their revocations stay."""
    with store.writing():
        _bury(store, member, revocations(member), actor, cause)


def erase_traces(store: Store, member: Member) -> None:
    """What is not filed under them, and may be of them: notes that name them, and pictures of refusals.

    It takes what is other people's too, and so must not follow from anything that reception can do.
    """
    AuditLog(store).blank_notes_on(member)
    Pictures(store).erase()


def apply_revocations(store: Store, actor: str, *, restoring: bool = False) -> None:
    """Brings the store and the journal into step. It costs next to nothing unless one is behind the other."""
    if not store.is_on_device or (not restoring and store.journal.size() == store.recall(JOURNALLED)):
        return
    with store.writing():
        if not restoring and (store.journal.is_being_written() or store.journal.size() == store.recall(JOURNALLED)):
            return
        if membership(store) and store.journal.size() > store.recall(JOURNALLED):
            forget_heard(store)  # This is an old copy, and the hub may have locked the gate down since.
        journalled = store.journal.read()
        for record in journalled.values():
            if not restoring:  # A line that resumes bears no seal, so it only cancels a line that suspends.
                record = replace(record, suspensions=record.suspensions - record.lifted, lifted=frozenset())
            with suppress(Tampered):  # Such a record opens no door.
                apply(store, Change(record), "restore" if restoring else "uphold", actor)
        for uid, digest in store.journal.read_names().items():
            store.db.execute("UPDATE tombstones SET person_digest = ? WHERE uid = ?", [digest, uid])
        with suppress(Tampered):
            drop_ended_accounts(store)
        merge_policy(store, policy := store.journal.read_policy())
        store.revocations[:] = [] if read_policy(store) == policy else [store.journal.policy_line(read_policy(store))]
        for record, _ in changes_since(store, 0, on_damage=lambda _: None):
            _journal(store, journalled.get(record.uid, Record(uid=record.uid)), record)
        store.remember(JOURNALLED, store.journal.size())


def _journal(store: Store, before: Record, after: Record) -> None:
    if (revoked := revocations(after)) != Record(uid=after.uid):
        store.revocations += store.journal.lines(revocations(before), revoked, before.person or after.person)


def _crops_to_keep(store: Store, held: Member | None, record: Record, change: Change) -> list[Crop] | None:
    """None if they are those that the store has."""
    wanted = record.current_faces
    if wanted == (held.current_faces if held else set()) and len(wanted) == (held.captures if held else 0):
        return None
    present = read_crops(store, held.key, held.uid) if held else []
    kept = {crop.id: crop for crop in [*present, *change.crops()] if crop.id in wanted}
    has_lost_none = not held or held.current_faces <= wanted  # A joined gate has templates to drop, and no crops.
    return None if has_lost_none and list(kept) == [crop.id for crop in present] else list(kept.values())


def _settle_cards(store: Store, known: Record, record: Record, action: str | None, actor: str) -> Record:
    """Tells everyone who was ever given one of these cards of its latest move, so that at most one of them holds it."""
    cards = dict(record.cards)
    for card in record.cards:
        if card in known.cards and record.card_moved(card) == known.card_moved(card):
            continue
        others = [each for each in People(store).ever_given(card) if each.uid != record.uid]
        moved = record.card_moved(card)
        for other in others:
            if other.card == record.card == card and other.card_moved(card) == moved:
                raise Conflict(f"card {card} was given to '{other.person}' at the same instant. Change one of the two.")
            if other.card_moved(card) < moved:
                told = _save(store, other, merge(other, Record(uid=other.uid, cards={card: moved})), None)
                _journal(store, other, told)
                if action and told.card != other.card:
                    AuditLog(store).admin(action, actor, told, changed=["card"])
        if (latest := max((other.card_moved(card) for other in others), default=NEVER)) > moved:
            cards[card] = latest
    return record if cards == record.cards else replace(record, cards=cards)


def _save(store: Store, held: Member | None, record: Record, crops: list[Crop] | None) -> Member:
    if not (held or store.memo.get("in use")):
        store.memo["in use"] = True
        mark_in_use(store.site)
    local = vars(held) if held else {"log_key": _log_key(store, record.uid)}
    member = Member(**local | vars(record) | {"seen_s": Timekeeper(store).running_s(), "warned_s": None})
    if crops is not None:
        if held and not held.current_faces <= member.current_faces:
            store.overwritten.add("salts")
        member = member if held else People(store).write(member)
        write_crops(store, member.key, member.uid, crops)
        member = replace(member, captures=len(crops), usable_captures=len(crops))
    member = People(store).write(member)
    store.note_change(member.key)
    return member


def _log_key(store: Store, uid: str) -> str:
    """By the uid, a hub names someone in a gate's log whom the gate has dropped, or the hub takes in only later."""
    if membership(store):
        return uid
    return store.cipher.digest("subject", uid) if AuditLog(store).is_a_hubs else random_id()


def _bury(store: Store, held: Member | None, tombstone: Record, actor: str, cause: str) -> None:
    """Their crops and templates go with them, and the log no longer says who it was."""
    people, name = People(store), None
    if held:
        AuditLog(store).admin("remove", actor, held, cause=cause)
        store.db.execute("DELETE FROM people WHERE key = ?", [held.key])
        people.shred(held.key)
        store.overwritten.add("salts")
        name = store.cipher.digest("person", normal_form(held.person))
    people.write_tombstone(tombstone, store.note_change(held.key if held else 0), name)


def _log_details(held: Member | None, member: Member) -> dict[str, Any]:
    """Never a field's value: the log outlives an erasure."""
    before = held or Record(uid=member.uid)
    changed = {"changed": fields} if held and (fields := differences(held, member)) else {}
    flags = {name: getattr(member, name) for name in ("card_only", "suspended")}
    return changed | {name: flag for name, flag in flags.items() if flag != getattr(before, name)}
