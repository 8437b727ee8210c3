"""Each destination follows the log in a thread of its own, so a slow one holds up no other, and no gate.

A cursor moves only after a success. So events arrive in order and at least once, whatever is restarted.
"""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any

from device.admin.gate_status import GateStatus, gate_statuses
from device.admin.integrations import deliveries
from device.admin.integrations.destinations import AnyDestination, Broker, Webhook, all_destinations, begin_test
from device.admin.integrations.events import events_between
from device.admin.integrations.outages import Outages
from device.hub.senders.sender import WAIT_S, Gates, Sender, Undelivered
from device.site.errors import BadInput, Fault
from device.site.folder import Site
from device.site.time_zone import site_zone
from device.store.database import open_store
from device.store.entries import latest_key
from device.store.store import Store

log = logging.getLogger(__name__)

FIRST_RETRY_S, LONGEST_RETRY_S = 1.0, 300.0
_ROUND_S = 0.5
_SAVE_S = 2.0  # So much of a backlog may be sent again after a kill.
_MOST_UNSAVED = 10_000  # entries that were not wanted, and would be read again after a restart
_AFTER_FAULT_S = 5.0
_STOP_WAIT_S = 2.0
_SHARE_FOR_GATES = 0.03  # of the processor, so thousands of gates are looked at less often than a few


def send_test(store: Store, actor: str, channel: type[AnyDestination], name: str) -> dict[str, Any]:
    """At once, from whichever process is asked. The outcome is kept as any other is."""
    destination = begin_test(store, actor, channel, name)
    try:
        with closing(_sender_for(destination, store.site, tuple)) as sender:
            sender.send_test()
    except Undelivered as failure:
        deliveries.note_failure(store, destination.id, str(failure))
    else:
        deliveries.note_success(store, destination.id)
    return deliveries.delivery_to(store, name)._asdict()


class _Follower(threading.Thread):
    """It has its own connection to the directory, and makes it again after a fault."""

    def __init__(self, site: Site) -> None:
        super().__init__(daemon=True)
        self._site, self._stopping = site, threading.Event()

    def run(self) -> None:
        trouble = None
        while not self._stopping.is_set():
            try:
                with open_store(self._site) as store:
                    self._follow(store)
            except Exception as error:
                if str(error) != trouble:
                    is_bug = not isinstance(error, BadInput | Fault | OSError | sqlite3.Error)
                    log.error("events cannot be sent: %s", error, exc_info=is_bug)
                trouble = str(error)
                self._stopping.wait(_AFTER_FAULT_S)

    def _follow(self, store: Store) -> None:
        raise NotImplementedError


class Dispatcher(_Follower):
    """Every hub process has one. Only that which holds the lease sends anything."""

    def __init__(self, site: Site, process: str) -> None:
        """`process` is the same after a restart, so that it need not wait for its own lease to run out."""
        super().__init__(site)
        self._process = process
        self._couriers: dict[str, _Courier] = {}
        self._may_send_until_s = self._look_at_s = 0.0
        self._gates: Sequence[GateStatus] = ()
        self._outages = Outages()

    def stop(self) -> None:
        self._stopping.set()
        self.join(2 * _STOP_WAIT_S)

    def _follow(self, store: Store) -> None:
        while not self._stopping.is_set():
            if destinations := all_destinations(store):
                self._may_send_until_s = time.monotonic() + deliveries.take_lease(store, self._process) - WAIT_S
            self._staff(destinations)
            if destinations and self._may_send():
                self._look_at_gates(store)
            else:
                self._outages = Outages()
            self._stopping.wait(_ROUND_S)
        for courier in self._couriers.values():
            courier.stop()
        ends_s = time.monotonic() + _STOP_WAIT_S
        for courier in self._couriers.values():
            courier.join(max(0, ends_s - time.monotonic()))
        if self._couriers and not any(courier.is_alive() for courier in self._couriers.values()):
            deliveries.give_up_lease(store, self._process)

    def _may_send(self) -> bool:
        return time.monotonic() < self._may_send_until_s

    def _staff(self, destinations: dict[str, AnyDestination]) -> None:
        """A courier ends before another takes its place."""
        for name, courier in list(self._couriers.items()):
            if destinations.get(name) != courier.destination or not self._may_send():
                courier.stop(for_good=name not in destinations)
            if not courier.is_alive():
                del self._couriers[name]
        for name in destinations.keys() - self._couriers.keys() if self._may_send() else ():
            self._couriers[name] = _Courier(self._site, destinations[name], lambda: self._gates, self._may_send)
            self._couriers[name].start()

    def _look_at_gates(self, store: Store) -> None:
        if time.monotonic() >= self._look_at_s:
            began_s = time.thread_time()
            self._gates = gate_statuses(store)
            self._outages.note(store, self._gates, time.monotonic())
            self._look_at_s = time.monotonic() + (time.thread_time() - began_s) / _SHARE_FOR_GATES


