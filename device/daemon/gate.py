"""The gate's rules: sightings and claims in, decisions and hints out. It is handed the time, and never waits."""

import logging
import math
from dataclasses import replace
from datetime import datetime

from device.daemon.faults import Alarm
from device.daemon.guessing import ALARM_WINDOW_S, Guessing
from device.daemon.visit import REST_S, Claim, Trial, Visit
from device.directory.decision import Decision, barred
from device.directory.member import Member
from device.door.messages import Publish
from device.recognition.hints import HintPacer, hint_for, way_into
from device.recognition.roster import Roster
from device.site.settings import Mode, Settings
from device.store.audit import AuditLog
from device.store.provenance import needs_recalibrating
from device.store.timekeeping import Timekeeper
from pipeline.captures.capture import Capture
from pipeline.matching.attempt import Attempt, Verdict
from pipeline.sighting import Problem, Sighting

log = logging.getLogger(__name__)


class Gate:
    def __init__(self, settings: Settings, roster: Roster, publish: Publish, guessing: Guessing) -> None:
        self.roster = roster
        self._settings = settings
        self._log = AuditLog(roster.store)
        self._publish = publish
        self._guessing = guessing
        self._hints = HintPacer()
        self._visit: Visit | None = None
        self._claim: Claim | None = None
        self._doubted_sensor_s = -math.inf  # when the last alarm of needs_recalibrating went out
        # Who was let in since the zone was last empty, and when: one face is now and then mistaken for two.
        self._admitted_s: dict[str, float] = {}

    def see(self, sighting: Sighting | None, now_s: float) -> None:
        """`now_s` is when the frame arrived, which may be before a claim that has been taken since."""
        self.tick(now_s)
        if sighting is None:
            return
        if way_into(self._settings.zone, sighting) is None:
            self.roster.refresh()
            self._advance(self._visit_of(sighting, now_s), sighting, now_s)
        walking_in = self._visit and self._visit.admitted and not self._visit.trial
        if not walking_in and (hint := hint_for(self._settings.zone, sighting)) and self._hints.is_due(hint, now_s):
            self._publish("hint", {"hint": hint})

    def tick(self, now_s: float) -> None:
        if self._claim and now_s >= self._claim.expires_s:
            self._claim = None
        if visit := self._visit:
            if visit.is_over(now_s):
                self._empty_zone(now_s)
            elif visit.trial and now_s >= visit.trial.deadline_s:
                self._give_up(visit, now_s)

    def claim(self, member: Member | None, now_s: float, *, by_card: bool = False) -> str | None:
        """Why the claim is refused, or None. Either way it ends the one before: only the last card shown counts."""
        self._claim = None
        if self._visit and self._visit.trial and self._visit.trial.claim:
            self._give_up(self._visit, now_s)
        decision = Decision.on_claim(member, self._local_time(), by_card=by_card)
        if member and self._guessing.is_locked(member.key, now_s):
            decision = Decision(reason="locked_out", mode="verify", subject=member)
        if decision:
            self._announce(decision, self._guessing.count(decision, now_s) if member is None else None)
        elif member:
            self._claim = Claim(member=member, made_s=now_s)
        return None if decision is None or decision.accepted else decision.reason

    def interrupt(self, now_s: float) -> None:
        """Nothing seen or claimed before a pause or a change of models counts after it."""
        self._claim = None
        self._empty_zone(now_s)

    def _empty_zone(self, now_s: float) -> None:
        visit, self._visit = self._visit, None
        self._admitted_s.clear()
        if visit:
            self._give_up(visit, now_s)

    def _visit_of(self, sighting: Sighting, now_s: float) -> Visit:
        if self._visit and self._visit.attempt.belongs(sighting):
            self._visit.last_seen_s = max(self._visit.last_seen_s, now_s)
            return self._visit
        previous, self._visit = self._visit, Visit(attempt=self._attempt(None), last_seen_s=now_s)
        if previous and previous.trial:
            claim = previous.trial.claim
            if claim and previous.admitted and previous.admitted.key != claim.member.key:
                self._claim = claim  # The next in the queue showed their card while the last was still walking in.
            else:
                self._give_up(previous, now_s)
        return self._visit

    def _advance(self, visit: Visit, sighting: Sighting, now_s: float) -> None:
        # Someone who never faces the camera is passing by: they are owed no decision, and use up no claim.
        if sighting.problem is not Problem.TURNED:
            if self._claim and now_s >= self._claim.made_s:
                claim, self._claim = self._claim, None
                self._begin(visit, claim, now_s)
            elif visit.trial is None and now_s >= visit.rests_until_s:
                self._begin(visit, None, now_s)
        verdict = visit.attempt.add(sighting)
        if visit.trial:
            self._judge(visit, visit.trial, verdict, sighting, now_s)

    def _begin(self, visit: Visit, claim: Claim | None, now_s: float) -> None:
        mode: Mode = "verify" if claim else self._settings.mode
        unjudged = Decision(reason="fault", mode=mode, subject=claim.member if claim else None)
        visit.begin_trial(self._attempt(claim), claim, unjudged, now_s)

    def _attempt(self, claim: Claim | None) -> Attempt:
        return Attempt(self.roster.gallery, self._settings.false_accept_rate, claim.member.person if claim else None)

    def _judge(self, visit: Visit, trial: Trial, verdict: Verdict, sighting: Sighting, now_s: float) -> None:
        claimed = trial.claim.member.person if trial.claim else None
        decision = Decision.of(verdict, claimed, self.roster.people, self._local_time())
        admitted_s = self._admitted_s.get(verdict.person or "", -math.inf)
        if not trial.claim and now_s - admitted_s < REST_S:
            visit.admitted = decision.subject
            visit.rest(admitted_s)
        elif not trial.claim and self._settings.mode == "verify":
            trial.failure = Decision(reason="no_claim", mode="verify")
        elif verdict.accepted:  # The face is known, so more frames would change nothing, even if they are suspended.
            self._conclude(visit, decision, now_s)
        else:
            trial.note_failure(decision, sighting)

    def _give_up(self, visit: Visit, now_s: float) -> None:
        if trial := visit.trial:
            self._conclude(visit, trial.failure, now_s)
            if trial.crop and trial.failure.is_mismatch and now_s - self._doubted_sensor_s >= ALARM_WINDOW_S:
                self._doubt_sensor(trial.crop, trial.claim, now_s)

    def _doubt_sensor(self, crop: Capture, claim: Claim | None, now_s: float) -> None:
        """The face that was just turned away could be a member's whom this kind of sensor has never seen."""
        if people := self.roster.provenance.enrolled_elsewhere(crop, claim.member.person if claim else None):
            self._doubted_sensor_s = now_s
            log.warning("%s", needs_recalibrating(people))
            self._publish("status", {"status": "alarm", "reason": Alarm.NEEDS_RECALIBRATING})

    def _conclude(self, visit: Visit, decision: Decision, now_s: float) -> None:
        visit.rest(now_s)
        visit.admitted = decision.subject if decision.accepted else None
        if visit.admitted:
            self._admitted_s[visit.admitted.person] = now_s
        self._announce(decision, self._guessing.count(decision, now_s))

    def _announce(self, decision: Decision, alarm: Alarm | None) -> None:
        with self.roster.store.writing():  # If this fails, the door hears nothing.
            # The lock may have been held by an admin who was shutting this very person out.
            admitted = decision.subject if decision.accepted else None
            if admitted and (refusal := barred(self.roster.people.with_key(admitted.key), self._local_time())):
                decision = replace(decision, accepted=False, reason=refusal)
            self._log.record(decision)
        self._publish("decision", decision.public())
        log.info("%s: %s", decision.word, decision.reason)  # No name: an erasure cannot reach the system's journal.
        if alarm:
            log.warning("alarm: %s", alarm)
            self._publish("status", {"status": "alarm", "reason": alarm})

    def _local_time(self) -> datetime | None:
        return Timekeeper(self.roster.store).local_now(self._settings.time_zone)
