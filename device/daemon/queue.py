"""The queue at the door, as a state machine: one visit and one claim at most. It is handed the time, and does no I/O.

A visit that is                on                                        becomes
(none, or another face's)      a face in the zone                        PASSING
PASSING                        a frame that faces the camera             SEARCHING
any                            that, with a claim that it has not tried  VERIFYING
VERIFYING                      a match with the claim                    ADMITTED, or REFUSED if barred
any but VERIFYING              a match with anyone, in mode identify     ADMITTED, or REFUSED if barred
SEARCHING, VERIFYING           PATIENCE_S, or the end of its claim       REFUSED, or ADMITTED if it was before
REFUSED                        a frame after REST_S                      SEARCHING
any                            ABSENCE_S unseen, or another face         (none), refused if it was still trying
"""

import math
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto

from device.daemon.lockout import Lockout
from device.directory import Decision, Member
from device.door.messages import TOO_LATE
from device.site.settings import Mode
from pipeline.captures.capture import Capture
from pipeline.matching.attempt import Attempt, Verdict
from pipeline.sighting import Problem, Sighting

ABSENCE_S = 2.0
# Between two decisions of the same kind on someone who stays.
REST_S = 5.0
CLAIM_S = 10.0
# From the first frame that no hint could improve, until someone who stays is refused.
PATIENCE_S = 4.0


class State(Enum):
    PASSING = auto()  # owed no decision, and uses up no claim
    SEARCHING = auto()
    VERIFYING = auto()
    REFUSED = auto()
    ADMITTED = auto()


def _new_id() -> str:
    return secrets.token_hex(6)


@dataclass(kw_only=True, eq=False)
class Visit:
    """One face's time in the zone."""

    id: str = field(default_factory=_new_id)
    search: Attempt  # takes every frame, and so also tells when the face changes
    seen_s: float
    state: State = State.PASSING
    due_s: float = math.inf  # when an attempt runs out of time, or the rest after one is over
    has_face: bool = False  # whether any frame was fit to compare
    was_admitted: bool = False
    failure: Verdict = field(default_factory=lambda: Verdict(reason="fault"))  # should the attempt end now
    crop: Capture | None = None  # of the frame that gave that failure
    _weight: int = 0

    @property
    def is_trying(self) -> bool:
        return self.state in (State.SEARCHING, State.VERIFYING)

    def enter(self, state: State, due_s: float = math.inf) -> None:
        self.state, self.due_s, self._weight = state, due_s, 0

    def is_of(self, sighting: Sighting) -> bool:
        """A refusal of a face that was never made out is not held against the first that is."""
        is_unknown = self.state is State.REFUSED and not self.has_face
        return bool(sighting.problem) if is_unknown else self.search.belongs(sighting)

    def note_failure(self, failure: Verdict, sighting: Sighting) -> None:
        """A forgery says more than a mismatch, and that more than the last glimpse of someone turning away."""
        weight = {Problem.NOT_LIVE: 2, None: 1}.get(sighting.problem, 0)
        if weight >= self._weight:
            self.failure, self.crop, self._weight = failure, sighting.crop, weight


@dataclass(kw_only=True, eq=False)
class Claim:
    id: str = field(default_factory=_new_id)
    member: Member
    made_s: float
    tried_by: Visit | None = None
    attempt: Attempt | None = None  # that visit's


# Puts a visit's verdict, on a claim or on none, to the store and the door. Returns what came of it.
Conclude = Callable[[Visit, Verdict, Claim | None, float], Decision]


