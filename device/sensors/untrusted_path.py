"""A path in a folder that someone else writes to."""

import errno
import os
import stat
from pathlib import PosixPath
from typing import IO, Any


class UntrustedPath(PosixPath):
    """It, and any path that is derived from it, opens only as a plain file.

    A link would make the gate read what the writer may not, and a pipe would never end. Either could be put there
    after any check by name, so it is the opening itself that refuses them.
    """

    def open(  # type: ignore[override]
        self,
        mode: str = "r",
        buffering: int = -1,
        encoding: str | None = None,
        errors: str | None = None,
        newline: str | None = None,
    ) -> IO[Any]:
        return open(self, mode, buffering, encoding, errors, newline, opener=_open_plain)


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
