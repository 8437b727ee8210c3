"""Keeping a gate on duty: taking it off when its store or models fail, and putting it back once they are mended."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from device.daemon.faults import STORE_ERRORS, Alarm, Notice, Outage, diagnose
from device.daemon.gate import Gate
from device.daemon.guessing import Guessing
from device.daemon.resources import Resources
from device.daemon.status import Status
from device.door.messages import Publish
from device.site.folder import Site
from device.site.settings import Settings
from device.store.database import NewerStore
from device.store.timekeeping import Timekeeper
from pipeline.tracking import Tracker

log = logging.getLogger(__name__)

RETRY_S = 1.0
# The wait after a failed try grows by this many times its length, so that slow tries cannot keep a core busy.
BACK_OFF = 4


class Duty:
    def __init__(self, site: Site, settings: Settings, status: Status, publish: Publish) -> None:
        self.gate: Gate | None = None  # None: no decision may be made
        self.tracker: Tracker | None = None
        self.outage: Outage | None = None
        self.retry_s = -math.inf
        self._site = site
        self._settings = settings
        self._status = status
        self._publish = publish
        self._resources: Resources | None = None
        self._guessing = Guessing()  # No fault or reload ends a lockout.

    def take_up(self, now_s: float, pulse: Callable[[], None]) -> None:
        began_s = time.monotonic()
        try:
            self._resources = Resources(self._site, self._settings, pulse, self.outage)
        except NewerStore:
            raise  # Only another release can mend that.
        except Exception as error:
            if not (self.outage or isinstance(error, STORE_ERRORS)):
                log.exception("the gate cannot start")
            self._fail(error, now_s)
            self.retry_s += BACK_OFF * (time.monotonic() - began_s)
        else:
            self.outage = None
            self.adopt(self._settings, now_s)

    def adopt(self, settings: Settings, now_s: float) -> None:
        self._settings = settings
        self.interrupt(now_s)
        if self._resources:
            self.gate = Gate(settings, self._resources.roster, self._publish, self._guessing)
            self.tracker = Tracker(self._resources.roster.setup.recognizer)

    def checked_gate(self, now_s: float) -> Gate | None:
        """The gate, if its store and models are sound at this moment."""
        if resources := self._resources:
            with self.surviving(now_s):
                resources.watch.check()
                if not resources.has_models_for(self._settings):
                    self.interrupt(now_s)
                    self.close()
                    self._status.enter("paused", "new_models")
                    return None
                resources.roster.refresh()
                return self.gate
        return None

    def tend(self, now_s: float) -> None:
        """What must happen though nobody comes: an erased person leaves memory, and a fault comes to light."""
        if (gate := self.checked_gate(now_s)) and self._resources:
            with self.surviving(now_s):
                if self._resources.upkeep.tick(now_s, self._settings.retention_days):
                    self._status.alarm(Alarm.ERASURE_DUE, now_s)
                self._status.warn(Notice.CLOCK_UNTRUSTED, Timekeeper(gate.roster.store).doubt())
                self._status.metrics.people.set(len(gate.roster.gallery))

    def interrupt(self, now_s: float) -> None:
        if self.gate and self.tracker:
            self.tracker.forget()
            with self.surviving(now_s):
                self.gate.interrupt(now_s)

    @contextmanager
    def surviving(self, now_s: float) -> Iterator[None]:
        """Publishing is the last step of an accept, so whatever fails before it leaves the door shut."""
        try:
            yield
        except STORE_ERRORS as error:
            self._fail(error, now_s)
        except Exception:
            log.exception("the door stays shut after a fault")
            self._status.alarm(Alarm.FAULT, now_s)

    def close(self) -> None:
        resources, self._resources, self.gate, self.tracker = self._resources, None, None, None
        if resources:
            resources.close()

    def _fail(self, error: Exception, now_s: float) -> None:
        self.close()
        failure = diagnose(error, self._site)
        self._status.enter("paused", failure.outage, str(failure))
        if not self.outage:
            self._status.alarm(Alarm.FAULT, now_s)
        self.outage, self.retry_s = failure.outage, now_s + RETRY_S
