"""Keeping a gate at work: stopping it when its store or models fail, and starting it once they are mended."""

import logging
import math
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from device.admin.retention import Retention
from device.daemon.enrolment import OwnEnrolments
from device.daemon.gate import Gate
from device.daemon.hub_link import HubLink
from device.daemon.lockout import Lockout
from device.daemon.metrics import Metrics
from device.daemon.pictures import RefusedFaces
from device.daemon.status import Status
from device.door.messages import HEARTBEAT_S, Alarm, Notice, Outage, Publish
from device.link.protocol import AWAY_S
from device.recognition import LiveGallery, Setup
from device.recognition.setup import revision
from device.site import BadInput, DiskFull, Fault, Site, current_user, explained
from device.site.settings import Settings
from device.store import AuditLog, NewerStore, Store, Timekeeper, WrongKey, open_store
from device.store.health import StoreWatch, check_pages, check_writable
from device.store.policy import membership, rules_at
from pipeline.tracking import Tracker

log = logging.getLogger(__name__)

RETRY_S = 1.0
# The wait after a failed start grows by this many times its length, so that slow starts cannot keep a core busy.
BACK_OFF = 4
# Of SQLite's virtual machine: a few pulses a second, on a slow board.
_STEPS_A_PULSE = 100_000
_FAILURES = Fault, OSError, sqlite3.Error
# The settings that the recogniser is made from.
_MODEL_SETTINGS = {"method", "extra_channels", "shape_alone"}


class ModelFault(Fault):
    """The gate never carries on with other models than the site is set to."""


class _Loaded(NamedTuple):
    """What decisions rest on, opened together and given up together."""

    store: Store
    watch: StoreWatch
    live: LiveGallery
    retention: Retention


