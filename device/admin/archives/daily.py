"""A backup each day, into a folder that an owner has named. Any of a site's hub processes may make it, and one does."""

import logging
import os
import re
import shutil
import sqlite3
import stat
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from device.admin.archives.archive import check_destination
from device.admin.archives.backup import back_up
from device.admin.archives.last_backup import last_backup
from device.admin.archives.passphrase import check_passphrase
from device.site import DAY_S, BadInput, Conflict, Fault, explained, rfc3339, sync_folder, utc_now
from device.store import AuditLog, Store
from device.store.documents import Documents

log = logging.getLogger(__name__)

# `service install` makes it, and the hub's unit may write there.
SERVICE_FOLDER = Path("/var/backups/facegate")
# A week gives time to notice a loss, and is also how long an erased person stays in them.
KEPT, MOST_KEPT = 7, 30
RETRY_S = 3600
# Another process takes a backup that has had this long for dead.
_LONGEST_S = 4 * 3600
# Progress is given an end so that no backup holds it: a restored site would take that very backup for a failed one.
_REMEMBERED_S = 10 * 365 * DAY_S
_ACTOR = "hub"


class Schedule(NamedTuple):
    folder: str
    passphrase: str
    keep: int


class Progress(NamedTuple):
    is_wanted: bool = False  # at once
    process: str | None = None  # that is making one
    began_s: float = 0
    succeeded: str | None = None
    failure: str | None = None  # the cause, until the next success
    alarmed_s: float = 0


def schedule_of(store: Store) -> Schedule | None:
    held = _documents(store).get("schedule")
    return Schedule(**held) if held else None


def backup_status(store: Store) -> dict[str, Any]:
    """Without the passphrase. It does not touch the folder, which may be a share that hangs."""
    schedule, progress, by_hand = schedule_of(store), _progress(store), last_backup(store.site)
    return {
        "last": max(filter(None, [progress.succeeded, by_hand and rfc3339(by_hand)]), default=None),
        "folder": schedule and schedule.folder,
        "keep": schedule and schedule.keep,
        "running": progress.is_wanted or progress.process is not None,
        "failure": progress.failure,
    }


def set_schedule(store: Store, actor: str, folder: str, passphrase: str | None, keep: int = KEPT) -> None:
    """The first backup is made at once. With no passphrase, the present one stays, but only for the same folder."""
    path = _checked_folder(store, Path(folder))
    with store.writing():
        if passphrase is None:
            if not (held := schedule_of(store)) or held.folder != str(path):
                raise Conflict("a new folder needs a passphrase. Give one, and keep it away from this machine.")
            passphrase = held.passphrase
        check_passphrase(passphrase, is_new=True)
        _documents(store).put("schedule", Schedule(str(path), passphrase, keep)._asdict())
        _note(store, is_wanted=True)
        AuditLog(store).admin("backups set", actor, note=str(path), keep=keep)


def end_schedule(store: Store, actor: str) -> None:
    """The backups that were made stay."""
    with store.writing():
        if schedule_of(store):
            _documents(store).delete("schedule")
            _note(store, is_wanted=False, process=None, failure=None)
            AuditLog(store).admin("backups stop", actor)


def ask_for_backup(store: Store, actor: str) -> None:
    with store.writing():
        if not schedule_of(store):
            raise Conflict("no folder has been named for backups. Name one first.")
        _note(store, is_wanted=True)
        AuditLog(store).admin("backup asked", actor)


def claim_backup(store: Store, process: str, now_s: float) -> bool:
    """Whether one is due, and is now this process's to make. `process` is the same after a restart, and is idle."""
    if not _is_due(store, process, now_s) and _progress(store).process != process:
        return False
    with store.writing():
        if _progress(store).process == process:
            _note_failure(store, "the hub stopped while it was making it.")
        if is_due := _is_due(store, process, now_s):
            _note(store, is_wanted=False, process=process, began_s=now_s)
    return is_due


def make_backup(store: Store) -> None:
    """One that has been claimed."""
    try:
        if schedule := schedule_of(store):
            _write(store, schedule)
            _note(store, process=None, succeeded=rfc3339(utc_now()), failure=None, alarmed_s=0)
    except (BadInput, Fault) as failure:
        _note_failure(store, str(failure))
    except (OSError, sqlite3.Error) as failure:
        _note_failure(store, str(explained(failure)))


def _is_due(store: Store, process: str, now_s: float) -> bool:
    if not schedule_of(store):
        return False
    progress = _progress(store)
    age_s = abs(now_s - progress.began_s)  # The clock may have been set back.
    if progress.process not in (None, process):
        return age_s >= _LONGEST_S
    return progress.is_wanted or age_s >= (RETRY_S if progress.failure else DAY_S)


def _write(store: Store, schedule: Schedule) -> None:
    """Only files that bear this site's own id are ever deleted, and only once a newer one is whole."""
    folder, stem = _checked_folder(store, Path(schedule.folder)), f"facegate-{store.cipher.site_id}"
    path, drafts = folder / f"{stem}-{utc_now():%Y%m%d-%H%M%S-%f}.backup", folder / f".{stem}-draft"
    with suppress(FileNotFoundError):  # Otherwise each kill would leave half a backup for good.
        shutil.rmtree(drafts)
    drafts.mkdir(mode=0o700)
    try:
        back_up(store, _ACTOR, drafts / path.name, schedule.passphrase)
        check_destination(path)
        (drafts / path.name).rename(path)
        sync_folder(folder)
    finally:
        shutil.rmtree(drafts, ignore_errors=True)
    own = re.compile(rf"{stem}-\d{{8}}-\d{{6}}-\d{{6}}\.backup")
    earlier = sorted(each for each in folder.iterdir() if own.fullmatch(each.name) and each != path)
    for outdated in earlier[::-1][schedule.keep - 1 :]:
        outdated.unlink()


def _checked_folder(store: Store, folder: Path) -> Path:
    if not (folder.is_absolute() and folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
        raise Conflict(
            f"{folder} is not a folder that the hub may write to. Under the service, name {SERVICE_FOLDER}, "
            "or a disk or share under /mnt or /media that is mounted and belongs to the user facegate."
        )
    found, site = folder.resolve(), store.site.root.resolve()
    if found.is_relative_to(site) or site.is_relative_to(found):
        raise Conflict(f"{folder} is in the site's own folder, or holds it. Name one that is apart from the site.")
    if folder.stat().st_mode & stat.S_ISVTX:
        raise Conflict(f"{folder} is for temporary files, which the system clears away. Name another.")
    return folder


def _note_failure(store: Store, cause: str) -> None:
    """Each try is shown, and one a day raises the alarm."""
    log.error("the daily backup failed: %s", cause)
    with store.writing():
        _note(store, process=None, failure=cause)
        if abs(time.time() - _progress(store).alarmed_s) >= DAY_S:
            _note(store, alarmed_s=time.time())
            AuditLog(store).admin("backup_failed", _ACTOR)


def _progress(store: Store) -> Progress:
    return Progress(**_documents(store).get("progress") or {})


def _note(store: Store, **parts: Any) -> None:
    with store.writing():
        _documents(store).put("progress", _progress(store)._asdict() | parts, lasts_s=_REMEMBERED_S)


def _documents(store: Store) -> Documents:
    return Documents(store, "backups")
