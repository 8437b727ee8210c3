"""Files that a power cut leaves whole or absent, and that belong to the folder they are made in.

Whoever makes one, be it the gate, root or an admin, it takes its folder's owner and group. So nobody leaves in a site
what the gate cannot open. Only in a folder that is shared with the admins may anyone but the owner use it.
"""

import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple, Self

# What marks a shared folder: its group may write there, and the kernel gives that group whatever is made there.
SHARED = 0o2770


class Access(NamedTuple):
    uid: int
    gid: int
    mode: int

    @classmethod
    def of(cls, status: os.stat_result) -> Self:
        return cls(status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode))

    @property
    def is_shared(self) -> bool:
        return self.mode & ~stat.S_IXOTH == SHARED

    def handed_down(self, to_folder: bool) -> Access:
        """What something in a folder of this access gets."""
        if self.is_shared:
            return self._replace(mode=SHARED if to_folder else 0o660)
        return self._replace(mode=0o700 if to_folder else 0o600)


def set_access(path: Path, access: Access) -> None:
    """Never through a link, by which root could be led to give away some other file."""
    with open_descriptor(path, os.O_PATH | os.O_NOFOLLOW) as descriptor:
        found, itself = os.fstat(descriptor), Path(f"/proc/self/fd/{descriptor}")
        if stat.S_ISLNK(found.st_mode):
            return
        if os.geteuid() == 0:
            os.chown(itself, access.uid, access.gid)
        elif access.mode & stat.S_IRWXG and found.st_gid != access.gid:
            os.chown(itself, -1, access.gid)
        itself.chmod(access.mode)


def adopt(path: Path) -> None:
    """Puts something that has just been made, such as a socket, under its folder's rule."""
    set_access(path, Access.of(path.parent.stat()).handed_down(path.is_dir()))


@contextmanager
def drafting(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once the block has ended well."""
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".draft-", delete=False) as draft:
        try:
            adopt(Path(draft.name))
            yield draft
            draft.flush()
            os.fsync(draft.fileno())
            Path(draft.name).replace(path)
        except OSError as error:
            error.filename = error.filename or path  # A failed write does not say to what.
            raise
        finally:
            Path(draft.name).unlink(missing_ok=True)
    sync_folder(path.parent)


def write_private(path: Path, content: bytes) -> None:
    with drafting(path) as draft:
        draft.write(content)


def make_folder(path: Path) -> None:
    if not path.is_dir():
        path.mkdir(mode=0o700, exist_ok=True)
        adopt(path)


def sync_folder(folder: Path) -> None:
    """A new name in it then outlasts a power cut."""
    with open_descriptor(folder, os.O_RDONLY) as descriptor:
        os.fsync(descriptor)


@contextmanager
def open_descriptor(path: Path, flags: int) -> Iterator[int]:
    descriptor = os.open(path, flags)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
