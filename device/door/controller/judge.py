"""Which messages may open the door. It is handed the time, and never waits.

Neither machine needs the right date: the gate's time is placed on this one's monotonic clock. A heartbeat that answers
a new connection within 1 s sets the difference, and later ones refine it. One that is over 1 s off is ignored, so that
a backlog or a recording cannot pass for the present. What it cannot see adds to an accept's 2 s: the delay of the
quickest heartbeat, and a stall of under 6 s during which the gate's clock steps forward by as much.
"""

import math
from collections import deque
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from device.door.messages import LIFETIME_S, SILENCE_S, VERSION, Topic, Words, topic_frame


class GateMessage(BaseModel):
    """Fields that it does not know are ignored, so that a later gate may add some."""

    model_config = ConfigDict(frozen=True, strict=True)

    v: int
    gate: str
    boot: str = Field(max_length=64)
    seq: int
    time: AwareDatetime
    expires: AwareDatetime
    status: str | None = None
    decision: str | None = None
    reason: Words | None = None
    person: Words | None = None
    card: int | None = None

    @classmethod
    def from_gate(cls, gate: str, frames: list[bytes]) -> Self | None:
        """None if it is another gate's, or of another version. ValueError if it is no message at all."""
        topic, body = frames
        message = cls.model_validate_json(body)
        kind: Topic = "decision" if message.decision else "status" if message.status else "hint"
        return message if (message.v, message.gate, topic) == (VERSION, gate, topic_frame(kind, gate)) else None


# The gate answers a new subscriber with a heartbeat. Nothing sent before a connection arrives on it, so a heartbeat
# that comes this soon is no older than this. That alone tells a wrong date from a delay.
ANSWER_S = 1.0
# What arrives in one burst with that first heartbeat proves nothing about its own age.
SETTLE_S = 0.25
# A heartbeat that is further off was held up, or follows a step of the gate's clock. Neither is learnt from.
TOLERANCE_S = 1.0
# Two clocks that NTP slews opposite ways, each at its limit of 500 parts in a million.
DRIFT = 1e-3


class GateClock:
    """Good for one connection. Once it is lost, only a new connection can show what time the gate keeps."""

    def __init__(self, connected_s: float) -> None:
        # Our clock less the gate's, by the heartbeat that came quickest.
        self._lag_s = math.inf
        self._beat_s = connected_s
        self._settled_s = math.inf
        self._lost_s = connected_s + ANSWER_S

    def is_lost(self, now_s: float) -> bool:
        return now_s > self._lost_s

    def is_known(self, now_s: float) -> bool:
        return self._settled_s <= now_s <= self._lost_s

    def local_s(self, gate_s: float) -> float:
        return gate_s + self._lag_s

    def beat(self, gate_s: float, now_s: float) -> bool:
        """Whether the heartbeat came on time."""
        lag_s, is_first = now_s - gate_s, math.isinf(self._lag_s)
        if self.is_lost(now_s) or not (is_first or abs(lag_s - self._lag_s) <= TOLERANCE_S):
            return False
        self._lag_s = min(lag_s, self._lag_s + DRIFT * (now_s - self._beat_s))
        self._settled_s = min(self._settled_s, now_s + SETTLE_S)
        self._beat_s, self._lost_s = now_s, now_s + SILENCE_S
        return True


# A start that is older still would have to be replayed on time to be believed.
BOOTS_REMEMBERED = 1000


class Refusal(StrEnum):
    UNREADABLE = "unreadable"
    FOREIGN = "foreign"
    REPEATED = "repeated"
    NO_HEARTBEAT = "no_heartbeat"
    LATE = "late"
    EARLY = "early"
    NO_CARD = "no_card"
    CARD_TOO_LARGE = "card_too_large"
    COMMAND_FAILED = "command_failed"


@dataclass(frozen=True)
class Unlock:
    """For an accept of the gate's, or a press of the exit button."""

    gate: str
    reason: str | None
    person: str | None = None
    card: int | None = None
    expires_s: float = math.inf  # on our own clock


class Judge:
    def __init__(self, gate: str, connected_s: float) -> None:
        self.clock = GateClock(connected_s)
        self._gate = gate
        self._boot: str | None = None
        self._seq = 0
        self._ended_boots: deque[str | None] = deque(maxlen=BOOTS_REMEMBERED)

    def reconnect(self, now_s: float) -> None:
        """The gate's clock is learnt anew. What has been heard stays heard."""
        self.clock = GateClock(now_s)

    def hear(self, frames: list[bytes], now_s: float) -> Unlock | Refusal | None:
        """None for a sound message that asks for nothing."""
        try:
            message = GateMessage.from_gate(self._gate, frames)
        except ValueError:
            return Refusal.UNREADABLE
        if message is None:
            return Refusal.FOREIGN
        if message.boot in self._ended_boots or (message.boot == self._boot and message.seq <= self._seq):
            return Refusal.REPEATED
        on_time = message.status == "heartbeat" and self.clock.beat(message.time.timestamp(), now_s)
        if on_time and message.boot != self._boot:
            self._ended_boots.append(self._boot)
            self._boot = message.boot
        if message.boot == self._boot:
            self._seq = message.seq
        return self._weigh(message, now_s) if message.decision == "accept" else None

    def _weigh(self, accept: GateMessage, now_s: float) -> Unlock | Refusal:
        if accept.boot != self._boot or not self.clock.is_known(now_s):
            return Refusal.NO_HEARTBEAT
        sent_s = self.clock.local_s(accept.time.timestamp())
        if sent_s > now_s + TOLERANCE_S:
            return Refusal.EARLY
        expires_s = min(sent_s, now_s) + min((accept.expires - accept.time).total_seconds(), LIFETIME_S)
        if now_s >= expires_s:
            return Refusal.LATE
        return Unlock(accept.gate, accept.reason, accept.person, accept.card, expires_s)