class _Courier(_Follower):
    def __init__(self, site: Site, destination: AnyDestination, gates: Gates, may_send: Callable[[], bool]) -> None:
        super().__init__(site)
        self.destination = destination
        self._sender, self._may_send = _sender_for(destination, site, gates), may_send
        self._cursor = self._saved = 0
        self._is_for_good = False

    def stop(self, *, for_good: bool = False) -> None:
        self._is_for_good = for_good
        self._stopping.set()

    def run(self) -> None:
        super().run()
        self._sender.close(for_good=self._is_for_good)

    def _follow(self, store: Store) -> None:
        self._cursor = self._saved = deliveries.delivery_to(store, self.destination.id).cursor
        retry_s = 0.0
        while not self._stopping.is_set():
            try:
                if self._may_send():
                    self._send_some(store)
            except Undelivered as failure:
                if not retry_s:
                    log.warning("%s %s: %s", self.destination.channel, self.destination.address, failure)
                deliveries.note_failure(store, self.destination.id, str(failure))
                retry_s = min(max(2 * retry_s, FIRST_RETRY_S), LONGEST_RETRY_S)
                self._back_off(store, retry_s)
            else:
                retry_s = 0.0
                self._stopping.wait(self._sender.rest_s)

    def _back_off(self, store: Store, wait_s: float) -> None:
        """An owner ends the wait by a test that arrives, or by skipping the event."""
        ends_s = time.monotonic() + wait_s
        while not self._stopping.wait(_ROUND_S):
            delivery = deliveries.delivery_to(store, self.destination.id)
            if not delivery.failure or delivery.cursor != self._saved or time.monotonic() >= ends_s:
                self._cursor = self._saved = delivery.cursor
                return

    def _send_some(self, store: Store) -> None:
        end, save_at_s, has_sent = latest_key(store), time.monotonic() + _SAVE_S, False
        try:
            for entry in self._sender.send(events_between(store, self.destination.kinds, self._cursor, end)):
                self._cursor, has_sent = max(self._cursor, entry), True
                if self._stopping.is_set() or time.monotonic() > save_at_s:
                    return
            self._cursor = end
        finally:
            if has_sent or not 0 <= self._cursor - self._saved <= _MOST_UNSAVED:  # A restore may shorten the log.
                with store.writing():
                    deliveries.note_cursor(store, self.destination.id, self._cursor)
                    if has_sent:
                        deliveries.note_success(store, self.destination.id)
                self._saved = self._cursor


def _sender_for(destination: AnyDestination, site: Site, gates: Gates) -> Sender:
    # Most sites use none, and their libraries are slow to load.
    from device.hub.senders.mail import MailSender
    from device.hub.senders.mqtt import MqttSender
    from device.hub.senders.webhook import WebhookSender

    if isinstance(destination, Webhook):
        return WebhookSender(destination)
    if isinstance(destination, Broker):
        return MqttSender(destination, gates)
    return MailSender(destination, site_zone(site))
