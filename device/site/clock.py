"""The time of day, and whether to believe it. A visit's rules run on the monotonic clock, which cannot jump."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

DAY_S = 86_400
# Access hours are set to the minute, so a smaller step changes next to nothing.
TOLERANCE_S = 60
# Across a restart, a leap forward looks just like time switched off. A site may shut for a season, and a
# clock that wakes in the wrong year is still caught.
LONGEST_OFF_DAYS = 300
# systemd-timesyncd touches this each time a server answers.
_SYNCHRONISED = Path("/run/systemd/timesync/synchronized")
_FRESH_SYNC_S = 300


def utc_now() -> datetime:
    return datetime.now(UTC)


def rfc3339(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


@dataclass(frozen=True, kw_only=True)
class Reading:
    boot: str  # differs at each start of the machine
    uptime_s: float
    wall_s: float
    vouched: bool = False  # a time server has just agreed, or an admin has


def read_clock() -> Reading:
    wall_s = time.time()
    vouched = _SYNCHRONISED.exists() and 0 <= wall_s - _SYNCHRONISED.stat().st_mtime < _FRESH_SYNC_S
    return Reading(boot=_boot(), uptime_s=time.clock_gettime(time.CLOCK_BOOTTIME), wall_s=wall_s, vouched=vouched)


def reason_to_doubt(now: Reading, trusted: Reading, *, stepped: bool) -> str | None:
    """`trusted` is the last reading that was believed; `stepped`, whether the clock was caught jumping after it."""
    if now.vouched:
        return None
    passed_s = now.wall_s - trusted.wall_s
    if passed_s < -TOLERANCE_S:
        return "it is earlier than a time that the gate has already seen"
    if now.boot == trusted.boot:
        step_s = passed_s - (now.uptime_s - trusted.uptime_s)
        return f"it jumped by {step_s / 60:+,.0f} min" if abs(step_s) > TOLERANCE_S else None
    if stepped:
        return "it jumped before the machine restarted"
    if passed_s > LONGEST_OFF_DAYS * DAY_S:
        return f"it says that the gate was off for {passed_s / DAY_S:,.0f} days"
    return None


@cache
def _boot() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
