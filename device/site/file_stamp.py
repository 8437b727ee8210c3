"""Telling that a file has changed, without reading it."""

import os
from pathlib import Path

FileStamp = tuple[int, int] | None


def file_stamp(file: os.DirEntry[str] | Path) -> FileStamp:
    """Differs once the file has been written, replaced or deleted."""
    try:
        status = file.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_ctime_ns  # Unlike its date, a file's ctime cannot be put back.
