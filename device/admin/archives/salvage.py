"""Reading what can be read of a copy of the store, which may be damaged, into another."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from device.directory import Member
from device.site import Conflict, Fault
from device.store import JOURNALLED, AuditLog, Change, Crop, People, Store, Timekeeper, apply, changes_since, read_crops
from device.store.audit import NewEntry
from device.store.documents import Documents, lasting_documents
from device.store.gates import LOG_END, Gates
from device.store.policy import merge_policy, read_policy
from device.store.templates import Templates
from pipeline.progress import OnProgress, track

DAMAGE = Fault, sqlite3.DatabaseError


def is_sound(store: Store, on_progress: OnProgress) -> bool:
    """A log that was tampered with counts as sound, so that a restore cannot wash the evidence away."""
    try:
        if store.rows("PRAGMA integrity_check(1)") != [("ok",)]:
            return False
        # Each of these fails on a record that it needs.
        AuditLog(store).verify()
        Timekeeper(store).doubt()
        Timekeeper(store).running_s()
        store.recall(JOURNALLED)
        read_policy(store)
        Gates(store).all()
        lasting_documents(store)
        templates = Templates(store)
        for member, _ in track(changes_since(store, 0), on_progress, "Checking the store", People(store).count()):
            if isinstance(member, Member):
                templates.of(member)
                if len(read_crops(store, member.key, member.uid)) < member.captures:
                    return False
    except DAMAGE:
        return False
    return True


def merge_people(source: Store, target: Store, actor: str) -> list[str]:
    """Returns what had to be left out."""
    left_out: list[str] = []
    try:
        policy = read_policy(source)
    except DAMAGE:
        left_out.append("the groups, holidays and lockdowns cannot be read.")
    else:
        merge_policy(target, policy)
    for change in _readable(source, left_out):
        theirs = change.record
        try:
            _, ours = apply(target, Change(theirs, partial(_readable_crops, change)), "restore", actor)
        except Conflict as clash:
            left_out.append(f"'{theirs.person}' is left out: {clash}")
            continue
        if ours and isinstance(theirs, Member) and ours.captures < min(theirs.captures, len(ours.current_faces)):
            left_out.append(f"captures of '{ours.person}' cannot be read.")
    return left_out


def merge_log(source: Store, target: Store) -> list[str]:
    """Returns what had to be left out."""
    log = AuditLog(target)
    known = {entry.hash for entry in log.entries()}
    log_keys = {member.uid: member.log_key for member in People(target)}
    members = (each for each, _ in _readable(source, []) if isinstance(each, Member))
    subjects = {member.log_key: log_keys.get(member.uid) for member in members}
    try:
        for entry in AuditLog(source).entries():
            if entry.hash not in known:
                details = entry.details_with(lambda key: subjects.get(key) or key)
                details |= {} if entry.intact else {"altered": True}
                subject = subjects.get(entry.subject or "") or entry.subject
                log.extend([NewEntry(entry.kind, entry.event, subject, details, entry.note, entry.time)])
        for (name,) in source.rows("SELECT name FROM state WHERE name LIKE ?", f"{LOG_END}%"):
            target.remember(name, source.recall(name))  # or the gates would send those entries again
    except (*DAMAGE, KeyError):  # A damaged entry can be of no known kind.
        return ["some of the log's entries cannot be read."]
    return []


def merge_documents(source: Store, target: Store, *, is_later: bool) -> list[str]:
    """Admins, tokens, webhooks and the like. Returns what had to be left out.

    A later copy of the same store knows what was removed, so its take the place of all. A new site brings only admins.
    """
    try:
        kinds = lasting_documents(source)
    except DAMAGE:
        return ["the admins, tokens and integrations cannot be read."]
    if is_later:
        target.db.execute("DELETE FROM documents")
    for kind in kinds if is_later else kinds.keys() & {"admin"}:
        for name, value in kinds[kind].items():
            Documents(target, kind).put(name, value)
    return []


def _readable(store: Store, left_out: list[str]) -> Iterator[Change]:
    try:
        yield from changes_since(store, 0, on_damage=lambda _: left_out.append("a person's record cannot be read."))
    except DAMAGE:
        left_out.append("the list of people cannot be read.")


def _readable_crops(change: Change) -> Sequence[Crop]:
    with suppress(*DAMAGE):
        return change.crops()
    return []
