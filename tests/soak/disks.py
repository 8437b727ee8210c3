"""A disk that really fills, or turns read-only. It is mounted where only this process and its children see it."""

import ctypes
import os
import shutil
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

_CLONE_NEWNS, _CLONE_NEWUSER = 0x20000, 0x10000000  # from sched.h


def enter_own_mounts():
    """Whether the kernel allows it. Containers often do not."""
    uid, gid = os.geteuid(), os.getegid()
    if uid == 0 and ctypes.CDLL(None).unshare(_CLONE_NEWNS) == 0:  # So root can still become another user.
        return subprocess.run(["mount", "--make-rprivate", "/"]).returncode == 0
    if ctypes.CDLL(None).unshare(_CLONE_NEWUSER | _CLONE_NEWNS) != 0:
        return False
    for name, content in ("setgroups", "deny"), ("uid_map", f"0 {uid} 1"), ("gid_map", f"0 {gid} 1"):
        Path("/proc/self", name).write_text(content)
    return True


@contextmanager
def _mounted(folder, *options):
    subprocess.run(["mount", *options, folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def empty_disk(folder, megabytes=256):
    return _mounted(folder, "-t", "tmpfs", "-o", f"size={megabytes}m,mode=700", "tmpfs")


@contextmanager
def small_disk(site):
    """Holds the store."""
    folder = site.store_file.parent
    aside = shutil.copy(site.store_file, site.root.parent)
    with empty_disk(folder, megabytes=4):
        shutil.move(aside, folder)
        yield


@contextmanager
def full(folder):
    ballast = folder / "ballast"
    with suppress(OSError):
        ballast.write_bytes(bytes(shutil.disk_usage(ballast.parent).free + 1))
    yield
    ballast.unlink()


def read_only(site):
    return _mounted(site.store_file.parent, "--bind", "-o", "ro", site.store_file.parent)
