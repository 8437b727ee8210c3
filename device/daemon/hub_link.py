"""A joined gate's two threads: one takes the hub's changes, and one sends the log. The gate decides without either."""

import logging
import random
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from importlib.metadata import version

from inotify_simple import INotify, flags

from device.admin import syncing
from device.admin.joining import leave
from device.daemon.enrolment import enrol_for_hub
from device.daemon.opening import open_for_hub
from device.daemon.pictures import RefusedFaces
from device.daemon.status import Status
from device.door.messages import HEARTBEAT_S
from device.link import protocol
from device.link.client import Client
from device.recognition.faces import template_of, unpacked
from device.recognition.setup import Setup
from device.site.clock import DAY_S
from device.site.errors import Forbidden, explained
from device.site.folder import Site
from device.site.settings import Settings
from device.store.audit import AuditLog
from device.store.changes import apply_revocations
from device.store.database import open_store
from device.store.policy import Membership, membership, unheard_s
from device.store.store import Store
from pipeline.errors import BadInput, Fault
from pipeline.template import Template

log = logging.getLogger(__name__)

_FIRST_RETRY_S, _LONGEST_RETRY_S = 0.2, 5.0
# A write wakes the sender before it is committed, so a look that finds nothing is soon made again.
_REPORT_EVERY_S, _LOOK_EVERY_S = 0.4, 0.1
# Each would be a write to a memory card, so news of no news is saved only this often.
_NOTE_HEARD_EVERY_S = 600


