"""What lies in a spool, and keeping that within bounds."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pipeline.captures.files import stem_of
from pipeline.captures.obj_file import is_obj

log = logging.getLogger(__name__)

# More than the gate could read in the time that a capture may wait.
MOST_FILES = 2000
MOST_MEGABYTES = 500


class Stamp(NamedTuple):
    changed_ns: int  # the ctime
    size: int


Files = dict[Path, Stamp]


def list_files(folder: Path) -> tuple[dict[Path, Files], Files]:
    """The files of each capture, by its stem; and all the others."""
    files = {}
    for entry in os.scandir(folder):
        with suppress(FileNotFoundError):  # Its writer has just renamed it.
            if not entry.is_dir(follow_symlinks=False):
                status = entry.stat(follow_symlinks=False)
                files[folder / entry.name] = Stamp(status.st_ctime_ns, status.st_size)
    if excess := _excess(files):
        log.warning("the spool is over %d files or %d MB: deleted %d.", MOST_FILES, MOST_MEGABYTES, len(excess))
        delete(excess)
    captures: dict[Path, Files] = defaultdict(dict)
    others: Files = {}
    for path, stamp in files.items():
        if path not in excess:
            stem = None if path.name.startswith(".") else path if is_obj(path) else stem_of(path)
            (captures[stem] if stem else others)[path] = stamp
    return captures, others


def is_kept(path: Path) -> bool:
    return path.name.lower() == "camera.yaml"


def delete(paths: Iterable[Path]) -> None:
    for path in paths:
        path.unlink(missing_ok=True)


def _excess(files: Files) -> set[Path]:
    """The oldest go for the count, and the largest for the size, so that the newest visitor's capture stays."""
    kept = sorted((path for path in files if not is_kept(path)), key=files.__getitem__)
    excess, kept = set(kept[:-MOST_FILES]), sorted(kept[-MOST_FILES:], key=lambda path: files[path].size)
    size = sum(files[path].size for path in kept)
    while size > MOST_MEGABYTES * 1_000_000:
        size -= files[kept[-1]].size
        excess.add(kept.pop())
    return excess