class Supervisor:
    def __init__(self, site: Site, settings: Settings, status: Status, metrics: Metrics, publish: Publish) -> None:
        self.gate: Gate | None = None  # None: no decision may be made
        self.tracker: Tracker | None = None
        self.outage: Outage | None = None
        self.retry_s = -math.inf
        self._site = site
        self._settings = settings
        self._status = status
        self._metrics = metrics
        self._publish = publish
        self._loaded: _Loaded | None = None
        self._lockout = Lockout()  # No fault or reload ends a lockout.
        self._refused = RefusedFaces()
        self._alarmed_s = -math.inf
        self._link: HubLink | None = None
        self._enrolments = OwnEnrolments(site)

    @property
    def can_log(self) -> bool:
        return self.outage in (None, Outage.MODEL_FAULT)

    def start(self, now_s: float, pulse: Callable[[], None]) -> None:
        """Can take minutes, and calls `pulse` as it gets on."""
        began_s = time.monotonic()
        try:
            self._loaded = self._load(pulse)
        except NewerStore:
            raise  # Only another release can mend that.
        except Exception as error:
            if not (self.outage or isinstance(error, _FAILURES)):
                log.exception("the gate cannot start")
            self._fail(error, now_s)
            self.retry_s += BACK_OFF * (time.monotonic() - began_s)
        else:
            self.outage = None
            self.configure(self._settings, now_s)

    def configure(self, settings: Settings, now_s: float) -> None:
        self._settings = settings
        self.interrupt(now_s)
        if loaded := self._loaded:
            self.gate = Gate(
                settings, loaded.store, loaded.live.gallery, self._lockout, self._status, self._publish, self._refused
            )
            self.tracker = Tracker(loaded.live.setup.recognizer)

    def check_health(self, now_s: float) -> Gate | None:
        """The gate, if its store and models are sound at this moment, with its gallery brought up to date."""
        if loaded := self._loaded:
            with self.surviving(now_s):
                loaded.watch.check()
                if self._are_current(loaded.live.setup):
                    loaded.live.refresh()
                    return self.gate
                self.interrupt(now_s)
                self._status.enter("paused", "new_models")
                self.stop()
        return None

    def do_housekeeping(self, now_s: float) -> None:
        """What must happen though nobody comes: an erased person leaves memory, and a fault comes to light."""
        if self.check_health(now_s) and (loaded := self._loaded):
            with self.surviving(now_s):
                if loaded.retention.tick(now_s, self._settings.retention_days, self._settings.log_days):
                    self._status.alarm(Alarm.ERASURE_DUE)
                self._status.warn(Notice.CLOCK_UNTRUSTED, Timekeeper(loaded.store).doubt())
                self._keep_link(loaded, now_s)
                self._enrolments.look(loaded.store, replace(loaded.live.setup, settings=self._settings))
                self._metrics.people.set(len(loaded.live.gallery))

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
        except _FAILURES as error:
            self._fail(error, now_s)
        except Exception:
            log.exception("the door stays shut after a fault")
            self._alarm(now_s)

    def stop(self) -> None:
        loaded, self._loaded, self.gate, self.tracker = self._loaded, None, None, None
        if loaded:
            loaded.store.close()

    def _load(self, pulse: Callable[[], None]) -> _Loaded:
        check_writable(self._site)
        with ExitStack() as on_failure:
            store = on_failure.enter_context(open_store(self._site, on_progress=lambda *_: pulse()))
            watch = StoreWatch(store)
            if self.outage is Outage.STORE_FAULT:
                store.db.set_progress_handler(pulse, _STEPS_A_PULSE)
                check_pages(store, with_crops=False)
                store.db.set_progress_handler(None, 0)
            try:
                setup = Setup.of(self._site, self._settings)
            except (BadInput, Fault, OSError) as error:
                raise ModelFault(error) from None
            loaded = _Loaded(store, watch, LiveGallery(store, setup, on_progress=lambda *_: pulse()), Retention(store))
            # Also the proof that a decision could be logged.
            AuditLog(store).admin("start", current_user(), after=self.outage or "no_fault")
            on_failure.pop_all()
        return loaded

    def _keep_link(self, loaded: _Loaded, now_s: float) -> None:
        """The link outlasts a pause, so that the hub hears of it."""
        hub, link, rules = membership(loaded.store), self._link, rules_at(loaded.store, self._settings)
        was_away = Notice.HUB_AWAY in self._status.warnings
        if link and link.hub != hub:
            link.stop()
            link = self._link = None
        if hub and not link:
            link = self._link = HubLink(self._site, hub, loaded.live.setup, self._settings, self._status, self._refused)
        elif link:
            link.setup, link.settings = loaded.live.setup, self._settings
        is_away = link and link.away_s(now_s) > AWAY_S
        self._status.warn(Notice.HUB_AWAY, f"the gate decides alone: {link.trouble}" if link and is_away else None)
        if is_away and not was_away:
            self._status.alarm(Alarm.HUB_AWAY)
        late = "everyone is refused, since the hub has not been heard for offline_days."
        self._status.warn(Notice.OUT_OF_DATE, late if rules.out_of_date else None)
        self._status.warn(Notice.LOCKDOWN, "the gate is locked down." if rules.is_locked_down else None)

    def _are_current(self, setup: Setup) -> bool:
        changed = () if setup.settings is self._settings else changed_keys(setup.settings, self._settings)
        return _MODEL_SETTINGS.isdisjoint(changed) and revision(self._site) == setup.revision

    def _fail(self, error: Exception, now_s: float) -> None:
        self.stop()
        outage, explanation = _diagnose(error, self._site)
        self._status.enter("paused", outage, explanation)
        self._status.name_visit_and_claim(None, None)
        if not self.outage:
            self._alarm(now_s, explanation)
        self.outage, self.retry_s = outage, now_s + RETRY_S

    def _alarm(self, now_s: float, cause: str | None = None) -> None:
        """A fault that recurs on every frame is told no more often than the heartbeat."""
        if now_s - self._alarmed_s >= HEARTBEAT_S:
            self._alarmed_s = now_s
            self._status.alarm(Alarm.FAULT, note=cause)


def changed_keys(before: Settings, after: Settings) -> list[str]:
    return [key for key, value in after if value != getattr(before, key)]


def _diagnose(error: Exception, site: Site) -> tuple[Outage, str]:
    fault = explained(error) if isinstance(error, OSError | sqlite3.Error) else error
    if not isinstance(fault, Fault):
        return Outage.FAULT, "facegate has a bug. Please report it, with the gate's log."
    if isinstance(error, OSError) and not isinstance(fault, DiskFull):  # Only its file says what it has to do with.
        folders = {site.store_file.parent: Outage.STORE_FAULT, site.keys_folder: Outage.KEY_FAULT}
        return folders.get(Path(str(error.filename)).parent, Outage.FAULT), str(fault)
    kinds = {DiskFull: Outage.DISK_FULL, WrongKey: Outage.KEY_FAULT, ModelFault: Outage.MODEL_FAULT}
    return next((outage for kind, outage in kinds.items() if isinstance(fault, kind)), Outage.STORE_FAULT), str(fault)