class HubLink:
    def __init__(
        self, site: Site, hub: Membership, setup: Setup, settings: Settings, status: Status, refused: RefusedFaces
    ) -> None:
        self.hub = hub
        self.setup = setup
        self.settings = settings
        self.trouble = "the hub has not answered yet."
        self._site = site
        self._status = status
        self._refused = refused
        self._heard_s = time.monotonic()
        self._stopped = threading.Event()
        self._enrolment: str | None = None
        self._opening: str | None = None
        self._logged: protocol.Logged | None = None
        self._blanked = 0  # the entry up to which the log holds no unknown card
        self._told: protocol.GateState | None = None
        self._release = version("facegate")
        for step in self._take_news, self._send_news:
            threading.Thread(target=self._repeat, args=[step], daemon=True).start()

    def away_s(self, now_s: float) -> float:
        return now_s - self._heard_s

    def stop(self) -> None:
        self._stopped.set()

    def _repeat(self, step: Callable[[Client], None]) -> None:
        retry_s = _FIRST_RETRY_S
        with closing(Client(self.hub)) as client:
            while not self._stopped.is_set():
                began_s = time.monotonic()
                try:
                    step(client)
                    retry_s = _FIRST_RETRY_S
                    continue
                except (BadInput, Fault, OSError, sqlite3.Error) as error:
                    if not self.trouble:
                        self._heard_s = time.monotonic()  # Until now it had only been quiet.
                    self.trouble = str(explained(error) if isinstance(error, OSError | sqlite3.Error) else error)
                except Exception:
                    log.exception("the line to the hub has a fault")
                self._told = None
                self._refused.forget()
                # At random, so that a hub which comes back is not met by all its gates at once.
                self._stopped.wait(retry_s * random.uniform(0.5, 1) - (time.monotonic() - began_s))
                retry_s = min(2 * retry_s, _LONGEST_RETRY_S)

    @contextmanager
    def _store(self) -> Iterator[Store]:
        with open_store(self._site) as store:
            if membership(store) != self.hub or self._stopped.is_set():
                raise Fault("this gate has left that hub.")
            apply_revocations(store, syncing.ACTOR)
            yield store

    def _take_news(self, client: Client) -> None:
        patience_s = min(_NOTE_HEARD_EVERY_S, (self.settings.offline_days or 1) * DAY_S / 4)
        with self._store() as store:
            cursor = syncing.read_cursor(store, self.setup.recognizer.model_hash)
            is_due = not 0 <= unheard_s(store) < patience_s
        wait_s = 0 if is_due or self.trouble else min(protocol.POLL_S, patience_s)
        sync = protocol.Sync(cursor=cursor, wait_s=wait_s, enrolment=self._enrolment, opening=self._opening)
        try:
            page = client.ask(sync, protocol.Page)
        except protocol.Removed:
            with self._store() as store:
                log.warning("the hub has removed this gate. People wiped: %d.", leave(store, syncing.ACTOR, "removed"))
            raise
        if page.was_restored:
            page.cursor = protocol.Cursor(seen=self._hand_back(client), model_hash=cursor.model_hash)
            self._told = None
        if page.cursor != cursor or page.policy or is_due:
            derived = self._derive(client, page)
            with self._store() as store, store.writing():
                # Meanwhile the gate may have left, or an old copy of its store have been put back.
                if membership(store) == self.hub and syncing.read_cursor(store, cursor.model_hash) == cursor:
                    syncing.take_page(store, self.hub.gate, page, derived)
        self._heard_s, self.trouble = time.monotonic(), ""
        self._answer_summons(page)

    def _answer_summons(self, page: protocol.Page) -> None:
        """Each in a thread of its own, so that withdrawals are not held up."""
        site, hub, setup = self._site, self.hub, replace(self.setup, settings=self.settings)
        if page.enrolment and page.enrolment != self._enrolment:
            self._enrolment = page.enrolment
            threading.Thread(target=enrol_for_hub, args=[site, setup, hub, page.enrolment], daemon=True).start()
        if page.opening and page.opening != self._opening:
            self._opening = page.opening
            threading.Thread(target=open_for_hub, args=[site, self.settings, hub, page.opening], daemon=True).start()

    def _hand_back(self, client: Client) -> int:
        """Returns a revision by which the hub had all of it."""
        with self._store() as store:
            for hand_back in syncing.hand_backs(store):
                try:
                    client.ask(hand_back, protocol.HandedBack)
                except protocol.Unknown, protocol.Removed:
                    raise
                except Forbidden as refusal:  # It was restored under another key, and that must not stop the feed.
                    log.warning("%s", refusal)
        return client.ask(protocol.HandBack(), protocol.HandedBack).revision

    def _derive(self, client: Client, page: protocol.Page) -> dict[str, list[Template]]:
        """Where the hub's models are not this gate's, as between upgrades. The crops are never written down."""
        derived = {}
        for person in page.people:
            if person.captures and person.templates is None:
                uid = syncing.record_in(person.record).uid
                crops = unpacked(client.ask(protocol.CropsOf(uid=uid), protocol.Crops).crops)
                derived[uid] = [each for crop in crops if (each := template_of(self.setup.recognizer, crop))]
        return derived

    def _send_news(self, client: Client) -> None:
        """It sleeps until the store is written: opening that each round would double an idle gate's load."""
        with INotify() as writes:
            writes.add_watch(self._site.store_file.parent, flags.MODIFY | flags.MOVED_TO)
            while not self._stopped.is_set():
                has_more = self._report(client)
                while not (has_more or writes.read(round(HEARTBEAT_S * 1000)) or self._stopped.is_set()):
                    if self._state() != self._told:
                        break

    def _report(self, client: Client) -> bool:
        """Whether the hub may lack more of the log."""
        state, after, entries = self._state(), 0, []
        has_looked = self._logged is not None
        if self._logged:
            with self._store() as store:
                AuditLog(store).keep_after(after := syncing.place_in_log(store, self._logged), lazily=True)
                # The hub has these cards now, and only the hub will know when their holders are erased.
                AuditLog(store).blank_notes_of("unknown_person", self._blanked, after)
                self._blanked, entries = after, syncing.entries_after(store, after)
        if entries or state != self._told or not self._logged:
            report = protocol.Report(state=state, after=after, entries=entries)
            self._logged, self._told = client.ask(report, protocol.Logged), state
        if len(entries) < syncing.ENTRIES_A_REPORT:
            self._stopped.wait(_REPORT_EVERY_S if entries else _LOOK_EVERY_S)
        self._refused.send(client, self._logged)
        is_taken = self._logged.key >= (entries[-1].key if entries else after)
        return not (has_looked and is_taken) or len(entries) == syncing.ENTRIES_A_REPORT

    def _state(self) -> protocol.GateState:
        state, reason, _ = self._status.condition
        return protocol.GateState(
            state=state,
            reason=reason,
            controller=self._status.controller or "",
            sensor=self.settings.sensor.kind,
            release=self._release,
            warnings=sorted(self._status.warnings),
        )
