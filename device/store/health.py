"""Whether decisions can still be logged, found out before one has to be."""

import errno
import os

from device.site import RESTORE_ADVICE, Fault, Site
from device.store.entries import latest_key
from device.store.key import WrongKey, read_key
from device.store.store import LEAST_FREE_BYTES, Store, free_bytes


def check_writable(site: Site) -> None:
    """Without writing, which would wear out a memory card."""
    file = site.store_file
    if not file.exists():
        raise Fault(f"the store {file} is missing. {RESTORE_ADVICE}")
    if free_bytes(file.parent) < LEAST_FREE_BYTES:
        raise OSError(errno.ENOSPC, "full")
    if not (os.access(file, os.W_OK) and os.access(file.parent, os.W_OK)):
        raise Fault(
            f"the store {file} is read-only, so nothing can be logged. "
            "Mount its disk for writing, or run `sudo facegate permissions`."
        )


def check_pages(store: Store, *, with_crops: bool) -> None:
    """No decision can be logged while a table is read. Crops are most of a store, and no decision needs them."""
    for (table,) in store.rows("SELECT name FROM sqlite_master WHERE type = 'table'"):
        if (with_crops or table != "crops") and store.rows("SELECT * FROM pragma_quick_check(?)", table) != [("ok",)]:
            raise Fault(f"the store {store.site.store_file} is damaged. {RESTORE_ADVICE}")


class StoreWatch:
    """An open store reads from its cache, and would go on with a file that has been replaced or written over."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._site = store.site
        self._inode = store.site.store_file.stat().st_ino
        self._key = read_key(store.site)
        self._commits, self._written_ns = self._progress()

    def check(self) -> None:
        check_writable(self._site)
        if read_key(self._site) != self._key:
            raise WrongKey(f"the key {self._site.key_file} has changed.")
        commits, written_ns = self._progress()
        is_overwritten = commits == self._commits and written_ns != self._written_ns
        if is_overwritten or self._site.store_file.stat().st_ino != self._inode:
            raise Fault(f"the store {self._site.store_file} has been replaced, and is being opened again.")
        if written_ns != self._written_ns:
            # Damage could hide behind a commit, so what comes next is read from the disk, starting at the log's end.
            self._store.db.execute("PRAGMA shrink_memory")
            latest_key(self._store)
        self._commits, self._written_ns = commits, written_ns

    def _progress(self) -> tuple[tuple[int, int], int]:
        """The commits of others and our own, and the file's date. Under one lock, so that no commit falls between."""
        db = self._store.db
        db.execute("BEGIN")
        try:
            others = db.execute("PRAGMA data_version").fetchone()[0]
            return (others, db.total_changes), self._site.store_file.stat().st_mtime_ns
        finally:
            db.rollback()
