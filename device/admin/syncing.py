"""At a joined gate: applying the hub's pages, handing back what it has signed, and reading the log that it lacks."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import islice

from device.directory.member import Member
from device.directory.policy import policy_from_json
from device.directory.record import Record, from_json
from device.link.protocol import Cursor, HandBack, LogEntry, Logged, Page, Person, Signed
from device.store.audit import AuditLog
from device.store.changes import Change, apply, drop
from device.store.crops import write_crops
from device.store.key import Tampered
from device.store.people import People
from device.store.policy import HUB_POLICY, merge_policy, note_heard, read_policy
from device.store.selection import Selection
from device.store.store import Store
from device.store.template_bytes import from_bytes
from device.store.templates import Templates
from pipeline.template import Template

CURSOR = "place in the hub's feed"
OFFERED_BY = "whether people are on offer"  # If they are, the public key that the gate offered them under.
ACTOR = "hub"
_RECORDS_A_HAND_BACK, ENTRIES_A_REPORT = 500, 1000


def read_cursor(store: Store, model_hash: str) -> Cursor:
    """With other models, everyone's templates are wanted again."""
    cursor = Cursor(**store.recall(CURSOR))
    return (
        cursor if cursor.model_hash == model_hash else cursor.model_copy(update={"filled": 0, "model_hash": model_hash})
    )


def take_page(store: Store, gate: str, page: Page, derived: Mapping[str, list[Template]]) -> None:
    """The changes and the cursor, in one transaction. `derived` has, by uid, the templates that the page lacks."""
    with store.writing():
        cursor, before = page.cursor, read_policy(store, HUB_POLICY).groups_at(gate)
        if page.policy:
            merge_policy(store, policy_from_json(json.loads(page.policy.text)), HUB_POLICY)
            _keep_signed(store, "policy", "", page.policy)
        groups, people = read_policy(store, HUB_POLICY).groups_at(gate), People(store)
        # Someone who has also joined another group comes again below, or on a later page.
        if before - groups or not store.recall(CURSOR)["filled"]:
            drop_all(store, ACTOR, lambda member: member.from_hub and groups.isdisjoint(member.access))
        if groups - before and store.recall(CURSOR)["filled"]:  # The new group's people changed long ago.
            cursor = cursor.model_copy(update={"filled": 0})
        for signed, is_gone in [*((each, True) for each in page.gone), *((each, False) for each in page.withdrawals)]:
            record = record_in(signed)
            if record.erased or people.with_uid(record.uid):
                member = apply(store, Change(record), None, ACTOR).after
                _keep_signed(store, "withdrawal", record.uid, signed)
                if member and member.from_hub and (is_gone or groups.isdisjoint(member.access)):
                    _drop(store, member)
        for person in page.people:
            _take_person(store, person, cursor.model_hash, derived)
        is_closed = read_policy(store, HUB_POLICY).has_closed_offer_of(store.recall(OFFERED_BY))
        if is_closed and cursor.filled >= cursor.withdrawn:  # All whom the hub took have come back.
            drop_all(store, ACTOR, lambda member: not member.from_hub)
            store.remember(OFFERED_BY, None)
        if page.has_every_withdrawal:
            note_heard(store)
        store.remember(CURSOR, cursor.model_dump())


def record_in(signed: Signed) -> Record:
    return Record(**from_json(json.loads(signed.text)))


def drop_all(store: Store, actor: str, is_unwanted: Callable[[Member], bool]) -> int:
    unwanted = list(filter(is_unwanted, People(store).readable()))
    for member in unwanted:
        _drop(store, member, actor)
    return len(unwanted)


def hand_backs(store: Store) -> Iterator[HandBack]:
    """The policy and the withdrawals first."""
    yield HandBack(policy=next(_signed(store, "policy"), None))
    for kind in "withdrawal", "record":
        held = _signed(store, kind)
        while records := list(islice(held, _RECORDS_A_HAND_BACK)):
            yield HandBack(records=records)


