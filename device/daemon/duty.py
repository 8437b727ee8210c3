"""Keeping a gate on duty: taking it off when its store or models fail, and putting it back once they are mended."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from device.daemon.faults import Notice, OutOfService
from device.daemon.footing import Footing
from device.daemon.gate import Gate, Publish
from device.daemon.guessing import Alarm, Guessing
from device.daemon.status import Status
from device.daemon.vitals import STORE_ERRORS, diagnose
from device.settings import Settings
from device.site import Site
from device.store.database import NewerStore
from device.store.timekeeping import Timekeeper

log = logging.getLogger(__name__)

RETRY_S = 1.0
# A try that is slow to fail is followed by this many times as long a wait.
BACK_OFF = 3


class Duty:
    def __init__(self, site: Site, settings: Settings, status: Status, publish: Publish) -> None:
        self.gate: Gate | None = None  # None: no decision may be made
        self.failure: OutOfService | None = None
        self.retry_s = -math.inf
        self._site = site
        self._settings = settings
        self._status = status
        self._publish = publish
        self._footing: Footing | None = None
        self._guessing = Guessing()  # No fault or reload ends a lockout.

    def take_up(self, pulse: Callable[[], None]) -> None:
        began_s = time.monotonic()
        try:
            self._footing = Footing(self._site, self._settings, pulse, self.failure and self.failure.outage)
        except NewerStore:
            raise  # Only another release can mend that.
        except Exception as error:
            if not (self.failure or isinstance(error, STORE_ERRORS)):
                log.exception("the gate cannot start")
            ended_s = time.monotonic()
            self._fail(error, ended_s)
            self.retry_s = ended_s + max(RETRY_S, BACK_OFF * (ended_s - began_s))
        else:
            self.failure = None
            self.adopt(self._settings, began_s)

    def adopt(self, settings: Settings, now_s: float) -> None:
        self._settings = settings
        self.interrupt(now_s)
        if self._footing:
            self.gate = Gate(settings, self._footing.roster, self._publish, self._guessing)

    def fit_gate(self, now_s: float) -> Gate | None:
        """The gate, if what it rests on is sound at this moment."""
        if footing := self._footing:
            with self.surviving(now_s):
                footing.watch.check()
                if not footing.has_models_for(self._settings):
                    self.interrupt(now_s)
                    self.close()
                    self._status.enter("paused", "new_models")
                    return None
                footing.roster.refresh()
                return self.gate
        return None

    def tend(self, now_s: float) -> None:
        """What must happen though nobody comes: an erased person leaves memory, and a fault comes to light."""
        if (gate := self.fit_gate(now_s)) and self._footing:
            with self.surviving(now_s):
                if self._footing.upkeep.tick(now_s, self._settings.retention_days):
                    self._status.alarm(Alarm.ERASURE_DUE, now_s)
                self._status.warn(Notice.CLOCK_UNTRUSTED, Timekeeper(gate.roster.store).doubt())
                self._status.metrics.people.set(len(gate.roster.gallery))

    def interrupt(self, now_s: float) -> None:
        if self.gate:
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
        footing, self._footing, self.gate = self._footing, None, None
        if footing:
            footing.close()

    def _fail(self, error: Exception, now_s: float) -> None:
        self.close()
        is_news, self.failure = not self.failure, diagnose(error.with_traceback(None), self._site)
        self._status.enter("paused", self.failure.outage, str(self.failure))
        if is_news:
            self._status.alarm(Alarm.FAULT, now_s)
