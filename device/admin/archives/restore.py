"""Bringing a site back. All of it is put together in a draft, which takes the place of the site's files at the end."""

import filecmp
import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from device.admin.accounts import KINDS, list_accounts
from device.admin.archives.archive import Archive
from device.admin.archives.last_backup import note_backup
from device.admin.archives.offered import take_erased_off_offers
from device.admin.archives.salvage import DAMAGE, is_sound, merge_documents, merge_log, merge_people
from device.admin.archives.site_files import files_of, unpack_files
from device.admin.integrations.destinations import all_destinations
from device.site import BadInput, Conflict, DiskFull, Site, gate_lock, is_running, rfc3339, set_permissions, switch
from device.site.locks import hub_lock
from device.site.permissions import make_site_folder
from device.site.private_files import drafting, make_folder, write_private
from device.site.settings import is_blank, read_settings
from device.store import AuditLog, NewerStore, People, Store, WrongKey, apply_revocations, open_store, read_key
from device.store.gates import Gates
from device.store.key import in_use_file, key_source
from device.store.policy import check_not_joined, membership
from device.store.snapshot import snapshot
from pipeline.progress import OnProgress, no_progress

log = logging.getLogger(__name__)

SET_ASIDE = ".from-backup"


@dataclass(frozen=True, kw_only=True)
class Restored:
    made: str  # when the backup was
    people: int
    gates: list[str]  # that the site feeds as a hub. One that was removed since may be among them.
    admins: list[str]  # each with its role. The same holds for these, and for the tokens.
    tokens: list[str]
    integrations: list[str]  # where the hub sends its events
    kept_store: bool  # the site's own was sound, and the backup's people were merged into it
    replaced: list[str]  # the site's files that differed from the backup's
    set_aside: list[str]  # the backup's settings, where the site has kept its own
    left_out: list[str]


def restore(
    site: Site,
    actor: str,
    archive: Archive,
    agree_to_lose: Callable[[list[str]], None],
    on_progress: OnProgress = no_progress,
) -> Restored:
    """`agree_to_lose` is asked before anything is given up that the site holds, and raises if the answer is no."""
    if is_running(site):
        raise Conflict(f"the gate of {site.root} is running. Stop it, restore, and start it again.")
    made = rfc3339(archive.label.made)
    with _folder_for(site), switch.draft_of(site.root) as folder, ExitStack() as held:
        draft = Site(folder)
        key = _unpack(archive, draft, on_progress)
        held.enter_context(gate_lock(site))
        held.enter_context(hub_lock(site, alone=True))
        present, present_key, left_out = _open_present(site, key)
        if present:
            held.enter_context(present).db.execute("BEGIN IMMEDIATE")  # Or a write would be acknowledged, then lost.
        if site.journal_file.exists():
            write_private(draft.journal_file, site.journal_file.read_bytes())
        was_used = in_use_file(site).exists() or bool(present and _has_held_anyone(present))
        keep = bool(present and _has_held_anyone(present) and is_sound(present, on_progress))
        if present and keep:
            check_not_joined(present)
            left_out, key = _merge_into_copy(present, present_key, draft, key, actor, on_progress), present_key
        with open_store(draft, key) as store:
            if present and not keep:
                with store.writing():
                    left_out = merge_people(present, store, actor) + merge_log(present, store)
                    is_later = present_key == key and _has_held_anyone(present)
                    left_out += merge_documents(present, store, is_later=is_later)
            if left_out and not keep:
                agree_to_lose(left_out)
            apply_revocations(store, actor, restoring=True)
            take_erased_off_offers(store)
            AuditLog(store).admin("restore", actor, made=made)
            people, gates = People(store).count(), sorted(Gates(store).names())
            admins, tokens = ([f"{each.name} ({each.role})" for each in list_accounts(store, kind)] for kind in KINDS)
            integrations = [f"{each.channel} to {each.address}" for each in all_destinations(store).values()]
            if present and not present.is_on_device:
                present.db.fill_from(store.db)
                present.db.execute("COMMIT")
                draft.store_file.unlink()
        note_backup(draft, archive.label.made)
        _keep_present_keys(site, draft, key)
        if keep and site.authority_file.exists():  # The gates of the store that stays trust this one.
            for file in draft.authority_file, draft.authority_key_file:
                file.unlink(missing_ok=True)
        set_aside = _keep_present_settings(site, draft) if was_used else []
        replaced = _differing(site, draft)
        switch.commit(site.root)
        _set_permissions(site)
    return Restored(
        made=made,
        people=people,
        gates=gates,
        admins=admins,
        tokens=tokens,
        integrations=integrations,
        kept_store=keep,
        replaced=replaced,
        set_aside=set_aside,
        left_out=left_out,
    )


