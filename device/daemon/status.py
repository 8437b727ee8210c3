"""How the gate is, as told on status/."""

import logging
import math
from typing import Literal

from device.daemon.guessing import Alarm
from device.door.publisher import HEARTBEAT_S, Publisher

log = logging.getLogger(__name__)

State = Literal["ready", "paused", "stopping"]


class Status:
    def __init__(self, door: Publisher) -> None:
        self.state: State | None = None
        self._reason: dict[str, str] = {}
        self._door = door
        self._beat_s = -math.inf
        self._fault_s = -math.inf

    def enter(self, state: State, reason: str | None = None) -> None:
        told = {"reason": reason} if reason else {}
        if (state, told) != (self.state, self._reason):
            self.state, self._reason = state, told
            log.info("%s", f"{state}: {reason}" if reason else state)
            self._door.publish("status", {"status": state} | told)

    def beat(self, now_s: float) -> bool:
        """Whether a heartbeat was due. A new subscriber gets one at once, and so knows that it is being served."""
        due = now_s - self._beat_s >= HEARTBEAT_S
        if self._door.someone_joined() or due:
            self._door.publish("status", {"status": "heartbeat", "state": self.state} | self._reason)
        if due:
            self._beat_s = now_s
        return due

    def fault(self, now_s: float) -> None:
        """A fault that recurs on every frame is told no more often than the heartbeat."""
        if now_s - self._fault_s >= HEARTBEAT_S:
            self._fault_s = now_s
            self._door.publish("status", {"status": "alarm", "reason": Alarm.FAULT})
