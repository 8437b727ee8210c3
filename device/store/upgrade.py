"""Bringing a store up to date in one transaction, and sealing what an unsealed one holds."""

import json
import logging
import sqlite3
from datetime import datetime

from sqlite_utils import Database

from device.directory.member import Member, random_id
from device.site.folder import Site
from device.store.audit import AuditLog
from device.store.crops import Crop
from device.store.database import KEY_CHECK, MIGRATIONS, applied_migrations, has_table
from device.store.enrolments import Enrolments
from device.store.key import Cipher, ensure_key, read_key
from device.store.migrations import migrations
from device.store.records import Records
from device.store.store import OnProgress, Store
from device.store.template_bytes import from_plain_columns
from device.store.timekeeping import Timekeeper

log = logging.getLogger(__name__)

_PLAIN_TABLES = "decisions", "crop_sensors", "templates", "crops", "changes", "people"


def upgrade(site: Site, db: sqlite3.Connection, action: str, on_progress: OnProgress | None = None) -> None:
    db.execute("BEGIN IMMEDIATE")
    with db:
        if applied_migrations(db).issuperset(MIGRATIONS):  # Another process had the lock first.
            return
        sealed = has_table(db, "state")
        store = Store(site, db, Cipher(read_key(site) if sealed else ensure_key(site)))
        tables = Database(db, execute_plugins=False)
        migrations.apply(tables)
        if not sealed:
            _zero_free_pages(db)
            _seal(store, tables, on_progress)
        AuditLog(store).admin(action)


def _zero_free_pages(db: sqlite3.Connection) -> None:
    """Another program may have deleted rows without secure_delete. Unlike VACUUM, this is part of the transaction."""
    [(free_pages,)], [(page_bytes,)] = db.execute("PRAGMA freelist_count"), db.execute("PRAGMA page_size")
    db.execute("CREATE TABLE filler (zeros)")
    db.executemany("INSERT INTO filler VALUES (zeroblob(?))", [[page_bytes]] * free_pages)
    db.execute("DROP TABLE filler")


def _seal(store: Store, tables: Database, on_progress: OnProgress | None) -> None:
    store.remember(KEY_CHECK, True)
    AuditLog(store).begin()
    latest = store.value("SELECT max(time) FROM plain_decisions")
    Timekeeper(store).begin(not_before_s=datetime.fromisoformat(latest).timestamp() if latest else 0)
    if people := list(tables.table("plain_people").rows):
        log.info("Encrypting the store, which holds %d people. This is done once.", len(people))
    members = {}
    for row in people:
        members[row["key"]] = _seal_person(store, tables, row)
        if on_progress:
            on_progress(len(members), len(people))
    for row in tables.table("plain_decisions").rows_where(order_by="key"):
        details = {"mode": row["mode"], "score": row["score"], "channel_scores": json.loads(row["channel_scores"])}
        AuditLog(store).append(
            row["decision"], row["reason"], members.get(row["person_key"]), details, time=row["time"]
        )
    for name in _PLAIN_TABLES:
        tables.table(f"plain_{name}").drop()  # secure_delete zeroes its pages.


def _seal_person(store: Store, tables: Database, row: dict) -> Member:
    fields = {name: row[name] for name in ("person", "name", "card", "consent", "consent_time")}
    member = Records(store).write(Member(**fields, suspensions=(random_id(),) if row["suspended"] else ()))
    captures = list(
        tables.query(
            """SELECT * FROM plain_crops JOIN plain_templates ON plain_templates.crop_key = key
            LEFT JOIN plain_crop_sensors ON plain_crop_sensors.crop_key = key WHERE person_key = ? ORDER BY key""",
            [row["key"]],
        )
    )
    crops = [
        Crop(each["crop"], each["pixels_sha256"], each["portrait"] or "unknown", each["focal_px"] or 0.0)
        for each in captures
    ]
    templates = [from_plain_columns(each["layout"], each["embeddings"]) for each in captures if each["layout"]]
    model_hashes = {each["model_hash"] for each in captures}
    Enrolments(store).put(member, crops, templates, model_hashes.pop() if len(model_hashes) == 1 else "")
    # Their pages are free for the next person, so the file does not double.
    tables.table("plain_crops").delete_where("person_key = ?", [row["key"]])
    return member