@contextmanager
def _folder_for(site: Site) -> Iterator[None]:
    if site.root.is_file():
        raise BadInput(f"{site.root} is a file. Name a folder for the site.")
    is_new = not site.root.exists()
    make_site_folder(site)
    try:
        yield
    finally:
        if is_new:
            with suppress(OSError):  # Only an empty one goes.
                site.root.rmdir()


def _unpack(archive: Archive, draft: Site, on_progress: OnProgress) -> bytes:
    """Returns the key of the backup's store."""
    unpack_files(archive, draft.root, on_progress)
    if not all(file.is_file() for file in (draft.settings_file, draft.key_file, draft.store_file)):
        raise archive.damaged("it lacks the settings, the key or the store")
    key = draft.key_file.read_bytes()
    try:
        with open_store(draft, key, on_progress) as store:
            People(store).check()
    except NewerStore:
        raise BadInput("this backup was made by a newer facegate. Upgrade this one, then restore.") from None
    except DAMAGE:
        raise archive.damaged("its store cannot be read") from None
    return key


def _open_present(site: Site, backup_key: bytes) -> tuple[Store | None, bytes, list[str]]:
    """The site's store and the key that opened it, or else why one that is there cannot be opened."""
    if not site.has_store:
        return None, b"", []
    try:
        try:
            return open_store(site), read_key(site), []
        except WrongKey:  # A key that is lost comes back with the site's backup.
            return open_store(site, backup_key), backup_key, []
    except NewerStore, DiskFull:
        raise
    except DAMAGE as damage:
        if site.database_url_file.exists():  # Only an open database can be filled.
            raise
        no_key = "neither the site's key nor the backup's opens the site's store."
        return None, b"", [no_key if isinstance(damage, WrongKey) else "the site's store cannot be read."]


def _has_held_anyone(store: Store) -> bool:
    with suppress(*DAMAGE):
        return bool(store.rows("SELECT 1 FROM salts LIMIT 1") or Gates(store).names() or membership(store))
    return True


def _merge_into_copy(
    present: Store, site_key: bytes, draft: Site, backup_key: bytes, actor: str, on_progress: OnProgress
) -> list[str]:
    """The draft's store becomes a copy of the site's, with the backup's people merged in."""
    aside = Site(draft.root / "aside")
    make_folder(aside.root)
    draft.store_file.parent.rename(aside.store_file.parent)
    make_folder(draft.store_file.parent)
    with snapshot(present, on_progress) as copy, drafting(draft.store_file) as file:
        shutil.copyfileobj(copy, file)
    with open_store(aside, backup_key) as backed_up, open_store(draft, site_key) as store, store.writing():
        left_out = merge_people(backed_up, store, actor)
    shutil.rmtree(aside.root)
    return left_out


def _keep_present_keys(site: Site, draft: Site, key: bytes) -> None:
    if site.pairings_file.exists():  # The backup's may admit a controller that has been revoked since.
        draft.pairings_file.unlink(missing_ok=True)
    with suppress(WrongKey):
        if read_key(site) == key:
            draft.key_file.unlink()
            return
    if key_source(site) != site.key_file:
        log.warning("the credential %s does not open the restored store. Load %s.", key_source(site), site.key_file)


def _keep_present_settings(site: Site, draft: Site) -> list[str]:
    """The backup's may be laxer, or describe a sensor that has been changed since."""
    kept = [
        name
        for name in _differing(site, draft)
        if name.endswith((".yaml", "camera.json")) and not is_blank(site.root / name)
    ]
    # Beside gate.yaml, all of them: the gate clears what it does not know out of its spool.
    return [(draft.root / name).rename(draft.root / (Path(name).name + SET_ASIDE)).name for name in kept]


def _differing(site: Site, draft: Site) -> list[str]:
    names = [str(file.relative_to(draft.root)) for file in files_of(draft.root)]
    return filecmp.cmpfiles(draft.root, site.root, names, shallow=False)[1]


def _set_permissions(site: Site) -> None:
    try:
        set_permissions(site, read_settings(site))
    except BadInput as problem:
        log.warning("%s Then run `facegate permissions`.", problem)
