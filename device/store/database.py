"""Making and opening the store."""

import sqlite3
from contextlib import ExitStack, closing
from typing import Any

from device.site import BadInput, Site, StoreFault, current_user, make_folder, write_private
from device.store.audit import AuditLog
from device.store.key import (
    KEY_CHECK,
    Cipher,
    Tampered,
    WrongKey,
    ensure_key,
    in_use_file,
    key_source,
    mark_in_use,
    read_key,
)
from device.store.store import Store
from pipeline.progress import OnProgress, no_progress

LOCK_WAIT_S = 10.0
# In order. Named here too, so that opening a store that is up to date need not load sqlite-utils.
MIGRATIONS = (
    "create_people_enrolments_and_decisions",
    "note_the_sensor_of_each_crop",
    "seal_and_audit",
    "stamp_each_field",
    "add_groups_and_gates",
    "add_the_console",
)


class NewerStore(StoreFault):
    """Written by a later release, and so not to be touched."""


def create_store(site: Site, database_url: str | None = None) -> None:
    """On the device, or else in PostgreSQL."""
    make_folder(site.store_file.parent)
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        fill_new(Store(site, db, Cipher(ensure_key(site))))
        if database_url is None:
            write_private(
                site.store_file, db.serialize()
            )  # SQLite would make it 0644. Its journal takes the same mode.
            return
        with closing(_postgres(database_url)) as postgres:
            postgres.execute("BEGIN")
            postgres.create_tables()
            postgres.fill_from(db)
            postgres.execute("COMMIT")
        write_private(site.database_url_file, database_url.encode())


def fill_new(store: Store) -> None:
    _upgrade(store, "init", no_progress)


def open_store(site: Site, key: bytes | None = None, on_progress: OnProgress = no_progress) -> Store:
    """A store that is missing, emptied, newer than this program or sealed with another key is refused untouched."""
    file = site.store_file
    if site.database_url_file.exists():
        return _open_in_postgres(site, key)
    if not file.exists():
        raise StoreFault(
            f"the store {file} is missing. Restore it from a backup, or start an empty one by `facegate init`."
        )
    with ExitStack() as on_failure:
        try:
            # A hub lends a store to one request at a time, which may move between threads.
            db = sqlite3.connect(file, timeout=LOCK_WAIT_S, isolation_level=None, check_same_thread=False)
            on_failure.enter_context(closing(db))
            # The rollback journal stays: in WAL mode, erased rows would outlive secure_delete.
            for pragma in ("synchronous = EXTRA", "secure_delete = ON", "foreign_keys = ON"):
                db.execute(f"PRAGMA {pragma}")
            applied = _applied_migrations(db)
        except sqlite3.DatabaseError as error:
            raise StoreFault(f"the store {file} cannot be read: {error}. Check its owner, or restore it.") from None
        if not applied:
            raise StoreFault(f"{file} is empty, or is not a facegate store. Restore it from a backup.")
        if applied.difference(MIGRATIONS):
            raise NewerStore(
                f"the store {file} was written by a newer facegate, and is left as it is. Upgrade this one."
            )
        is_plain = "seal_and_audit" not in applied
        if is_plain and in_use_file(site).exists():
            raise StoreFault(
                f"the store {file} is not encrypted, and this site's was. Use `facegate restore`. "
                f"To go back to this one, with whoever was removed or suspended since, delete {in_use_file(site)}."
            )
        store = Store(site, db, Cipher(key or (ensure_key(site) if is_plain else read_key(site))))
        if not is_plain:
            _check_key(store)
        if not applied.issuperset(MIGRATIONS):
            _upgrade(store, "migrate", on_progress)
        if is_plain:
            mark_in_use(site)
        on_failure.pop_all()
    return store


def _open_in_postgres(site: Site, key: bytes | None) -> Store:
    with ExitStack() as on_failure:
        db = on_failure.enter_context(closing(_postgres(site.database_url_file.read_text().strip())))
        store = Store(site, db, Cipher(key or read_key(site)))
        is_old = _pending_in_postgres(store)
        _check_key(store)
        if is_old:
            with db.waiting_for_locks(), store.writing():
                if pending := _pending_in_postgres(store):  # Another process may have had the lock first.
                    for name in pending:
                        db.migrate(name)
                    AuditLog(store).admin("migrate", current_user())
        on_failure.pop_all()
    return store


def _pending_in_postgres(store: Store) -> list[str]:
    applied = {name for (name,) in store.rows("SELECT name FROM _sqlite_migrations")}
    if applied.difference(MIGRATIONS):
        raise NewerStore("the directory in PostgreSQL was written by a newer facegate. Upgrade this one.")
    return [name for name in MIGRATIONS if name not in applied]


def _postgres(url: str) -> Any:
    try:
        from device.store.postgres import Postgres
    except ImportError:
        raise BadInput("PostgreSQL needs the extra `postgres`. In a clone: pip install '.[postgres]'") from None
    if not url.startswith(("postgresql://", "postgres://")):
        raise BadInput("the database is named by a URL, such as postgresql://facegate@db.example.org/facegate.")
    return Postgres(url)


def _check_key(store: Store) -> None:
    try:
        store.recall(KEY_CHECK)
    except Tampered:
        raise WrongKey(
            f"the key {key_source(store.site)} does not open the store {store.site.store_file}. "
            "Put back the key that it was sealed with, or bring the site back by `facegate restore`."
        ) from None


def _upgrade(store: Store, action: str, on_progress: OnProgress) -> None:
    from device.store.upgrade import upgrade  # It loads numpy, which takes longer than a quick command does.

    upgrade(store, action, on_progress)


def _applied_migrations(db: sqlite3.Connection) -> set[str]:
    if not db.execute("SELECT 1 FROM sqlite_master WHERE name = '_sqlite_migrations'").fetchall():
        return set()
    return {name for (name,) in db.execute("SELECT name FROM _sqlite_migrations WHERE migration_set = 'facegate'")}
