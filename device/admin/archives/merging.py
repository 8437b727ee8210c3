"""Bringing into a restored store what another copy of the site knows. That copy may be damaged."""

import sqlite3
from contextlib import suppress

from device.directory.member import Member
from device.site.folder import Site
from device.store import withdrawals
from device.store.audit import AuditLog
from device.store.enrolments import Enrolments
from device.store.people import People
from device.store.store import Store
from device.store.upholding import uphold
from pipeline.errors import BadInput, Fault

DAMAGE = Fault, sqlite3.DatabaseError


def carry_suspensions(people: People, held: Member, theirs: Member, action: str) -> Member:
    """Apart from the rest of their record, so that no clash over a card can hold a suspension back."""
    return people.adopt(held.portable() | {"suspensions": theirs.suspensions, "lifted": theirs.lifted}, action)


def merge_people(source: Store, target: Store) -> list[str]:
    """Of two records of a person, the later edition stands. Returns what had to be left out."""
    ours, theirs = People(target), People(source)
    with suppress(*DAMAGE):  # The site's withdrawals hold them too.
        for uid, cause in theirs.erasures().items():
            ours.erase_uid(uid, cause)
    erased = ours.erasures()
    members, left_out = _readable(theirs)
    clashing = [member for member in members if member.uid not in erased]
    for _ in range(2):  # A card may have passed to its new holder from someone who comes later.
        clashes = {}
        for member in clashing:
            try:
                left_out += _take(member, source, target)
            except BadInput as clash:
                clashes[member] = clash
        clashing = list(clashes)
    return left_out + [f"'{member.person}' is left out: {clash}" for member, clash in clashes.items()]


def merge_log(source: Store, target: Store) -> list[str]:
    """Returns what had to be left out."""
    log = AuditLog(target)
    known = {entry.hash for entry in log.entries()}
    here = {member.uid: member for member in People(target).everyone()}
    subjects = {member.log_key: here.get(member.uid) for member in _readable(People(source))[0]}
    try:
        for entry in AuditLog(source).entries():
            if entry.hash not in known:
                log.carry(entry, subjects.get(entry.subject or ""))
    except (*DAMAGE, KeyError):  # A damaged entry can be of no known kind.
        return ["some of the log's entries cannot be read."]
    return []


def honour_withdrawals(site: Site, target: Store) -> None:
    """Then the target's own withdrawals hold all of them, ready for the next restore."""
    people, events = People(target), withdrawals.read(site)
    uphold(target, events, "restore")
    for kind, uid, detail in events:
        if kind == "resumed" and (member := people.with_uid(uid)):
            people.adopt(member.portable() | {"lifted": [detail]}, "restore")
    events += [("erased", uid, cause) for uid, cause in people.erasures().items()]
    for member in people.everyone():
        events += [("suspended", member.uid, suspension) for suspension in member.suspensions]
        events += [("resumed", member.uid, suspension) for suspension in member.lifted]
    withdrawals.rewrite(target.site, dict.fromkeys(events))


def _readable(people: People) -> tuple[list[Member], list[str]]:
    members, left_out = [], []
    try:
        for (key,) in people.store.rows("SELECT key FROM people ORDER BY key"):
            try:
                members += people.where("key = ?", key)
            except DAMAGE:
                left_out.append(f"record {key} cannot be read.")
    except DAMAGE:
        left_out.append("the list of people cannot be read.")
    return members, left_out


def _take(member: Member, source: Store, target: Store) -> list[str]:
    people = People(target)
    if held := people.with_uid(member.uid):
        carry_suspensions(people, held, member, "restore")
        if held.edition >= member.edition:
            return []
    taken = people.adopt(member.portable(), "restore")
    crops = []
    with suppress(*DAMAGE):
        crops = Enrolments(source).crops(member)
    if crops or not member.captures:
        Enrolments(target).put(taken, crops)
    return [f"captures of '{member.person}' cannot be read."] if len(crops) < member.captures else []
