"""The store that a restore finds on the site, in whatever state."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from rich.progress import Progress

from device.admin.archives.merging import DAMAGE
from device.site.folder import Site
from device.store.audit import AuditLog
from device.store.database import NewerStore, open_store
from device.store.enrolments import Enrolments
from device.store.key import WrongKey, read_key
from device.store.people import People
from device.store.store import Store
from device.store.timekeeping import Timekeeper


@dataclass(frozen=True, kw_only=True)
class PresentStore:
    store: Store | None = None
    key: bytes = b""  # that opened it
    trouble: str | None = None  # why one that is there cannot be opened


def own_key(site: Site) -> bytes | None:
    with suppress(WrongKey):
        return read_key(site)
    return None


@contextmanager
def present_store(site: Site, backup_key: bytes) -> Iterator[PresentStore]:
    """It is locked against writers meanwhile: what they wrote would be acknowledged, and then lost."""
    present = _open(site, backup_key) if site.store_file.exists() else PresentStore()
    if not present.store:
        yield present
        return
    with present.store as store:
        store.db.execute("BEGIN IMMEDIATE")
        yield present


def is_sound_and_used(store: Store, progress: Progress) -> bool:
    """A log that was tampered with counts as sound, so that a restore cannot wash the evidence away."""
    people, enrolments = People(store), Enrolments(store)
    try:
        if store.rows("PRAGMA integrity_check(1)") != [("ok",)]:
            return False
        # Each of these fails on a record that it needs.
        AuditLog(store).verify()
        Timekeeper(store).doubt()
        Timekeeper(store).running_s()
        for member in progress.track(people.everyone(), description="Checking the site's store"):
            enrolments.templates(member)
            if len(enrolments.crops(member)) < member.captures:
                return False
        return bool(people.count() or people.erasures())
    except DAMAGE:
        return False


def _open(site: Site, backup_key: bytes) -> PresentStore:
    try:
        try:
            return PresentStore(store=open_store(site), key=read_key(site))
        except WrongKey:  # A key that is lost comes back with the site's backup.
            return PresentStore(store=open_store(site, backup_key), key=backup_key)
    except NewerStore:
        raise
    except WrongKey:
        return PresentStore(trouble="neither the site's key nor the backup's opens the site's store.")
    except DAMAGE:
        return PresentStore(trouble="the site's store cannot be read.")
