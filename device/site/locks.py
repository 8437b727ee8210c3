"""Locks between processes. The kernel frees one when its holder dies, so none is ever left behind."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from device.site.errors import Conflict
from device.site.folder import Site
from device.site.permissions import make_working_folders
from device.site.private_files import adopt

# Whoever only looks whether a lock is free holds it for an instant.
_GLANCE_S = 0.2


@contextmanager
def lock_file(path: Path) -> Iterator[BinaryIO]:
    """Open but not yet locked. Closing it frees the lock."""
    try:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
        adopt(path)
    except FileExistsError:
        descriptor = os.open(path, os.O_RDWR | os.O_NOFOLLOW)
    with os.fdopen(descriptor, "r+b", buffering=0) as file:
        yield file


def try_lock(file: BinaryIO | int, how: int = fcntl.LOCK_EX) -> bool:
    try:
        fcntl.flock(file, how | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def take_lock(file: BinaryIO, refusal: str) -> None:
    if not try_lock(file):
        time.sleep(_GLANCE_S)
        if not try_lock(file):
            raise Conflict(refusal)


@contextmanager
def gate_lock(site: Site) -> Iterator[None]:
    make_working_folders(site)
    with lock_file(site.gate_lock_file) as file:
        take_lock(file, f"a gate is already running on {site.root}. Stop that one first.")
        yield


@contextmanager
def hub_lock(site: Site, *, alone: bool = False) -> Iterator[None]:
    """Any number of hub processes share it, and a restore needs it alone."""
    make_working_folders(site)
    with lock_file(site.hub_lock_file) as file:
        if not try_lock(file, fcntl.LOCK_EX if alone else fcntl.LOCK_SH):
            raise Conflict(f"the hub of {site.root} is running. Stop it first." if alone else "a restore is under way.")
        yield


def is_running(site: Site) -> bool:
    if not site.run_folder.is_dir():
        return False
    with lock_file(site.gate_lock_file) as file:
        return not try_lock(file)
