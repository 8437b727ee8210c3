"""Which messages may open the door. It is handed the time, and never waits."""

from collections import deque
from dataclasses import dataclass
from enum import StrEnum

from device.door.controller.gate_clock import TOLERANCE_S, GateClock
from device.door.controller.gate_message import GateMessage
from device.door.messages import LIFETIME_S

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
class Accept:
    message: GateMessage
    expires_s: float  # on our own clock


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

    def hear(self, frames: list[bytes], now_s: float) -> Accept | Refusal | None:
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

    def _weigh(self, accept: GateMessage, now_s: float) -> Accept | Refusal:
        if accept.boot != self._boot or not self.clock.is_known(now_s):
            return Refusal.NO_HEARTBEAT
        sent_s = self.clock.local_s(accept.time.timestamp())
        if sent_s > now_s + TOLERANCE_S:
            return Refusal.EARLY
        expires_s = min(sent_s, now_s) + min((accept.expires - accept.time).total_seconds(), LIFETIME_S)
        return Accept(accept, expires_s) if now_s < expires_s else Refusal.LATE
