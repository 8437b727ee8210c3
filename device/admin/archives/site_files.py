"""A site's files as the records of a backup: each file's path and size, then its content in pieces."""

import math
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from pydantic import BaseModel, Field

from device.admin.archives.archive import Archive
from device.site import drafting, make_folder
from pipeline.progress import OnProgress

# Whatever else lies in the folder, such as recordings or other backups, is not the gate's, and stays out.
_PATTERNS = (
    "*.yaml",
    "*.json",
    "hub.pem",
    "spool/camera.yaml",
    "spool/camera.json",
    "keys/*",
    "models/*",
    "portrait/*",
    "store/gate.db",
)
_PLAIN_PATH = re.compile(r"(\w+/)?[^./\x00][^/\x00]*")
_LONGEST_PATH_BYTES = 200
# A site with a bundle of its own has about 40.
MOST_FILES = 1000
_PIECE_BYTES = 2**20


class FileEntry(BaseModel):
    path: str
    size: int = Field(ge=0)


def files_of(root: Path) -> list[Path]:
    """All but the store."""
    # Unlike glob, iterdir does not pass over a folder that may not be read.
    folders = [root, *(root / name for name in ("keys", "models", "portrait") if (root / name).exists())]
    found = [
        root / "spool/camera.yaml",
        root / "spool/camera.json",
        *(path for folder in folders for path in folder.iterdir()),
    ]
    return sorted(path for path in found if _is_backed_up(str(path.relative_to(root))) and path.is_file())


def file_records(path: Path, file: IO[bytes]) -> Iterator[bytes | FileEntry]:
    left = file.seek(0, os.SEEK_END)
    file.seek(0)
    yield FileEntry(path=str(path), size=left)
    while left:
        if not (piece := file.read(min(left, _PIECE_BYTES))):
            raise OSError(f"{path} changed while it was read. Run the command again.")
        yield piece
        left -= len(piece)


def unpack_files(archive: Archive, folder: Path, on_progress: OnProgress) -> None:
    written = 0
    for count, entry in enumerate(archive.descriptions(FileEntry), start=1):
        if count > MOST_FILES:
            raise archive.damaged(f"it holds more than the limit of {MOST_FILES} files")
        target = folder / entry.path
        if not _is_backed_up(entry.path) or target.exists():
            raise archive.damaged(f"{entry.path[:100]!r} is no file of a site, or comes twice")
        make_folder(target.parent)
        with drafting(target) as file:
            while file.tell() < entry.size:
                written += file.write(archive.record())
                on_progress("Unsealing, in MB", math.ceil(written / 1e6), archive.megabytes)
            if file.tell() > entry.size:
                raise archive.damaged(f"{entry.path} is longer than it is said to be")


def _is_backed_up(path: str) -> bool:
    anchored = Path("/", path)
    plain = _PLAIN_PATH.fullmatch(path) and len(os.fsencode(path)) <= _LONGEST_PATH_BYTES
    return bool(plain) and any(anchored.match(f"/{pattern}") for pattern in _PATTERNS)
