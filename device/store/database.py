"""Opening the store, and writing to it from several processes."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlite_utils import Database

from device.private_files import write_private
from device.store.migrations import migrations
from pipeline.errors import Fault

LOCK_WAIT_S = 10.0


def create_database(file: Path) -> None:
    file.parent.mkdir(mode=0o700, exist_ok=True)
    with Database(memory=True) as db:
        migrations.apply(db)
        write_private(file, db.conn.serialize())  # SQLite would make it 0644. Its journal takes the same mode.


def open_database(file: Path) -> Database:
    """A store that is missing, emptied or newer than this program is refused untouched."""
    if not file.exists():
        raise Fault(f"the store {file} is missing. Restore it from a backup, or start an empty one by `facegate init`.")
    try:
        db = _connect(file)
        applied = {migration.name for migration in migrations.applied(db)}
    except sqlite3.DatabaseError as error:
        raise Fault(f"the store {file} cannot be read: {error}. Check its owner, or restore it.") from None
    if not applied:
        raise Fault(f"{file} is empty, or is not a facegate store. Restore it from a backup.")
    with Database(memory=True) as blank:
        known = {migration.name for migration in migrations.pending(blank)}
    if applied - known:
        raise Fault(f"the store {file} was written by a newer facegate, and is left as it is. Upgrade this one.")
    if known - applied:
        with writing(db):
            migrations.apply(db)
    return db


@contextmanager
def writing(db: Database) -> Iterator[None]:
    """One transaction. It takes the write lock first: two that each began by reading could only deadlock."""
    db.execute("BEGIN IMMEDIATE")
    try:
        yield
        db.commit()
    finally:
        db.rollback()


def _connect(file: Path) -> Database:
    db = Database(sqlite3.connect(file, timeout=LOCK_WAIT_S), execute_plugins=False)
    # The rollback journal stays: in WAL mode, erased rows would outlive secure_delete.
    for pragma in ("synchronous = EXTRA", "secure_delete = ON", "foreign_keys = ON"):
        db.execute(f"PRAGMA {pragma}")
    return db
