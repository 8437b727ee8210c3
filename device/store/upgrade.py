"""Bringing a store up to date, with all that it holds, in one transaction."""

import json
import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

from sqlite_utils import Database

from device.directory import Member, Record, normal_form, random_id
from device.directory.record import ACCESS_FIELDS, FIELDS, from_edition
from device.site import current_user
from device.store.audit import AuditLog, NewEntry
from device.store.crops import Crop, read_crops, write_crops
from device.store.key import KEY_CHECK, Tampered
from device.store.migrations import migrations
from device.store.people import People, record_place
from device.store.policy import begin_policy
from device.store.selection import Selection
from device.store.store import JOURNALLED, Store
from device.store.timekeeping import Timekeeper
from pipeline.progress import OnProgress, track

log = logging.getLogger(__name__)

_PLAIN_TABLES = "decisions", "crop_sensors", "templates", "crops", "changes", "people"
_LOCAL = "key", "log_key", "seen_s", "warned_s", "captures", "usable_captures"
_TASK = "Upgrading the store"
_EDITS = "enroll", "edit", "people import"  # In release 0.2.0 each made a record's next edition.


class _Step(NamedTuple):
    """What one entry of the log says was done to a person."""

    event: str
    changed: Sequence[str]
    is_replacement: bool  # of their face


def upgrade(store: Store, action: str, on_progress: OnProgress) -> None:
    with store.writing():
        tables = Database(store.db, execute_plugins=False)
        if not migrations.pending(tables):  # Another process had the lock first.
            return
        was_sealed, was_stamped = tables.table("state").exists(), tables.table("commits").exists()
        migrations.apply(tables)
        if not was_stamped:
            begin_policy(store)
            AuditLog(store).keep_after(None)
            if was_sealed:
                _stamp(store, on_progress)
            else:
                _seal(store, tables, on_progress)
            store.db.execute("DROP TABLE erasures")
            _index_names_in_normal_form(store)
        # No journal has a size of -1, so the next to use the store brings the two into step.
        store.remember(JOURNALLED, -1 if action == "migrate" else 0)
        AuditLog(store).admin(action, current_user())


def _stamp(store: Store, on_progress: OnProgress) -> None:
    """From release 0.2.0, whose records have an edition."""
    people, steps = People(store), _read_log(store)
    rows = store.paged("SELECT key, sealed, salt FROM people JOIN salts ON person_key = key WHERE key > ? ORDER BY key")
    for key, sealed, salt in track(rows, on_progress, _TASK, people.count()):
        store.note_change(key)
        try:
            old = json.loads(store.cipher.unseal(record_place(key), sealed, salt))
        except Tampered:  # It stays as damaged as it was.
            continue
        faces = [crop.id for crop in read_crops(store, key, old["uid"])]
        record = _stamped(old, faces, steps[old["log_key"]])
        people.write(Member(**vars(record), **{name: old[name] for name in _LOCAL}))
    for uid, cause, digest in store.rows("SELECT uid, cause, person_digest FROM erasures"):
        people.write_tombstone(Record(uid=uid, erased=cause == "request"), store.note_change(0), digest)


def _index_names_in_normal_form(store: Store) -> None:
    """Of two that differ only in their form, one keeps its own digest, and is still found by that."""
    for record in People(store).readable():
        if (name := normal_form(record.person)) != record.person:
            digest = store.cipher.digest("person", name)
            store.db.execute("UPDATE OR IGNORE people SET person_digest = ? WHERE uid = ?", [digest, record.uid])


def _read_log(store: Store) -> dict[str | None, list[_Step]]:
    """By log key, oldest first."""
    steps = defaultdict(list)
    for entry in Selection(kinds=["admin"]).entries(store):
        steps[entry.subject].append(_Step(entry.event, entry.details.get("changed", ()), "replace" in entry.details))
    return steps


def _stamped(old: dict[str, Any], faces: list[str], steps: list[_Step]) -> Record:
    """An edition made here counts only for the fields that this gate set, or a new name would undo another's limit."""
    editions, edited, replaced_in = {"consent_time": old["edition"]}, set(), None
    edition = old["edition"]
    for event, changed, is_replacement in reversed(steps):
        for name in set(changed) - editions.keys():
            editions[name] = old["edition"] if event in _EDITS else edition
            if name in ACCESS_FIELDS and event != "people import":
                edited.add(name)
        if is_replacement and replaced_in is None:
            replaced_in = edition
        edition = max(edition - (event in _EDITS), 0)
    return from_edition(old, faces, dict.fromkeys(FIELDS, edition) | editions, replaced_in, edited)


def _seal(store: Store, tables: Database, on_progress: OnProgress) -> None:
    """From release 0.1.0, or from nothing. Templates are derived again, since the models have changed."""
    _zero_free_pages(store)
    store.remember(KEY_CHECK, True)
    AuditLog(store).begin()
    latest = store.value("SELECT max(time) FROM plain_decisions")
    Timekeeper(store).begin(not_before_s=datetime.fromisoformat(latest).timestamp() if latest else 0)
    rows = list(tables.table("plain_people").rows)
    if rows:
        log.info("Encrypting the store, which holds %d people. This is done once.", len(rows))
    members = {row["key"]: _seal_person(store, tables, row) for row in track(rows, on_progress, _TASK, len(rows))}
    for row in tables.table("plain_decisions").rows_where(order_by="key"):
        details = {"mode": row["mode"], "score": row["score"], "channel_scores": json.loads(row["channel_scores"])}
        subject = members[row["person_key"]].log_key if row["person_key"] in members else None
        AuditLog(store).extend([NewEntry(row["decision"], row["reason"], subject, details, time=row["time"])])
    for name in _PLAIN_TABLES:
        tables.table(f"plain_{name}").drop()  # secure_delete zeroes its pages.


def _zero_free_pages(store: Store) -> None:
    """Another program may have deleted rows without secure_delete. Unlike VACUUM, this is part of the transaction."""
    free_pages, page_bytes = store.value("PRAGMA freelist_count"), store.value("PRAGMA page_size")
    store.db.execute("CREATE TABLE filler (zeros)")
    store.db.executemany("INSERT INTO filler VALUES (zeroblob(?))", [[page_bytes]] * free_pages)
    store.db.execute("DROP TABLE filler")


def _seal_person(store: Store, tables: Database, row: dict[str, Any]) -> Member:
    query = """SELECT crop, pixels_sha256, coalesce(portrait, 'unknown'), coalesce(focal_px, 0.0) FROM plain_crops
        LEFT JOIN plain_crop_sensors ON crop_key = key WHERE person_key = ? ORDER BY key"""
    crops = [Crop(*each) for each in store.rows(query, row["key"])]
    suspensions = [random_id()] if row["suspended"] else []
    old = row | {"uid": random_id(), "edition": 0, "suspensions": suspensions, "lifted": [], "captures": len(crops)}
    record, people = from_edition(old, [crop.id for crop in crops]), People(store)
    member = people.write(Member(**vars(record), log_key=random_id()), as_spelt=True)
    write_crops(store, member.key, member.uid, crops)
    store.note_change(member.key)
    # Their pages are free for the next person, so the file does not double.
    tables.table("plain_crops").delete_where("person_key = ?", [row["key"]])
    return people.write(replace(member, captures=len(crops), usable_captures=len(crops)))
