"""How the gate is, as told to the door, to systemd and to `facegate status`."""

import logging
import math
import os
import time
from typing import Literal, NamedTuple

from device.daemon.alarms import Raised, UnloggedAlarms
from device.daemon.metrics import Metrics
from device.door.messages import HEARTBEAT_S, Alarm, Notice, Publish
from device.door.status_socket import notify_systemd

log = logging.getLogger(__name__)

# Far inside any watchdog's patience, and too rare to cost anything.
PING_S = 0.5
# How long a start may go without progress.
START_PATIENCE_US = 90_000_000

State = Literal["starting", "ready", "paused", "stopping"]


class Condition(NamedTuple):
    state: State
    reason: str | None = None
    explanation: str | None = None


class Status:
    """The door hears nothing of a gate that is starting, so its first heartbeat can be waited for."""

    def __init__(self, publish: Publish, metrics: Metrics) -> None:
        self.condition = Condition("starting")
        self.controller = "none"  # or the worst state that any of the door's controllers is in
        self.unlogged = UnloggedAlarms()
        self._metrics = metrics
        self._publish = publish
        self.warnings: dict[Notice, str] = {}
        self._in_hand: dict[str, str | None] = {"visit": None, "claim": None}
        self._started_s = self._worked_s = time.monotonic()
        self._beat_s = self._pinged_s = -math.inf

    def enter(self, state: State, reason: str | None = None, explanation: str | None = None) -> None:
        before, self.condition = self.condition, Condition(state, reason, explanation)
        if self.condition == before:
            return
        words = f"{state}: {reason}" if reason else state
        log.info("%s", f"{words}: {explanation}" if explanation else words)
        if (state, reason) != (before.state, before.reason):
            self._metrics.ready.set(state == "ready")
            self._tell_door(status=state, reason=reason)
            if state == "paused" and reason in (
                "sensor_fault",
                "sensor_frozen",
            ):  # The door knows a sensor's trouble as a pause.
                self.unlogged.add(Raised(str(reason), explanation))
            # A gate that is paused has started too. It mends itself, and a restart would only silence its heartbeat.
            notify_systemd(f"{'STOPPING' if state == 'stopping' else 'READY'}=1\nSTATUS={words}")

    def name_visit_and_claim(self, visit: str | None, claim: str | None) -> None:
        """The visit and the claim in hand. Every heartbeat names them, and a change brings one at once."""
        before, self._in_hand = self._in_hand, {"visit": visit, "claim": claim}
        if self._in_hand != before:
            self._heartbeat()

    def warn(self, notice: Notice, explanation: str | None) -> None:
        """None withdraws it."""
        if explanation and explanation != self.warnings.get(notice):
            log.warning("%s", explanation)
        # A new dict, since another thread may be reading the old.
        self.warnings = {each: words for each, words in (self.warnings | {notice: explanation}).items() if words}
        self._metrics.warnings.labels(notice).set(bool(explanation))

    def alarm(
        self, alarm: Alarm, explanation: str | None = None, *, note: str | None = None, subject: str | None = None
    ) -> None:
        """The explanation is for the system's journal, and the note and the subject's key for the audit log."""
        if explanation:
            log.warning("%s", explanation)
        self._tell_door(status="alarm", reason=alarm)
        self.unlogged.add(Raised(alarm, note, subject))

    def is_due(self, now_s: float) -> bool:
        return now_s - self._beat_s >= HEARTBEAT_S

    def beat(self, now_s: float, someone_joined: bool) -> None:
        """Only for code that has just done work: a timer would go on pinging the watchdog for a gate that hangs."""
        self._worked_s, has_started = now_s, self.condition.state != "starting"
        if now_s - self._pinged_s >= PING_S:
            self._pinged_s = now_s
            notify_systemd("WATCHDOG=1" if has_started else f"EXTEND_TIMEOUT_USEC={START_PATIENCE_US}")
        if has_started and self.is_due(now_s):
            self._beat_s = now_s
            self._heartbeat()
        elif has_started and someone_joined:  # So it knows that it is served.
            self._heartbeat()

    def report(self) -> dict[str, object]:
        """Safe from another thread, so that it can tell of a loop that hangs."""
        now_s = time.monotonic()
        return self.condition._asdict() | {
            "controller": self.controller,
            "warnings": self.warnings,
            "pid": os.getpid(),
            "uptime_s": round(now_s - self._started_s),
            "silent_s": round(now_s - self._worked_s),
            "metrics": self._metrics.text(),
        }

    def _heartbeat(self) -> None:
        state, reason, _ = self.condition
        self._tell_door(status="heartbeat", state=state, reason=reason, warnings=sorted(self.warnings), **self._in_hand)

    def _tell_door(self, **fields: object) -> None:
        self._publish("status", {name: value for name, value in fields.items() if value})
