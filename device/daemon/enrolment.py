"""Taking captures for an admin at the hub, who watches meanwhile and may cancel."""

import logging
import math
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial

from device.admin.enrolment_job import ANSWER_WAIT_S, Jobs
from device.admin.enrolment_session import enrolment_session
from device.directory.policy import OWN_GATE
from device.link import protocol
from device.link.client import Client
from device.recognition.faces import crop_of
from device.recognition.setup import Setup
from device.sensors.live_view import thumbnail
from device.site.folder import Site
from device.store.database import open_store
from device.store.policy import Membership
from device.store.store import Store
from device.store.summonses import Summonses
from pipeline.captures.capture import Capture
from pipeline.errors import BadInput, Fault

log = logging.getLogger(__name__)

# Each report is a commit at the hub.
_REPORT_EVERY_S = 0.2
_FAILURES = BadInput, Fault, OSError, sqlite3.Error


class _Over(Exception):
    """The hub has ended the enrolment, and saved nothing."""


class _Enrolment:
    def __init__(
        self,
        asked: str,
        report: Callable[[protocol.Progress], protocol.Standing],
        send: Callable[[protocol.Captures], object],
    ) -> None:
        self._asked = asked
        self._report = report
        self._send = send
        self._reported_s = -math.inf
        self._shown: Capture | None = None

    def run(self, site: Site, setup: Setup) -> None:
        """The gate stays paused until the hub has an outcome, so that its screen tells the true one."""
        with suppress(_Over):
            try:
                self._watch(None, "enrol_start", 0)  # First, since a gate that was away may hear of one long over.
                with enrolment_session(site, setup, log.info, self._watch) as sightings:
                    crops = [crop_of(each.crop).packed for each in sightings]
                    self._send(protocol.Captures(enrolment=self._asked, crops=crops))
                    self._wait_until_saved()
            except (BadInput, Fault) as failure:
                self._send(protocol.Captures(enrolment=self._asked, failure=str(failure)[:1000]))

    def _watch(self, latest: Capture | None, prompt: str, views: int) -> None:
        if time.monotonic() - self._reported_s < _REPORT_EVERY_S:
            return
        picture = thumbnail(latest) if latest and latest is not self._shown else None
        progress = protocol.Progress(enrolment=self._asked, prompt=prompt, views=views, picture=picture)
        if not self._report(progress).is_open:
            raise _Over
        self._reported_s, self._shown = time.monotonic(), latest

    def _wait_until_saved(self) -> None:
        ends_s = time.monotonic() + 2 * ANSWER_WAIT_S
        while not (standing := self._report(protocol.Progress(enrolment=self._asked))).is_saved:
            if not standing.is_open or time.monotonic() > ends_s:
                raise _Over
            time.sleep(_REPORT_EVERY_S)


def enrol_for_hub(site: Site, setup: Setup, hub: Membership, asked: str) -> None:
    try:
        with closing(Client(hub)) as client:
            report, send = partial(client.ask, answer=protocol.Standing), partial(client.ask, answer=protocol.Done)
            _Enrolment(asked, report, send).run(site, setup)
    except _FAILURES as error:
        log.warning("an enrolment for the hub failed: %s", error)


class OwnEnrolments:
    """At a hub's own gate, which finds them in the store. The hub's service cannot reach the sensor."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._latest: str | None = None

    def look(self, store: Store, setup: Setup) -> None:
        if (asked := Summonses(store).get(OWN_GATE, "enrolment")) and asked != self._latest:
            self._latest = asked
            threading.Thread(target=self._enrol, args=[setup, asked], daemon=True).start()

    def _enrol(self, setup: Setup, asked: str) -> None:
        try:
            with open_store(self._site) as store:
                report, send = (
                    partial(Jobs(store).take_progress, OWN_GATE),
                    partial(Jobs(store).take_captures, OWN_GATE),
                )
                _Enrolment(asked, report, send).run(self._site, setup)
        except _FAILURES as error:
            log.warning("an enrolment for the hub failed: %s", error)
