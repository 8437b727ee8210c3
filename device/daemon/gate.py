"""The gate's rules: sightings and claims in; decisions logged, and then sent to the door."""

import logging
import math
import time
from collections.abc import Callable
from dataclasses import replace

from device.daemon.lockout import ALARM_WINDOW_S, Lockout
from device.daemon.pictures import RefusedFaces
from device.daemon.queue import Claim, Queue, State, Visit
from device.daemon.status import Status
from device.directory import Decision, Member, barred
from device.door.messages import GREETING, LONGEST_DELAY_S, MANUAL, TOO_LATE, Alarm, ClaimRequest, OpenRequest, Publish
from device.recognition import Hint, HintPacer, enrolled_elsewhere, hint_for, needs_recalibrating, way_into
from device.site.settings import Settings
from device.store import AuditLog, People, Store
from device.store.entries import entry_at
from device.store.policy import membership, rules_at
from pipeline.captures.capture import Capture
from pipeline.matching.attempt import Attempt, Verdict
from pipeline.matching.gallery import Gallery
from pipeline.sighting import Sighting

log = logging.getLogger(__name__)

# Left for a slow memory card to commit an accept, so that one which is logged can also go out.
COMMIT_S = 0.3
# A face that was seen this lately is still there: frames are skipped, and now and then one finds no face.
GLANCE_AWAY_S = 0.7


