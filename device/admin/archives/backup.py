"""The whole site in one sealed file."""

import io
import math
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO

from rich.progress import Progress

from device.admin.archives.archive import Label, write_archive
from device.admin.archives.last_backup import note_backup
from device.admin.archives.site_files import FileEntry, file_records, files_of
from device.admin.archives.snapshot import snapshot
from device.site.clock import utc_now
from device.site.folder import Site
from device.store.audit import AuditLog
from device.store.database import open_store
from device.store.key import read_key
from device.store.people import People
from pipeline.errors import Fault


def back_up(site: Site, path: Path, passphrase: str, progress: Progress) -> int:
    """Returns how many people it holds."""
    with open_store(site) as store:
        _check_room(site, path)
        AuditLog(store).admin("backup")
        people = len(People(store).everyone())  # A damaged record fails now, and not when the backup is needed.
    label = Label(kind="backup", made=utc_now())
    with snapshot(site.store_file, progress) as copy:
        write_archive(path, passphrase, label, _records(site, copy, progress))
    note_backup(site, label.made)
    return people


def _records(site: Site, store_copy: IO[bytes], progress: Progress) -> Iterator[bytes | FileEntry]:
    files = [file for file in files_of(site.root) if file != site.key_file]
    megabytes = math.ceil(sum(file.stat().st_size for file in [*files, site.store_file]) / 1e6)
    advance = partial(progress.advance, task := progress.add_task("Sealing, in MB", total=megabytes))
    # The key may have come from systemd, and then is in no file of the site.
    yield from file_records(site.key_file.relative_to(site.root), io.BytesIO(read_key(site)), advance)
    for file in files:
        with file.open("rb") as content:
            yield from file_records(file.relative_to(site.root), content, advance)
    yield from file_records(site.store_file.relative_to(site.root), store_copy, advance)
    progress.update(task, completed=megabytes)


def _check_room(site: Site, path: Path) -> None:
    """A full disk would stop the gate."""
    folder = site.store_file.parent
    copies = 2 if path.parent.stat().st_dev == folder.stat().st_dev else 1
    if shutil.disk_usage(folder).free < (needed := copies * site.store_file.stat().st_size):
        raise Fault(f"a backup needs {needed / 1e6:,.0f} MB free on the disk of {folder} while it runs. Make room.")
