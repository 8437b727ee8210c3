"""The whole site in one sealed file."""

import io
import math
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from device.admin.archives.archive import Label, write_archive
from device.admin.archives.last_backup import note_backup
from device.admin.archives.site_files import FileEntry, file_records, files_of
from device.site import DiskFull, Site, utc_now
from device.store import AuditLog, People, Store, read_key
from device.store.snapshot import snapshot
from pipeline.progress import OnProgress, no_progress


def back_up(store: Store, actor: str, path: Path, passphrase: str, on_progress: OnProgress = no_progress) -> int:
    """Returns how many people it holds."""
    site = store.site
    if store.is_on_device:
        _check_room(site, path)
    AuditLog(store).admin("backup", actor)
    People(store).check()  # A damaged record fails now, and not when the backup is needed.
    label = Label(kind="backup", made=utc_now())
    with snapshot(store, on_progress) as copy:
        write_archive(path, passphrase, label, _measured(_records(site, copy), site, copy, on_progress))
    note_backup(site, label.made)
    return People(store).count()


def _records(site: Site, store_copy: IO[bytes]) -> Iterator[bytes | FileEntry]:
    # The key may have come from systemd, and then is in no file of the site.
    yield from file_records(site.key_file.relative_to(site.root), io.BytesIO(read_key(site)))
    for file in files_of(site.root):
        if file != site.key_file:
            with file.open("rb") as content:
                yield from file_records(file.relative_to(site.root), content)
    yield from file_records(site.store_file.relative_to(site.root), store_copy)


def _measured(
    records: Iterator[bytes | FileEntry], site: Site, copy: IO[bytes], on_progress: OnProgress
) -> Iterator[bytes | FileEntry]:
    sealed, total = 0, sum(file.stat().st_size for file in files_of(site.root)) + copy.seek(0, io.SEEK_END)
    for record in records:
        yield record
        sealed += len(record) if isinstance(record, bytes) else 0
        on_progress("Sealing, in MB", math.ceil(sealed / 1e6), math.ceil(total / 1e6))


def _check_room(site: Site, path: Path) -> None:
    """A full disk would stop the gate."""
    folder = site.store_file.parent
    copies = 2 if path.parent.stat().st_dev == folder.stat().st_dev else 1
    if shutil.disk_usage(folder).free < (needed := copies * site.store_file.stat().st_size):
        raise DiskFull(f"the disk of {folder} is too full: a backup needs {needed / 1e6:,.0f} MB. Free some space.")
