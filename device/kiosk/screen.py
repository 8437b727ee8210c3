"""What the screen says to the person in front of it, given all that it has heard. It is handed the time."""

import math
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from device.door.messages import GREETING, HEARTBEAT_S, SILENCE_S, Message
from device.kiosk.presence import Presence
from device.sensors.live_view import ENROLMENT_FAILED, ENROLMENT_SAVED, Caption
from device.site.settings import Settings
from pipeline.sighting import Problem

# A fault that lasts is told again every heartbeat.
FAULT_S = 2 * HEARTBEAT_S
# Long enough to read, and over before the gate tries the same visitor again.
DECISION_S = 3.0
# Even someone who is owed a hint must first see that their card was read, or they show it again.
CARD_READ_S = 1.5
# A scanner may give a single frame, so advice outlasts the frame that called for it.
HINT_S = 4.0
# But it soon goes once it has been followed. At once, and it would flicker at the edge of the zone.
FOLLOWED_HINT_S = 0.7

Kind = Literal["ready", "hint", "welcome", "refused", "enrolling", "out_of_service"]


@dataclass(frozen=True)
class Scene:
    kind: Kind  # chooses the colours, and a decision's sound
    key: str  # chooses the words and the sign
    person: str = ""
    progress: tuple[int, int] | None = None
    decision: str | None = None  # differs between two decisions that look alike, so that each is sounded


OUT_OF_SERVICE = Scene("out_of_service", "out_of_service")
TOO_MANY_PAGES = Scene("out_of_service", "too_many_pages")
_CARD_READ = Scene("ready", "card_read")
_NO_FACE = Scene("hint", "no_face")
_OUTCOMES: dict[str | None, Kind] = {ENROLMENT_SAVED: "welcome", ENROLMENT_FAILED: "refused"}
# A hint tells the visitor more than a refusal for one of these would.
_POOR_FRAME = set(Problem) - {Problem.NOT_LIVE}


@dataclass(frozen=True)
class _Showing:
    scene: Scene = OUT_OF_SERVICE
    until_s: float = -math.inf

    def at(self, now_s: float) -> Scene | None:
        return self.scene if now_s < self.until_s else None


class Screen:
    def __init__(self, settings: Settings) -> None:
        self._ready = Scene("ready", "show_card" if settings.mode == "verify" else "ready")
        self._presence = Presence(settings.zone.far_mm)
        self._answer = self._enrolment = self._fault = self._hint = self._gate = _Showing()
        self._visit: str | None = None  # the latest, even if it is over
        self._claim: str | None = None
        self._has_left = False

    def scene(self, now_s: float) -> Scene:
        """The most pressing. Nothing lasts unless it is heard again, so silence ends in OUT_OF_SERVICE."""
        scene = self._gate.at(now_s) or OUT_OF_SERVICE
        if scene.kind == "ready":
            unseen = _NO_FACE if self._presence.is_waiting(now_s) else None
            scene = self._fault.at(now_s) or self._hint.at(now_s) or unseen or scene
        return self._enrolment.at(now_s) or self._answer.at(now_s) or scene

    def hear(self, message: Message, now_s: float, now: datetime) -> None:
        """Takes a message of the gate's."""
        if now >= datetime.fromisoformat(message["expires"]):
            return  # A late welcome would greet whoever stands there now.
        if "decision" in message:
            self._hear_decision(message, now_s)
        elif "hint" in message:
            self._advise(message["hint"], now_s)
        elif message["status"] != "alarm":
            self._hear_state(message, now_s)
        elif message["reason"] == "fault":
            self._fault = _Showing(OUT_OF_SERVICE, now_s + FAULT_S)

    def see(self, caption: Caption, now_s: float) -> None:
        """Takes the gate's newest frame."""
        self._advise(caption.prompt, now_s)
        self._presence.note(caption, now_s)
        if not (caption.has_visitor or self._has_left) and self._answer.scene.decision:
            self._answer = _Showing()  # Whoever comes next may stand there unseen, as in the dark.
        self._has_left = not caption.has_visitor

    def guide(self, caption: Caption, now_s: float) -> None:
        """Takes an enrolment's newest frame, or its outcome. The gate need not be running."""
        key = caption.prompt or "enrol_start"
        if key in _OUTCOMES:
            self._enrolment = _Showing()
            self._answer = _Showing(Scene(_OUTCOMES[key], key), now_s + HINT_S)
        else:
            self._enrolment = _Showing(Scene("enrolling", key, progress=caption.progress), now_s + SILENCE_S)

    def _advise(self, hint: str | None, now_s: float) -> None:
        if hint:
            self._hint = _Showing(Scene("hint", hint), now_s + HINT_S)
        else:
            self._hint = _Showing(self._hint.scene, min(self._hint.until_s, now_s + FOLLOWED_HINT_S))

    def _hear_decision(self, message: Message, now_s: float) -> None:
        """Refusals are all alike: `not_live` would tell a forger what to improve, `suspended` that the face passed."""
        visit, reason, identity = message["visit"], message["reason"], f"{message['boot']}/{message['seq']}"
        if message["decision"] == "accept":
            scene = Scene("welcome", "welcome", message.get(GREETING) or "", decision=identity)
        elif visit and (visit != self._visit or self._has_left or (reason in _POOR_FRAME and self._hint.at(now_s))):
            return
        else:
            scene = Scene("refused", "no_claim" if reason == "no_claim" else "refused", decision=identity)
        self._answer, self._hint = _Showing(scene, now_s + DECISION_S), _Showing()

    def _hear_state(self, message: Message, now_s: float) -> None:
        state, visit, claim = message.get("state", message["status"]), message.get("visit"), message.get("claim")
        if visit and visit != self._visit:
            self._visit, self._has_left, self._hint = visit, False, _Showing()
            if self._answer.scene.decision:
                self._answer = _Showing()
        if claim and claim != self._claim:
            self._claim, self._answer = claim, _Showing(_CARD_READ, now_s + CARD_READ_S)
        if state == "ready":
            scene, self._enrolment = _CARD_READ if claim else self._ready, _Showing()
        elif (state, message.get("reason")) == ("paused", "enrolment"):
            scene = Scene("enrolling", "enrol_start")
            if prompt := self._enrolment.at(now_s):
                self._enrolment = _Showing(prompt, now_s + SILENCE_S)
        else:
            scene = OUT_OF_SERVICE
        self._gate = _Showing(scene, now_s + SILENCE_S)
