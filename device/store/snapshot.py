"""A consistent copy of a store that is in use.

With the rollback journal, a reader keeps the gate from logging, and so from opening the door. SQLite's own backup
either reads the whole file under one lock, or starts afresh after each decision: on a large, busy site it would shut
the door for a minute, or never end. So the faces, which are nearly all of the file, are copied a few at a time, and one
short transaction then copies the rest, with whichever faces have changed meanwhile.
"""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO

from device.store.database import LOCK_WAIT_S, fill_new
from device.store.store import NEVER_COPIED, Store
from pipeline.progress import OnProgress, track

# The table `changes` names each person whose rows in these have changed.
_FACES = ("crops", "templates")
_PEOPLE_A_STEP = 20  # A few megabytes.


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

    db.execute("BEGIN")
    _copy_faces(db, "IN (SELECT person_key FROM live.changes WHERE revision > ?)", revision)
    rest = [table for kind, table, _ in schema if kind == "table" and table not in (*_FACES, *NEVER_COPIED)]
    for table in *rest, "sqlite_sequence":
        db.execute(f'DELETE FROM main."{table}"')
        db.execute(f'INSERT INTO main."{table}" SELECT * FROM live."{table}"')
    db.execute("COMMIT")
    for sql in later:
        db.execute(sql)


def _copy_faces(db: sqlite3.Connection, whose: str, *values: int) -> None:
    for table in _FACES:
        db.execute(f"DELETE FROM main.{table} WHERE person_key {whose}", values)
        # The key of an erased person's crop can be given to another's meanwhile.
        db.execute(f"INSERT OR REPLACE INTO main.{table} SELECT * FROM live.{table} WHERE person_key {whose}", values)
