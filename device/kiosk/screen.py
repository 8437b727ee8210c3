"""What the screen says, given all that it has heard. It is handed the time."""

import math
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from device.door.messages import HEARTBEAT_S, SILENCE_S, Message
from device.site.settings import Mode

# A fault that lasts is told again every heartbeat.
FAULT_S = 2 * HEARTBEAT_S
# Long enough to read, and over before the gate tries the same visitor again.
DECISION_S = 3.0
# A scanner may give a single frame, so advice outlasts the frame that called for it.
HINT_S = 4.0
# But it soon goes once it has been followed. At once, and it would flicker at the edge of the zone.
FOLLOWED_HINT_S = 0.7

Kind = Literal["ready", "hint", "welcome", "refused", "enrolling", "out_of_service"]


@dataclass(frozen=True)
class Scene:
    kind: Kind  # chooses the colours
    key: str  # chooses the words and the sign
    person: str = ""
    progress: tuple[int, int] | None = None


OUT_OF_SERVICE = Scene("out_of_service", "out_of_service")
TOO_MANY_PAGES = Scene("out_of_service", "too_many_pages")


@dataclass(frozen=True)
class _Showing:
    scene: Scene = OUT_OF_SERVICE
    until_s: float = -math.inf

    def at(self, now_s: float) -> Scene | None:
        return self.scene if now_s < self.until_s else None


class Screen:
    def __init__(self, mode: Mode) -> None:
        self._ready = Scene("ready", "show_card" if mode == "verify" else "ready")
        self._decision = self._sitting = self._fault = self._hint = self._gate = _Showing()

    def scene(self, now_s: float) -> Scene:
        """The most pressing. Nothing lasts unless it is heard again, so silence ends in OUT_OF_SERVICE."""
        gate = self._gate.at(now_s) or OUT_OF_SERVICE
        passing = (self._fault.at(now_s) or self._hint.at(now_s)) if gate == self._ready else None
        return self._sitting.at(now_s) or self._decision.at(now_s) or passing or gate

    def hear(self, message: Message, now_s: float, now: datetime) -> None:
        """Takes a message of the door socket."""
        if now >= datetime.fromisoformat(message["expires"]):
            return  # A late welcome would greet whoever stands there now.
        if "decision" in message:
            self._decision = _Showing(_scene_of(message), now_s + DECISION_S)
            self._hint = _Showing()
        elif "hint" in message:
            self.advise(message["hint"], now_s)
        elif message["status"] != "alarm":
            self._hear_state(message.get("state", message["status"]), message.get("reason"), now_s)
        elif message["reason"] == "fault":
            self._fault = _Showing(OUT_OF_SERVICE, now_s + FAULT_S)

    def advise(self, hint: str | None, now_s: float) -> None:
        """Takes the hint that the gate's newest frame calls for."""
        if hint:
            self._hint = _Showing(Scene("hint", hint), now_s + HINT_S)
        else:
            self._hint = _Showing(self._hint.scene, min(self._hint.until_s, now_s + FOLLOWED_HINT_S))

    def guide(self, prompt: str, progress: tuple[int, int] | None, now_s: float) -> None:
        """Takes the prompt that a sitting's newest frame calls for. The gate need not be running."""
        self._sitting = _Showing(Scene("enrolling", prompt, progress=progress), now_s + SILENCE_S)

    def _hear_state(self, state: str | None, reason: str | None, now_s: float) -> None:
        if state == "ready":
            scene, self._sitting = self._ready, _Showing()
        elif (state, reason) == ("paused", "enrolment"):
            scene = Scene("enrolling", "enrol_start")
            if sitting := self._sitting.at(now_s):
                self._sitting = _Showing(sitting, now_s + SILENCE_S)
        else:
            scene = OUT_OF_SERVICE
        self._gate = _Showing(scene, now_s + SILENCE_S)


def _scene_of(decision: Message) -> Scene:
    """Refusals are all alike: `not_live` would tell a forger what to improve, and `suspended` that the face passed."""
    if decision["decision"] == "accept":
        return Scene("welcome", "welcome", person=decision["person"] or "")
    return Scene("refused", "no_claim" if decision["reason"] == "no_claim" else "refused")
