"""Bringing a site back. All of it is put together in a draft, which takes the place of the site's files at the end."""

import filecmp
import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial

from rich.progress import Progress

from device.admin.archives.archive import Archive
from device.admin.archives.last_backup import note_backup
from device.admin.archives.merging import DAMAGE, honour_withdrawals, merge_log, merge_people
from device.admin.archives.present_store import PresentStore, is_sound_and_used, own_key, present_store
from device.admin.archives.site_files import files_of, unpack_files
from device.admin.archives.snapshot import snapshot
from device.door.pairings import pairings_file
from device.site import switch
from device.site.clock import rfc3339
from device.site.folder import Site
from device.site.locks import gate_lock, is_running
from device.site.permissions import arrange
from device.site.private_files import drafting, make_folder
from device.site.settings import read_settings
from device.store.audit import AuditLog
from device.store.database import NewerStore, open_store
from device.store.key import key_source
from device.store.people import People
from pipeline.errors import BadInput

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Restored:
    made: str  # when the backup was
    people: int
    kept_store: bool  # the site's own was sound, and the backup's people were added to it
    replaced: list[str]  # the site's files that differed from the backup's
    left_out: list[str]


def restore(site: Site, archive: Archive, agree_to_lose: Callable[[list[str]], None], progress: Progress) -> Restored:
    """`agree_to_lose` is asked before anything is given up that the site holds, and raises if the answer is no."""
    if is_running(site):
        raise BadInput(f"the gate of {site.root} is running. Stop it, restore, and start it again.")
    made = rfc3339(archive.label.made)
    with _folder_for(site), switch.draft_of(site.root) as folder:
        draft = Site(folder)
        key = _unpack(archive, draft, progress)
        with gate_lock(site), present_store(site, key) as present:
            keep = bool(present.store and is_sound_and_used(present.store, progress))
            if keep:
                left_out = _add_to_present(site, draft, present.key, key, progress)
                key = present.key
            elif left_out := _salvage(present, draft, key):
                agree_to_lose(left_out)
            with open_store(draft, key) as store, store.writing():
                honour_withdrawals(site, store)
                AuditLog(store).admin("restore", made=made)
                people = People(store).count()
            note_backup(draft, archive.label.made)
            _keep_present_keys(site, draft, key)
            replaced = _differing(site, draft)
            switch.commit(site.root)
            _arrange(site)
    return Restored(made=made, people=people, kept_store=keep, replaced=replaced, left_out=left_out)


@contextmanager
def _folder_for(site: Site) -> Iterator[None]:
    if site.root.is_file():
        raise BadInput(f"{site.root} is a file. Name a folder for the site.")
    is_new = not site.root.exists()
    site.root.mkdir(mode=0o750, parents=True, exist_ok=True)
    try:
        yield
    finally:
        if is_new:
            with suppress(OSError):  # Only an empty one goes.
                site.root.rmdir()


def _unpack(archive: Archive, draft: Site, progress: Progress) -> bytes:
    """Returns the key of the backup's store."""
    task = progress.add_task("Unsealing, in MB", total=archive.megabytes)
    unpack_files(archive, draft.root, partial(progress.advance, task))
    progress.update(task, completed=archive.megabytes)
    if not all(file.is_file() for file in (draft.settings_file, draft.key_file, draft.store_file)):
        raise archive.damaged("it lacks the settings, the key or the store")
    key = draft.key_file.read_bytes()
    try:
        with open_store(draft, key) as store:
            People(store).everyone()
    except NewerStore:
        raise BadInput("this backup was made by a newer facegate. Upgrade this one, then restore.") from None
    except DAMAGE:
        raise archive.damaged("its store cannot be read") from None
    return key


def _add_to_present(site: Site, draft: Site, site_key: bytes, backup_key: bytes, progress: Progress) -> list[str]:
    """The draft's store becomes a copy of the site's, with the backup's people added."""
    aside = Site(draft.root / "aside")
    make_folder(aside.root)
    draft.store_file.parent.rename(aside.store_file.parent)
    make_folder(draft.store_file.parent)
    with snapshot(site.store_file, progress) as copy, drafting(draft.store_file) as file:
        shutil.copyfileobj(copy, file)
    with open_store(aside, backup_key) as backed_up, open_store(draft, site_key) as store, store.writing():
        left_out = merge_people(backed_up, store)
    shutil.rmtree(aside.root)
    return left_out


def _salvage(present: PresentStore, draft: Site, key: bytes) -> list[str]:
    """The draft's store stays the backup's, and gains what can still be read of the site's."""
    if not present.store:
        return [present.trouble] if present.trouble else []
    with open_store(draft, key) as store, store.writing():
        return merge_people(present.store, store) + merge_log(present.store, store)


def _keep_present_keys(site: Site, draft: Site, key: bytes) -> None:
    if pairings_file(site).exists():  # The backup's may admit a controller that has been revoked since.
        pairings_file(draft).unlink(missing_ok=True)
    if own_key(site) == key:
        draft.key_file.unlink()
    elif key_source(site) != site.key_file:
        log.warning("the credential %s does not open the restored store. Load %s.", key_source(site), site.key_file)


def _differing(site: Site, draft: Site) -> list[str]:
    names = [str(file.relative_to(draft.root)) for file in files_of(draft.root)]
    return filecmp.cmpfiles(draft.root, site.root, names, shallow=False)[1]


def _arrange(site: Site) -> None:
    try:
        arrange(site, read_settings(site))
    except BadInput as problem:
        log.warning("%s Then run `facegate permissions`.", problem)
