"""Why a gate cannot decide, what it only warns of, and what it raises an alarm for."""

import errno
import sqlite3
from enum import StrEnum

from device.site.errors import RESTORE_ADVICE
from device.site.folder import Site
from device.store.key import WrongKey
from pipeline.errors import Fault


class Outage(StrEnum):
    """As status/ tells it. Each ends by itself once its cause is mended."""

    DISK_FULL = "disk_full"
    STORE_FAULT = "store_fault"
    KEY_FAULT = "key_fault"
    MODEL_FAULT = "model_fault"
    FAULT = "fault"


class Notice(StrEnum):
    """A heartbeat's warnings. The gate goes on deciding."""

    CLOCK_UNTRUSTED = "clock_untrusted"
    SETTINGS_REFUSED = "settings_refused"
    NETWORK_FAULT = "network_fault"


class Alarm(StrEnum):
    """An event that an admin should look into, as status/ tells it."""

    LOCKED_OUT = "locked_out"
    REPEATED_FAILURES = "repeated_failures"
    NEEDS_RECALIBRATING = "needs_recalibrating"
    ERASURE_DUE = "erasure_due"
    FAULT = "fault"


class OutOfService(Exception):
    """The message names the thing, the cause and the way out."""

    def __init__(self, outage: Outage, explanation: str) -> None:
        super().__init__(explanation)
        self.outage = outage


STORE_ERRORS = OutOfService, Fault, OSError, sqlite3.Error


def diagnose(error: Exception, site: Site) -> OutOfService:
    code = getattr(error, "sqlite_errorcode", None)
    if isinstance(error, OutOfService):
        return error
    if code == sqlite3.SQLITE_FULL or getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
        return OutOfService(
            Outage.DISK_FULL, f"the disk of {site.root} is full, so nothing can be logged. Free some space."
        )
    if isinstance(error, Fault):
        return OutOfService(Outage.KEY_FAULT if isinstance(error, WrongKey) else Outage.STORE_FAULT, str(error))
    if isinstance(error, STORE_ERRORS):
        advice = (
            "Stop the command that holds it." if code == sqlite3.SQLITE_BUSY else f"Check its disk. {RESTORE_ADVICE}"
        )
        return OutOfService(Outage.STORE_FAULT, f"the store {site.store_file} failed: {error}. {advice}")
    return OutOfService(Outage.FAULT, "facegate has a bug. Please report it, with the gate's log.")
