"""A folder that someone else writes to: what lies in it, kept within bounds, and opened with care."""

import errno
import logging
import os
import stat
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path, PosixPath
from typing import IO, Any, NamedTuple

from pipeline.captures.files import SHARED_CAMERA_FILES, stem_name
from pipeline.captures.obj_file import is_obj

log = logging.getLogger(__name__)

# More than the gate could read in the time that a capture may wait.
MOST_FILES = 2000
MOST_MEGABYTES = 500


class Stamp(NamedTuple):
    changed_ns: int  # the ctime
    size: int


Files = dict[str, Stamp]  # by name: a Path for every entry is slow in a full spool


def list_files(folder: Path) -> tuple[dict[str, Files], Files]:
    """The files of each capture, by its stem; and all the others."""
    files = {}
    for entry in os.scandir(folder):
        with suppress(FileNotFoundError):  # Its writer has just renamed it.
            if not entry.is_dir(follow_symlinks=False):
                status = entry.stat(follow_symlinks=False)
                files[entry.name] = Stamp(status.st_ctime_ns, status.st_size)
    if excess := _excess(files):
        log.warning("the spool is over %d files or %d MB: deleted %d.", MOST_FILES, MOST_MEGABYTES, len(excess))
        delete(folder, excess)
    captures: dict[str, Files] = defaultdict(dict)
    others: Files = {}
    for name in files.keys() - excess:
        (captures[stem] if (stem := _stem(name)) else others)[name] = files[name]
    return captures, others


def bound_subfolders(folder: Path) -> None:
    """They are never read, and together have bounds like the spool's own. No link is followed, even in a race."""
    files = {}
    for path, _, names, descriptor in islice(os.fwalk(folder), 1, None):
        for name in names:
            with suppress(OSError):
                status = os.stat(name, dir_fd=descriptor, follow_symlinks=False)
                files[f"{path}/{name}"] = Stamp(status.st_ctime_ns, status.st_size)
    if excess := _excess(files):
        log.warning("the spool's folders are over %d files or %d MB: deleting from them.", MOST_FILES, MOST_MEGABYTES)
        for path, _, names, descriptor in os.fwalk(folder):
            for name in (name for name in names if f"{path}/{name}" in excess):
                with suppress(OSError):  # Its writer may not let the gate, and then the warning comes again.
                    os.unlink(name, dir_fd=descriptor)


def is_kept(name: str) -> bool:
    return name.lower() in SHARED_CAMERA_FILES


def delete(folder: Path, names: Iterable[str]) -> None:
    for name in names:
        (folder / name).unlink(missing_ok=True)


@lru_cache(MOST_FILES)
def _stem(name: str) -> str | None:
    return None if name.startswith(".") else name if is_obj(Path(name)) else stem_name(name)


def _excess(files: Files) -> set[str]:
    """The oldest go for the count, and the largest for the size, so that the newest visitor's capture stays."""
    kept = sorted((name for name in files if not is_kept(name)), key=files.__getitem__)
    excess, kept = set(kept[:-MOST_FILES]), sorted(kept[-MOST_FILES:], key=lambda name: files[name].size)
    size = sum(files[name].size for name in kept)
    while size > MOST_MEGABYTES * 1_000_000:
        size -= files[kept[-1]].size
        excess.add(kept.pop())
    return excess


class UntrustedPath(PosixPath):
    """It, and any path that is derived from it, opens only as a plain file.

    A link would make the gate read what the writer may not, and a pipe would never end. Either could be put there
    after any check by name, so it is the opening itself that refuses them.
    """

    def open(self, mode: str = "r", **options: Any) -> IO[Any]:  # type: ignore[override]
        return open(self, mode, opener=_open_plain, **options)


def _open_plain(path: str, flags: int) -> int:
    refusal = OSError(errno.EINVAL, "it is a link, or not a plain file", path)
    try:
        descriptor = os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError as error:
        raise refusal if error.errno == errno.ELOOP else error from None
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise refusal
    return descriptor