def place_in_log(store: Store, logged: Logged) -> int:
    """The hub has every entry up to this one."""
    if store.rows("SELECT 1 FROM audit WHERE key = ? AND hash = ?", logged.key, logged.hash):
        return logged.key
    # This store is an old copy, and somewhere its log parts from the one that the hub has had.
    return place if (place := AuditLog(store).kept_after) <= logged.key else 0


def entries_after(store: Store, key: int) -> list[LogEntry]:
    """One that was altered is left out, and so shows at the hub as a gap in its chain."""

    @cache
    def uid(log_key: str | None) -> str | None:
        member = People(store).with_log_key(log_key) if log_key else None
        return member.uid if member else log_key

    intact = (entry for entry in Selection().entries(store, key) if entry.intact)
    entries = []
    for entry in islice(intact, ENTRIES_A_REPORT):
        told = {
            "subject": uid(entry.subject),
            "details": entry.details_with(uid),
            "note": entry.note and entry.note[:1000],
        }
        entries.append(LogEntry.model_validate({name: getattr(entry, name) for name in LogEntry.model_fields} | told))
    return entries


def _take_person(store: Store, person: Person, model_hash: str, derived: Mapping[str, list[Template]]) -> None:
    people, record = People(store), record_in(person.record)
    for rival in _rivals(store, record):
        _drop(store, rival)
    if store.recall(OFFERED_BY) and (own := people.with_uid(record.uid)) and not own.from_hub:
        write_crops(store, own.key, own.uid, [])  # A gate keeps no pictures of the hub's people.
        people.write(_emptied(own))
    if not (member := apply(store, Change(record), None, ACTOR).after):
        return
    templates = derived.get(record.uid) if person.templates is None else from_bytes(person.templates)
    # The hub may have forgotten a change of face that this gate has had, and is about to be told of it.
    is_current = templates is not None and member.current_faces == record.current_faces
    member = people.write(replace(member, from_hub=True, captures=person.captures if is_current else member.captures))
    if is_current:
        Templates(store, model_hash).put(member, templates or [])
    _keep_signed(store, "record", member.uid, person.record, people.salt(member.key))


def _rivals(store: Store, record: Record) -> list[Member]:
    """The hub's word on who has a name or a card stands. It has had the offer of those who were here before."""
    people, card = People(store), record.card
    rivals = people.named(record.person)
    if card is not None and store.recall(OFFERED_BY):
        own = (each for each in people.ever_given(card) if not each.from_hub)
        rivals += [each for each in own if each.card_moved(card) > record.card_moved(card) and each not in rivals]
    return [each for each in rivals if each.uid != record.uid]


def _emptied(own: Member) -> Member:
    """The hub has not had what was changed here before joining, so none of it but a suspension may outrank its word."""
    standing = own.suspensions - own.lifted
    return Member(uid=own.uid, person=own.person, key=own.key, log_key=own.log_key, suspensions=standing)


def _drop(store: Store, member: Member, actor: str = ACTOR) -> None:
    drop(store, member if member.from_hub else _emptied(member), actor, "hub")
    store.db.execute("DELETE FROM signed WHERE kind = 'record' AND uid = ?", [member.uid])


def _keep_signed(store: Store, kind: str, uid: str, signed: Signed, salt: bytes = b"") -> None:
    """A record is sealed under its person's own key, and so goes with them."""
    sealed = store.cipher.seal(f"signed {kind} {uid}", signed.model_dump_json().encode(), salt)
    store.db.execute("REPLACE INTO signed VALUES (?, ?, ?)", [kind, uid, sealed])


def _signed(store: Store, kind: str) -> Iterator[Signed]:
    query = """SELECT signed.rowid, uid, signed.sealed, salt FROM signed LEFT JOIN people USING (uid)
        LEFT JOIN salts ON person_key = key WHERE +kind = ? AND signed.rowid > ? ORDER BY 1"""
    for _, uid, sealed, salt in store.paged(query, kind):
        with suppress(Tampered):  # The person's key changes with their face, and a newer record follows.
            content = store.cipher.unseal(f"signed {kind} {uid}", sealed, salt if kind == "record" else b"")
            yield Signed.model_validate_json(content)
