"""One turn of the running gate: from the sensor and the claims, through the rules, to the door."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from sqlite_utils import Database

from device import setup
from device.daemon.gate import Gate
from device.daemon.status import Status
from device.door.control import ClaimListener, ClaimRequest
from device.door.publisher import Publisher
from device.roster import Roster
from device.sensors.loan import LoanWatch
from device.sensors.sensor import Frame, Sensor, Trouble
from device.site import Site
from device.store.decision_log import DecisionLog
from pipeline.captures.capture import Capture

log = logging.getLogger(__name__)


class Loop:
    def __init__(
        self, site: Site, db: Database, roster: Roster, sensor: Sensor, door: Publisher, claims: ClaimListener
    ) -> None:
        self.status = Status(door)
        self._site = site
        self._db = db
        self._claims = claims
        self._gate = Gate(roster.setup.settings, roster, DecisionLog(db), door.publish)
        self._sensor = sensor
        self._trouble: Trouble | None = None
        self._loan = LoanWatch(site)

    def turn(self, now_s: float) -> bool:
        """Whether there was work, and so may be more."""
        if setup.revision(self._site) != self._gate.roster.setup.revision:
            self._load_setup(now_s)
            return True  # That can take minutes, and no capture's age may be judged by the time before it.
        frame = self._next_frame(now_s)
        # After the sensor, so that whatever lay there already counts as older than a claim taken now.
        with self._surviving(now_s):
            self._claims.serve(lambda request: self._take_claim(request, now_s), now_s)
        with self._surviving(now_s):
            if frame:
                self._gate.see(self._gate.roster.setup.recognizer.examine(frame.content), frame.arrived_s)
            else:
                self._gate.tick(now_s)
        with self._surviving(now_s):
            if self.status.beat(now_s):
                self._gate.roster.refresh()  # An erased person leaves memory too, though nobody comes.
        return frame is not None

    def _next_frame(self, now_s: float) -> Frame[Capture] | None:
        if self._loan.is_borrowed(now_s):
            self._sensor.close()
            self._pause(self._loan.purpose, now_s)
        elif self._loan.is_settling(now_s):
            self._pause(self._loan.purpose, now_s)
            self._sensor.discard_all(now_s)
        else:
            frame = self._sensor.take(now_s)
            self._tell_of_sensor(self._sensor.trouble, now_s)
            return frame
        return None

    def _tell_of_sensor(self, trouble: Trouble | None, now_s: float) -> None:
        if trouble:
            self._pause(trouble.reason, now_s)
            if trouble != self._trouble and trouble.reason == "sensor_fault":
                log.warning("%s", trouble.explanation)
        else:
            self.status.enter("ready")
        self._trouble = trouble

    def _load_setup(self, now_s: float) -> None:
        """Models that cannot be loaded stop the gate: it never carries on with others than the site is set to."""
        self._pause("new_models", now_s)
        self._sensor.close()  # This can outlast a driver's lease.
        self._gate.roster = Roster(self._db, setup.Setup.of(self._site, self._gate.roster.setup.settings))

    def _pause(self, reason: str, now_s: float) -> None:
        with self._surviving(now_s):
            self._gate.interrupt(now_s)
        self.status.enter("paused", reason)

    def _take_claim(self, request: ClaimRequest, now_s: float) -> str | None:
        if self.status.state != "ready":
            return "paused"
        people = self._gate.roster.people
        member = people.find(request.person or "") if request.card is None else people.holder_of(request.card)
        return self._gate.claim(member, now_s)

    @contextmanager
    def _surviving(self, now_s: float) -> Iterator[None]:
        """Publishing is the last step of an accept, so whatever fails before it leaves the door shut."""
        try:
            yield
        except Exception:
            log.exception("the door stays shut after a fault")
            self.status.fault(now_s)
