"""The door itself: its lock, its contact and its exit button. It is handed the time, and needs no gate."""

import math
from collections.abc import Callable
from typing import Protocol

from device.door.controller.judge import Refusal, Unlock
from device.door.messages import DoorAlarm, DoorState

EXIT_BUTTON = "exit_button"
# Longer than a switch bounces, and shorter than the quickest press.
DEBOUNCE_S = 0.03
# A door that is pulled just as it locks, or that rebounds from its frame, has not been forced.
GRACE_S = 1.0

# An event and its reason. Never a name or a card, which an erasure could not reach in the system's journal.
OnEvent = Callable[[str, str | None], None]


class Output(Protocol):
    def open(self, unlock: Unlock) -> Refusal | None:
        """Never waits for the door."""

    def poll(self) -> None:
        """Called every turn."""

    def close(self) -> None: ...


class Input:
    """A switch, debounced here since not every chip can do that."""

    def __init__(self, read: Callable[[], bool]) -> None:
        self.is_closed = read()
        self._read = read
        self._differs_since_s = math.inf

    def has_changed(self, now_s: float) -> bool:
        self._differs_since_s = math.inf if self._read() == self.is_closed else min(self._differs_since_s, now_s)
        if now_s - self._differs_since_s < DEBOUNCE_S:
            return False
        self.is_closed, self._differs_since_s = not self.is_closed, math.inf
        return True


class Door:
    """Only a change counts. So a start opens nothing and is no break-in, and a jammed button unlocks only once."""

    def __init__(
        self,
        output: Output | None,
        on_event: OnEvent,
        *,
        contact: Input | None = None,
        exit_button: Input | None = None,
        hold_s: float,
        held_open_s: float,
    ) -> None:
        self.output = output
        self.contact = contact
        self.exit_button = exit_button
        self.state: DoorState | None = ("closed" if contact.is_closed else "open") if contact else None
        self.alarms: list[DoorAlarm] = []  # those that the gate has yet to hear of
        self._on_event = on_event
        self._hold_s = hold_s
        self._held_open_s = held_open_s
        self._may_open_until_s = -math.inf
        self._open_since_s = math.inf

    def unlock(self, unlock: Unlock, now_s: float) -> None:
        if refusal := self.output and self.output.open(unlock):
            self._on_event("shut", refusal)
            return
        self._may_open_until_s = now_s + self._hold_s + GRACE_S
        self._open_since_s = math.inf  # The next in a queue may keep it open as long again.
        self._on_event("open", unlock.reason)

    def poll(self, gate: str, now_s: float) -> None:
        if self.exit_button and self.exit_button.has_changed(now_s) and self.exit_button.is_closed:
            self.unlock(Unlock(gate=gate, reason=EXIT_BUTTON), now_s)
        if self.output:
            self.output.poll()
        if self.contact and self.contact.has_changed(now_s):
            self._move(self.contact.is_closed, now_s)
        if self.state == "open":
            self._open_since_s = min(self._open_since_s, now_s)
            if now_s - self._open_since_s >= self._held_open_s:
                self._alarm("held_open")

    def _move(self, is_closed: bool, now_s: float) -> None:
        if is_closed and self.state != "forced_open":
            self._may_open_until_s = max(self._may_open_until_s, now_s + GRACE_S)
        if is_closed or now_s <= self._may_open_until_s:
            self.state, self._open_since_s = "closed" if is_closed else "open", math.inf
            self._on_event("door", self.state)
        else:
            self._alarm("forced_open")

    def _alarm(self, alarm: DoorAlarm) -> None:
        self.state = alarm
        if alarm not in self.alarms:
            self.alarms.append(alarm)
        self._on_event("door", alarm)
