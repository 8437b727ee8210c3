"""A consistent copy of a store that is in use.

With the rollback journal, a reader keeps the gate from logging, and so from opening the door. SQLite's own backup
either reads the whole file under one lock, or starts afresh after each decision: on a large, busy site it would shut
the door for a minute, or never end. So the faces and the log, which are nearly all of the file, are copied in steps,
and one short transaction then copies the rest, with whatever of those has changed meanwhile.
"""

import json
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO

from device.store.audit import KEPT
from device.store.database import LOCK_WAIT_S, fill_new
from device.store.store import NEVER_COPIED, ONE_OF, Store
from pipeline.progress import OnProgress, track

# The table `changes` names each person whose rows in these have changed.
_FACES = ("crops", "templates")
_PEOPLE_A_STEP, _ENTRIES_A_STEP = 20, 5000  # A few megabytes.
_LOG_PROGRESS = "SELECT (SELECT max(key) FROM main.audit), (SELECT max(key) FROM live.audit)"


@contextmanager
def snapshot(store: Store, on_progress: OnProgress) -> Iterator[IO[bytes]]:
    """As SQLite, in a file without a name, beside the store, so that not even a kill leaves it behind."""
    store_file = store.site.store_file
    with tempfile.NamedTemporaryFile(dir=store_file.parent, prefix=".draft-", delete=False) as file:
        with closing(sqlite3.connect(file.name, timeout=LOCK_WAIT_S, isolation_level=None)) as db:
            try:
                for pragma in ("journal_mode = OFF", "synchronous = OFF", "secure_delete = ON"):
                    db.execute(f"PRAGMA {pragma}")
            finally:
                Path(file.name).unlink()
            if store.is_on_device:
                db.execute("ATTACH ? AS live", [str(store_file)])
                _copy(db, on_progress)
            else:
                fill_new(copy := Store(store.site, db, store.cipher))
                with copy.writing():
                    store.db.copy_to(db)
            # Sessions, orders to open a door and the like must not come back with a restore.
            db.execute("DELETE FROM main.documents WHERE expires_s IS NOT NULL")
        yield file


def _copy(db: sqlite3.Connection, on_progress: OnProgress) -> None:
    schema = db.execute("SELECT type, tbl_name, sql FROM live.sqlite_master WHERE name NOT LIKE 'sqlite%'").fetchall()
    later = [sql for kind, table, sql in schema if kind != "table" and table not in _FACES]
    for *_, sql in schema:
        if sql not in later:
            db.execute(sql)

    [(revision,)] = db.execute("SELECT coalesce(max(revision), 0) FROM live.changes").fetchall()
    keys = [key for (key,) in db.execute("SELECT person_key FROM live.templates ORDER BY 1").fetchall()]
    starts = range(0, len(keys), _PEOPLE_A_STEP)
    for start in track(starts, on_progress, "Copying faces", len(starts)):
        step = keys[start : start + _PEOPLE_A_STEP]
        _copy_faces(db, "BETWEEN ? AND ?", step[0], step[-1])

    while _copy_entries(db) == _ENTRIES_A_STEP:
        on_progress("Copying the log", *db.execute(_LOG_PROGRESS).fetchone())
    noted = json.dumps([key for (key,) in db.execute("SELECT key FROM main.audit WHERE note IS NOT NULL")])

    db.execute("BEGIN")
    # An erasure blanks notes, and the log's bounds drop its oldest entries.
    db.execute(f"REPLACE INTO main.audit SELECT * FROM live.audit WHERE key {ONE_OF}", [noted])
    while _copy_entries(db):
        pass
    oldest = [db.execute("SELECT ?1, min(number) FROM live.audit WHERE kind = ?1", [kind]).fetchone() for kind in KEPT]
    _copy_faces(db, "IN (SELECT person_key FROM live.changes WHERE revision > ?)", revision)
    rest = [table for kind, table, _ in schema if kind == "table" and table not in (*_FACES, "audit", *NEVER_COPIED)]
    for table in *rest, "sqlite_sequence":
        db.execute(f'DELETE FROM main."{table}"')
        db.execute(f'INSERT INTO main."{table}" SELECT * FROM live."{table}"')
    db.execute("COMMIT")
    for sql in later:
        db.execute(sql)
    db.executemany("DELETE FROM main.audit WHERE kind = ?1 AND number < coalesce(?2, number + 1)", oldest)


def _copy_entries(db: sqlite3.Connection) -> int:
    """The next few. A forged entry may have any key."""
    after = f"coalesce((SELECT max(key) FROM main.audit), {-(2**63)})"
    some = f"SELECT * FROM live.audit WHERE key > {after} ORDER BY key LIMIT {_ENTRIES_A_STEP}"
    return db.execute(f"INSERT INTO main.audit {some}").rowcount


def _copy_faces(db: sqlite3.Connection, whose: str, *values: int) -> None:
    for table in _FACES:
        db.execute(f"DELETE FROM main.{table} WHERE person_key {whose}", values)
        # The key of an erased person's crop can be given to another's meanwhile.
        db.execute(f"INSERT OR REPLACE INTO main.{table} SELECT * FROM live.{table} WHERE person_key {whose}", values)
