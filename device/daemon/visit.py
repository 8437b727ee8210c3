"""One face's time in the zone, and the attempts that it makes."""

import math
from dataclasses import dataclass

from device.directory.decision import Decision
from device.directory.member import Member
from pipeline.captures.capture import Capture
from pipeline.matching.attempt import Attempt
from pipeline.sighting import Problem, Sighting

ABSENCE_S = 2.0
REST_S = 5.0
CLAIM_S = 10.0
# Time to read a hint and act on it, before someone who stays is refused.
PATIENCE_S = 4.0


@dataclass(frozen=True, kw_only=True)
class Claim:
    member: Member
    made_s: float

    @property
    def expires_s(self) -> float:
        return self.made_s + CLAIM_S


@dataclass(kw_only=True)
class Trial:
    """An attempt that is still owed its decision."""

    claim: Claim | None
    deadline_s: float
    failure: Decision  # the decision, should the attempt end now
    crop: Capture | None = None  # of the frame that gave that decision
    _weight: int = 0

    def note_failure(self, failure: Decision, sighting: Sighting) -> None:
        """A forgery says more than a mismatch, and that more than the last glimpse of someone turning away."""
        weight = {Problem.NOT_LIVE: 2, None: 1}.get(sighting.problem, 0)
        if weight >= self._weight:
            self.failure, self.crop, self._weight = failure, sighting.crop, weight


@dataclass(kw_only=True)
class Visit:
    attempt: Attempt  # between trials it still follows the face, to tell when that changes
    last_seen_s: float
    trial: Trial | None = None
    rests_until_s: float = -math.inf
    admitted: Member | None = None

    def begin_trial(self, attempt: Attempt, claim: Claim | None, failure: Decision, now_s: float) -> None:
        deadline_s = min(now_s + PATIENCE_S, claim.expires_s if claim else math.inf)
        self.attempt = attempt
        self.trial = Trial(claim=claim, deadline_s=deadline_s, failure=failure)

    def rest(self, since_s: float) -> None:
        self.trial = None
        self.rests_until_s = since_s + REST_S

    def is_over(self, now_s: float) -> bool:
        return now_s - self.last_seen_s >= ABSENCE_S
