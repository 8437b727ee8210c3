"""Folders in the spool. Scanner software may draft its files there, and the gate only keeps them from growing."""

import logging
import os
import stat
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from device.sensors.spool_folder import LONGEST_STRAY_S, MOST_FILES, MOST_MEGABYTES

log = logging.getLogger(__name__)

SWEEP_S = 10.0
# A few stay though they are empty, since software expects to find its own again.
MOST_FOLDERS = 20


def sweep_subfolders(spool: Path) -> None:
    """By descriptor throughout, so that no link leads out of the spool."""
    kept: Counter[str] = Counter()
    refused = None
    try:
        for parent, folders, files, descriptor in os.fwalk(spool.resolve(), topdown=False):
            is_spool = os.path.samestat(os.fstat(descriptor), spool.stat())
            for name in sorted(folders) if is_spool else folders + files:
                try:
                    _sweep(name, descriptor, kept)
                except PermissionError:
                    refused = parent
    except RecursionError:
        refused = "folders that are nested too deeply"
    if refused:
        log.warning("cannot clear %s. Let the spool's group write there, or delete it.", refused)


def _sweep(name: str, folder: int, kept: Counter[str]) -> None:
    with suppress(FileNotFoundError):  # Its writer has just renamed it.
        status = os.stat(name, dir_fd=folder, follow_symlinks=False)
        if stat.S_ISDIR(status.st_mode):
            kept["folders"] += 1
            if kept["folders"] > MOST_FOLDERS:
                with suppress(OSError):  # It goes once it is empty.
                    os.rmdir(name, dir_fd=folder)
        elif (
            abs(time.time() - status.st_ctime) > LONGEST_STRAY_S
            or kept["files"] >= MOST_FILES
            or kept["bytes"] + status.st_size > MOST_MEGABYTES * 1_000_000
        ):
            os.unlink(name, dir_fd=folder)
        else:
            kept.update(files=1, bytes=status.st_size)
