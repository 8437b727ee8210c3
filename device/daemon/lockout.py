"""Slowing down, or reporting, someone who keeps trying."""

from collections import Counter, deque

from device.directory import Decision
from device.door.messages import TOO_LATE, Alarm

FAILURES_ALLOWED = 5
LOCKOUT_S = 30.0
# Five strangers in a day are ordinary; five in a minute are worth a look.
ALARM_WINDOW_S = 60.0


class Lockout:
    """Only claims are ever locked out. A lockout in 1:N would let a stranger shut the door on every member."""

    def __init__(self) -> None:
        self._claim_failures: Counter[int] = Counter()
        self._locked_until_s: dict[int, float] = {}
        self._search_failures_s: deque[float] = deque(maxlen=FAILURES_ALLOWED)

    def is_locked(self, person_key: int, now_s: float) -> bool:
        return now_s < self._locked_until_s.get(person_key, now_s)

    def count(self, decision: Decision, now_s: float) -> Alarm | None:
        """Takes the outcome of an attempt, or of a claim that names nobody, as when card numbers are tried."""
        if decision.reason == TOO_LATE:
            return None  # The gate's failure, not the visitor's.
        if decision.mode == "identify" or decision.reason == "unknown_person":
            return None if decision.accepted else self._search_failed(now_s)
        if decision.subject is None:
            return None
        key = decision.subject.key
        self._claim_failures[key] = 0 if decision.accepted else self._claim_failures[key] + 1
        if self._claim_failures[key] < FAILURES_ALLOWED:
            return None
        del self._claim_failures[key]
        self._locked_until_s[key] = now_s + LOCKOUT_S
        return Alarm.LOCKED_OUT

    def _search_failed(self, now_s: float) -> Alarm | None:
        failures_s = self._search_failures_s
        failures_s.append(now_s)
        if len(failures_s) < FAILURES_ALLOWED or now_s - failures_s[0] > ALARM_WINDOW_S:
            return None
        failures_s.clear()
        return Alarm.REPEATED_FAILURES
