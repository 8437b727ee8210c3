"""Alarms on their way to the log. They go to the door at once, and wait here while the log cannot be written."""

import math
from collections import deque
from typing import NamedTuple

from device.site import Site, current_user
from device.store import AuditLog, open_store
from device.store.audit import NewEntry

# A loose wire must not push the admins' entries out of the log.
LOG_AGAIN_S = 60.0
_MOST_UNLOGGED = 100


class Raised(NamedTuple):
    alarm: str
    note: str | None = None  # a controller's name, or the cause of a fault
    subject: str | None = None  # a log key


class UnloggedAlarms:
    def __init__(self) -> None:
        self._waiting: deque[Raised] = deque(maxlen=_MOST_UNLOGGED)
        self._logged_s: dict[Raised, float] = {}

    def add(self, raised: Raised) -> None:
        if raised not in self._waiting:
            self._waiting.append(raised)

    def log(self, site: Site, now_s: float) -> None:
        while self._waiting:
            raised = self._waiting[0]
            if now_s - self._logged_s.get(raised, -math.inf) >= LOG_AGAIN_S:
                with open_store(site) as store:
                    entry = NewEntry("admin", raised.alarm, raised.subject, {"user": current_user()}, raised.note)
                    AuditLog(store).extend([entry])
                lately = {each: at_s for each, at_s in self._logged_s.items() if now_s - at_s < LOG_AGAIN_S}
                self._logged_s = lately | {raised: now_s}
            self._waiting.popleft()
