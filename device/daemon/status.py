"""How the gate is, as told to the door, to systemd and to `facegate status`."""

import logging
import math
import os
import time
from typing import Literal, NamedTuple

from device.daemon.faults import Alarm, Notice
from device.daemon.metrics import Metrics
from device.daemon.systemd import SystemdNotifier
from device.door.messages import HEARTBEAT_S, Publish

log = logging.getLogger(__name__)

State = Literal["starting", "ready", "paused", "stopping"]


class Condition(NamedTuple):
    state: State
    reason: str | None = None
    explanation: str | None = None


class Status:
    """The door hears nothing of a gate that is starting, so its first heartbeat can be waited for."""

    def __init__(self, publish: Publish, metrics: Metrics) -> None:
        self.condition = Condition("starting")
        self.metrics = metrics
        self._publish = publish
        self._systemd = SystemdNotifier()
        self._warnings: dict[Notice, str] = {}
        self._started_s = self._worked_s = time.monotonic()
        self._beat_s = -math.inf
        self._alarmed_s: dict[Alarm, float] = {}

    def enter(self, state: State, reason: str | None = None, explanation: str | None = None) -> None:
        before, self.condition = self.condition, Condition(state, reason, explanation)
        if self.condition == before:
            return
        words = f"{state}: {reason}" if reason else state
        log.info("%s", f"{words}: {explanation}" if explanation else words)
        if (state, reason) != (before.state, before.reason):
            self.metrics.ready.set(state == "ready")
            self._publish("status", {"status": state} | self._reason())
            self._systemd.tell(state, words)

    def warn(self, notice: Notice, explanation: str | None) -> None:
        """None withdraws it."""
        if explanation and explanation != self._warnings.get(notice):
            log.warning("%s", explanation)
        # A new dict, since another thread may be reading the old.
        self._warnings = {each: words for each, words in (self._warnings | {notice: explanation}).items() if words}
        self.metrics.warnings.labels(notice).set(bool(explanation))

    def alarm(self, alarm: Alarm, now_s: float) -> None:
        """One that recurs on every frame is told no more often than the heartbeat."""
        if now_s - self._alarmed_s.get(alarm, -math.inf) >= HEARTBEAT_S:
            self._alarmed_s[alarm] = now_s
            self._publish("status", {"status": "alarm", "reason": alarm})

    def is_due(self, now_s: float) -> bool:
        return now_s - self._beat_s >= HEARTBEAT_S

    def beat(self, now_s: float, someone_joined: bool) -> None:
        """The sign that work goes on. A new subscriber gets a heartbeat at once, and so knows that it is served."""
        self._worked_s = now_s
        self._systemd.ping(now_s)
        if self.condition.state != "starting" and (someone_joined or self.is_due(now_s)):
            warnings = {"warnings": sorted(self._warnings)} if self._warnings else {}
            self._publish("status", {"status": "heartbeat", "state": self.condition.state} | self._reason() | warnings)
            if self.is_due(now_s):
                self._beat_s = now_s

    def report(self) -> dict[str, object]:
        """Safe from another thread, so that it can tell of a loop that hangs."""
        now_s = time.monotonic()
        return self.condition._asdict() | {
            "warnings": self._warnings,
            "pid": os.getpid(),
            "uptime_s": round(now_s - self._started_s),
            "silent_s": round(now_s - self._worked_s),
            "metrics": self.metrics.text(),
        }

    def _reason(self) -> dict[str, str]:
        return {"reason": self.condition.reason} if self.condition.reason else {}