class Gate:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        gallery: Gallery,
        lockout: Lockout,
        status: Status,
        publish: Publish,
        refused: RefusedFaces,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._settings = settings
        self._store = store
        self._people = People(store)
        self._lockout = lockout
        self._status = status
        self._publish = publish
        self._refused = refused
        self._clock = clock
        self._queue = Queue(
            settings.mode, lambda person: Attempt(gallery, settings.false_accept_rate, person), lockout, self._conclude
        )
        self._hints = HintPacer()
        self._doubted_sensor_s = -math.inf

    def see(self, sighting: Sighting | None, arrived_s: float) -> Hint | None:
        """Returns the hint that this frame calls for."""
        self.tick(arrived_s)
        if sighting is None:
            return None
        hint, visit = hint_for(self._settings.zone, sighting), self._queue.visit
        if way_into(self._settings.zone, sighting) is None:
            before, visit = visit, self._queue.follow(sighting, arrived_s)
            if visit is not before:
                self._hints = HintPacer()
                self._tell_of_queue()
            self._queue.judge(visit, sighting, arrived_s, has_hint=bool(hint))
            self._tell_of_queue()
        if visit and visit.state is State.ADMITTED and arrived_s < visit.due_s:
            return None  # They are walking in.
        if hint and self._hints.is_due(hint, arrived_s):
            self._publish("hint", {"hint": hint, "visit": visit and visit.id})
        return hint

    def ask_to_step_back(self, now_s: float) -> Hint | None:
        """For someone in the camera's blind zone. Whoever was just let in may be walking past it."""
        if (visit := self._queue.visit) and visit.state is State.ADMITTED:
            return None
        if self._hints.is_due(Hint.BACK, now_s):
            self._publish("hint", {"hint": Hint.BACK, "visit": visit and visit.id})
        return Hint.BACK

    def has_visitor(self, now_s: float) -> bool:
        return self._queue.visit is not None and now_s - self._queue.visit.seen_s < GLANCE_AWAY_S

    def tick(self, now_s: float) -> None:
        self._queue.tick(now_s)
        self._tell_of_queue()

    def claim(self, request: ClaimRequest, came_s: float, now_s: float, *, can_see: bool = True) -> str | None:
        """Why the claim is refused, or None. Unless the gate is paused, it ends the one before."""
        by_card = request.card is not None
        member = (
            self._people.find(request.person or "") if request.card is None else self._people.holder_of(request.card)
        )
        if not (can_see or (by_card and member and member.card_only)):
            return "paused"
        self._queue.end_claim(now_s)
        decision = Decision.on_claim(member, rules_at(self._store, self._settings), by_card=by_card)
        if member and self._lockout.is_locked(member.key, now_s):
            decision = Decision(reason="locked_out", mode="verify", subject=member)
        if decision:
            # The hub may know whose card this is.
            note = f"card {request.card}" if by_card and not member and membership(self._store) else None
            decision = self._announce(decision, None, came_s, note)
            if member is None:
                self._count(decision, now_s)
        elif member:
            self._queue.claim = Claim(member=member, made_s=now_s)
        self._tell_of_queue()
        return None if decision is None or decision.accepted else decision.reason

    def interrupt(self, now_s: float) -> None:
        """Nothing seen or claimed before a pause or a change of models counts after it."""
        self._queue.end_claim(now_s)
        self._queue.empty_zone(now_s)
        self._tell_of_queue()

    def _conclude(self, visit: Visit, verdict: Verdict, claim: Claim | None, now_s: float) -> Decision:
        if visit is not self._queue.visit:
            self._tell_of_queue()  # First, so that no screen shows the newcomer this refusal.
        claimed = claim.member if claim else None
        subject = self._people.find(claimed.person if claimed else verdict.person or "")
        decision = Decision.of(verdict, subject, rules_at(self._store, self._settings), claimed=bool(claimed))
        nearest = self._people.find(verdict.nearest) if verdict.nearest else None
        decision = replace(decision, mode="verify" if claim else self._settings.mode, nearest=nearest)
        if verdict.accepted or not visit.was_admitted:  # Someone who was let in and lingers is not refused.
            decision = self._announce(decision, visit, now_s, crop=None if verdict.accepted else visit.crop)
            if decision.is_mismatch and visit.crop and now_s - self._doubted_sensor_s >= ALARM_WINDOW_S:
                self._doubt_sensor(visit.crop, claimed, now_s)
        self._count(decision, now_s)
        return decision

    def _doubt_sensor(self, crop: Capture, claimed: Member | None, now_s: float) -> None:
        """The face that was just turned away could be a member's whom this kind of sensor has never seen."""
        if people := enrolled_elsewhere(self._store, crop, claimed):
            self._doubted_sensor_s = now_s
            self._status.alarm(Alarm.NEEDS_RECALIBRATING, needs_recalibrating(people))

    def _announce(
        self,
        decision: Decision,
        visit: Visit | None,
        earned_s: float,
        note: str | None = None,
        crop: Capture | None = None,
    ) -> Decision:
        """Returns the decision as it went out. If it cannot be logged, the door hears nothing."""
        key = 0

        def record(in_time: bool) -> None:
            nonlocal decision, key
            if decision.accepted and decision.subject:
                # The lock may have been held by an admin who was shutting this very person out, or taking their card.
                member = self._people.with_key(decision.subject.key)
                refusal = barred(member, rules_at(self._store, self._settings))
                if refusal or not (in_time and member and member.credentials == decision.subject.credentials):
                    decision = replace(decision, accepted=False, reason=refusal or TOO_LATE)
            key = AuditLog(self._store).record(decision, note)

        if decision.accepted:
            _log_in_time(self._store, record, earned_s, self._clock)
        else:
            record(in_time=True)
        member = decision.subject if decision.accepted else None
        greeting = {GREETING: self._settings.kiosk.greeting(member.person, member.name)} if member else {}
        self._publish("decision", decision.public() | {"visit": visit and visit.id} | greeting)
        log.info("%s: %s", decision.word, decision.reason)  # No name: an erasure cannot reach the system's journal.
        if crop and (refusal := entry_at(self._store, key)):
            self._refused.keep(self._store, refusal, crop)
        return decision

    def _count(self, decision: Decision, now_s: float) -> None:
        if alarm := self._lockout.count(decision, now_s):
            locked_out = decision.subject if alarm is Alarm.LOCKED_OUT else None
            self._status.alarm(alarm, f"alarm: {alarm}", subject=locked_out.log_key if locked_out else None)

    def _tell_of_queue(self) -> None:
        visit, claim = self._queue.visit, self._queue.claim
        self._status.name_visit_and_claim(visit.id if visit else None, claim.id if claim else None)


def open_by_hand(
    store: Store, request: OpenRequest, came_s: float, publish: Publish, clock: Callable[[], float] = time.monotonic
) -> str | None:
    """Why it is refused, or None. It needs only the log: a dead sensor or a damaged model is just when it is wanted."""

    def record(in_time: bool) -> None:
        AuditLog(store).admin("open" if in_time else "open_too_late", request.by, note=request.reason)

    if not _log_in_time(store, record, came_s, clock):
        return TOO_LATE
    publish("decision", Decision(accepted=True, reason=MANUAL, mode="verify").public() | {"visit": None})
    return None


def _log_in_time(store: Store, record: Callable[[bool], None], earned_s: float, clock: Callable[[], float]) -> bool:
    """Logs an accept, or that it is too late for one. Returns whether it may go out, which must be the next step.

    Its age is first read once nobody else can hold up the commit. If the disk still does, the log is told that too.
    """
    with store.writing(exclusive=True):
        in_time = clock() - earned_s < LONGEST_DELAY_S - COMMIT_S
        record(in_time)
    if in_time and clock() - earned_s >= LONGEST_DELAY_S:
        record(False)
        return False
    return in_time