class Queue:
    def __init__(
        self,
        mode: Mode,
        new_attempt: Callable[[str | None], Attempt],
        lockout: Lockout,
        conclude: Conclude,
    ) -> None:
        self.visit: Visit | None = None
        self.claim: Claim | None = None
        self._mode = mode
        self._new_attempt = new_attempt
        self._lockout = lockout
        self._conclude = conclude
        self._occupied_s = math.inf  # since when the zone has not been empty
        # Who was recognised since the zone was last empty, when, and whether they were let in.
        self._recognised: dict[str, tuple[float, bool]] = {}

    def tick(self, now_s: float) -> None:
        if self.claim and now_s >= self.claim.made_s + CLAIM_S:
            self.end_claim(now_s)
        if visit := self.visit:
            if now_s >= visit.seen_s + ABSENCE_S:
                self.empty_zone(now_s)
            elif now_s >= visit.due_s:
                self._refuse(self.visit, now_s)

    def end_claim(self, now_s: float) -> None:
        if self.visit and self.visit.state is State.VERIFYING:
            self._refuse(self.visit, now_s)
        self.claim = None

    def empty_zone(self, now_s: float) -> None:
        self._refuse(self.visit, now_s)
        self.visit = None
        self._occupied_s = math.inf
        self._recognised.clear()

    def follow(self, sighting: Sighting, now_s: float) -> Visit:
        """Takes a face in the zone, and says whose visit it is."""
        if not (self.visit and self.visit.is_of(sighting)):
            previous, self.visit = self.visit, Visit(search=self._new_attempt(None), seen_s=now_s)
            self._refuse(previous, now_s)
        self._occupied_s = min(self._occupied_s, now_s)
        self.visit.seen_s = max(self.visit.seen_s, now_s)
        self.visit.has_face |= not sighting.problem
        return self.visit

    def judge(self, visit: Visit, sighting: Sighting, now_s: float, *, has_hint: bool) -> None:
        """`now_s` is when the frame arrived, which may be before a claim that has been taken since."""
        claim = self.claim
        if sighting.problem is not Problem.TURNED:
            if claim and now_s >= claim.made_s and claim.tried_by is not visit:
                claim.tried_by, claim.attempt = visit, self._new_attempt(claim.member.person)
                visit.enter(State.VERIFYING)
            elif visit.state is State.PASSING or (visit.state is State.REFUSED and now_s >= visit.due_s):
                visit.enter(State.SEARCHING)
        if visit.is_trying and not has_hint:
            visit.due_s = min(visit.due_s, now_s + PATIENCE_S)
        if visit.state is State.VERIFYING and claim and claim.attempt:
            self._verify(visit, claim, claim.attempt.add(sighting), sighting, now_s)
        self._search(visit, visit.search.add(sighting), sighting, now_s)

    def _verify(self, visit: Visit, claim: Claim, verdict: Verdict, sighting: Sighting, now_s: float) -> None:
        if verdict.accepted:
            self.claim = None
            self._recognise(visit, verdict, claim, now_s)
        else:
            visit.note_failure(verdict, sighting)

    def _search(self, visit: Visit, verdict: Verdict, sighting: Sighting, now_s: float) -> None:
        recognised_s, admitted = self._recognised.get(verdict.person or "", (-math.inf, False))
        if admitted:  # One face is now and then mistaken for two.
            visit.was_admitted = True
        if visit.state is State.VERIFYING:
            return
        if verdict.accepted and self._mode == "identify" and now_s >= recognised_s + REST_S:
            self._recognise(visit, verdict, None, now_s)
        elif visit.state is State.SEARCHING and admitted:
            visit.enter(State.ADMITTED, recognised_s + REST_S)
        elif visit.state is State.SEARCHING and self._mode == "verify":
            visit.note_failure(Verdict(reason="no_claim"), sighting)
        elif visit.state is State.SEARCHING and verdict.accepted:
            visit.enter(State.REFUSED, recognised_s + REST_S)
        elif visit.state is State.SEARCHING:
            visit.note_failure(verdict, sighting)

    def _recognise(self, visit: Visit, verdict: Verdict, claim: Claim | None, now_s: float) -> None:
        """The face is known, so more frames would change nothing, even if the person is barred."""
        visit.enter(State.REFUSED, now_s + REST_S)
        decision = self._conclude(visit, verdict, claim, now_s)
        if decision.reason == TOO_LATE:  # If they are still there, a fresh frame will show it.
            self.claim = claim or self.claim
            if claim:
                claim.tried_by = None
            return
        self._recognised[verdict.person or ""] = now_s, decision.accepted
        visit.was_admitted = decision.accepted
        if decision.accepted:
            visit.enter(State.ADMITTED, now_s + REST_S)

    def _refuse(self, visit: Visit | None, now_s: float) -> None:
        """Ends the visit's attempt, if it has one."""
        if not (visit and visit.is_trying):
            return
        claim = self.claim if visit.state is State.VERIFYING else None
        visit.enter(State.ADMITTED if visit.was_admitted else State.REFUSED, now_s + REST_S)
        self._conclude(visit, visit.failure, claim, now_s)
        # A card shown while someone was in view may be the next person's, and a face that turns to go can pass for a
        # new one. So no face uses up such a claim. Every failure counts to the lockout, which bounds the guesses.
        if claim and (self._occupied_s >= claim.made_s or self._lockout.is_locked(claim.member.key, now_s)):
            self.claim = None
