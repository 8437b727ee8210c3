"""The kinds of failure that an interface tells apart: a command by its exit status, an API by its HTTP status."""

import errno
import os
import sqlite3

from pipeline.errors import BadInput, Fault

RESTORE_ADVICE = "To bring it back from a backup, stop the gate and run `facegate restore`."


class NotFound(BadInput):
    """The person or thing that was named is not there."""


class Conflict(BadInput):
    """The request is sound, and clashes with what the site holds or is doing."""


class Forbidden(BadInput):
    """Whoever is acting may not do this."""


class Unauthenticated(BadInput):
    """Whoever is acting has not shown who they are."""


class TooLarge(BadInput):
    """The input is over a stated limit of size."""


class TooOften(BadInput):
    """The same request may work after a wait."""


class DiskFull(Fault):
    """Nothing was changed, and the same request will work once there is room."""


class StoreFault(Fault):
    """The store cannot be read or written."""


def explained(error: OSError | sqlite3.Error) -> Fault:
    """A failure of the system, in words that name the cause and the way out."""
    if isinstance(error, OSError):
        place = f"{os.fsdecode(error.filename)}: " if isinstance(error.filename, str | bytes | os.PathLike) else ""
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            return DiskFull(f"{place}the disk is full. Free some space.")
        return Fault(f"{place}{error.strerror or error}.")
    match getattr(error, "sqlite_errorcode", None):
        case sqlite3.SQLITE_FULL:
            return DiskFull("the disk is full, so the store cannot be written. Free some space.")
        case sqlite3.SQLITE_BUSY:
            return StoreFault(f"the store failed: {error}. Stop the command that holds it.")
    return StoreFault(f"the store failed: {error}. Check its disk and its owner. {RESTORE_ADVICE}")
