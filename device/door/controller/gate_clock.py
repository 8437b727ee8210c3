"""The gate's time of day, placed on this machine's monotonic clock. Neither machine needs the right date."""

import math

from device.door.messages import SILENCE_S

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
