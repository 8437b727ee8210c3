"""The gate's process, and its loop: from the sensor and the requests, through the rules, to the door."""

import logging
import os
import resource
import signal
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial

import cv2
from threadpoolctl import threadpool_limits

from device.admin.log import log_action
from device.daemon.connections import Connections
from device.daemon.controllers import ControllerWatch
from device.daemon.gate import open_by_hand
from device.daemon.heap import Heap
from device.daemon.metrics import Metrics
from device.daemon.status import Status
from device.daemon.supervisor import Supervisor, changed_keys
from device.door.messages import HEARTBEAT_S, ClaimRequest, ControllerReport, Notice, OpenRequest, Request
from device.door.status_socket import answering
from device.sensors.blind_zone import BlindZone
from device.sensors.sensor import Frame
from device.site import BadInput, Site, current_user, gate_lock, ipc
from device.site.settings import read_settings
from device.store import open_store
from pipeline.captures.capture import Capture

log = logging.getLogger(__name__)

# Where frames must be looked for, this is the longest that one lies unnoticed.
POLL_S = 0.02
# Where a frame wakes the gate, this is the longest that a lease, a signal or a new subscriber waits.
SLEEP_S = 0.2


def run_gate(site: Site) -> None:
    # Signals are noted when they come, and acted on between steps: never between logging a decision and sending it.
    signals: set[int] = set()
    for number in signal.SIGTERM, signal.SIGINT, signal.SIGHUP:
        signal.signal(number, lambda number, _: signals.add(number))

    def exit_if_asked() -> None:
        if signal.SIGTERM in signals or signal.SIGINT in signals:
            sys.exit(0)

    os.umask(0o077)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core dump would hold faces, and the key.
    heap = Heap()
    # A frame's arrays are too small to gain from a thread pool, and a pool spins while it waits.
    cv2.setNumThreads(1)
    with threadpool_limits(1), ExitStack() as held:
        loop = Loop(site, exit_if_asked, held, heap.trim)
        while True:
            exit_if_asked()
            if signal.SIGHUP in signals:
                signals.remove(signal.SIGHUP)
                loop.reload(time.monotonic())
            if not loop.turn(time.monotonic()):
                loop.sleep()


class Loop:
    def __init__(
        self,
        site: Site,
        exit_if_asked: Callable[[], None],
        held: ExitStack,
        trim_heap: Callable[[], None] = lambda: None,
    ) -> None:
        """Its sockets are served until `held` is closed. The store and the models are loaded in its first turn."""
        if site.database_url_file.exists():
            raise BadInput("a site on PostgreSQL can be a hub, but not a gate. Give the gate a site of its own.")
        settings = read_settings(site)
        ipc.checked(site.status_socket)
        held.enter_context(gate_lock(site))
        self._site = site
        self._blind_zone = BlindZone()
        self._exit_if_asked = exit_if_asked
        self._trim_heap = trim_heap
        self._turned_s = time.monotonic()
        self._metrics = metrics = Metrics()
        self._connections = connections = held.enter_context(closing(Connections(site, settings, metrics)))
        self._status = status = Status(connections.publish, metrics)
        self._supervisor = Supervisor(site, settings, status, metrics, connections.publish)
        held.callback(self._supervisor.stop)
        self._controllers = ControllerWatch(site, status)
        named = {"gate", "mode"}
        held.enter_context(answering(site, lambda: status.report() | connections.settings.model_dump(include=named)))
        held.push(lambda _, error, __: status.enter("stopping", "fault" if isinstance(error, Exception) else None))

    def turn(self, now_s: float) -> bool:
        """Whether there was work, and so may be more."""
        supervisor, status, wire = self._supervisor, self._status, self._connections.wire
        self._turned_s = now_s
        if not supervisor.gate and now_s >= supervisor.retry_s:
            self._connections.sensor.close()  # Loading can take so long that a camera's driver would give up on us.
            supervisor.start(now_s, self._pulse)
            return True  # It can take minutes, and no capture's age may be judged by the time before it.
        frame = None
        with supervisor.surviving(now_s):
            frame = self._next_frame(now_s)
        # After the sensor, so that whatever lay there already counts as older than a claim taken now.
        with supervisor.surviving(now_s):
            wire.serve(partial(self._take, now_s))
        with supervisor.surviving(now_s):
            if frame:
                self._judge(frame, now_s)
            elif supervisor.gate:
                supervisor.gate.tick(now_s)
        if status.is_due(now_s):
            supervisor.do_housekeeping(now_s)
            self._trim_heap()
            status.warn(Notice.NETWORK_FAULT, wire.trouble)
            self._controllers.beat()
        if supervisor.can_log:
            with supervisor.surviving(now_s):
                status.unlogged.log(self._site, now_s)
        status.beat(now_s, wire.someone_joined())
        return frame is not None

    def sleep(self) -> None:
        """Until there may be work."""
        descriptor = self._connections.sensor.descriptor
        self._connections.wire.wait(POLL_S if descriptor is None else SLEEP_S, descriptor)

    def reload(self, now_s: float) -> None:
        """Settings that cannot be read, logged or put to work leave the old ones in force."""
        try:
            settings = read_settings(self._site)
            changed = changed_keys(self._connections.settings, settings)
            log_action(self._site, current_user(), "reload", changed=" ".join(changed))
            self._connections.reconfigure(settings, changed)
        except Exception as refusal:  # No file, however strange, may stop the gate.
            way_out = "Mend that and reload again: the gate may not start with this file."
            self._status.warn(Notice.SETTINGS_REFUSED, f"the old settings stay in force: {refusal} {way_out}")
            self._metrics.reloads.labels("refused").inc()
            with self._supervisor.surviving(now_s):
                log_action(self._site, current_user(), "reload_refused")
        else:
            if changed:
                self._supervisor.configure(settings, now_s)
            self._supervisor.do_housekeeping(now_s)
            self._status.warn(Notice.SETTINGS_REFUSED, None)
            self._metrics.reloads.labels("taken").inc()
            log.info("reloaded gate.yaml. Changed: %s.", " ".join(changed) or "nothing")

    def _next_frame(self, now_s: float) -> Frame[Capture] | None:
        sensor = self._connections.sensor
        if not self._supervisor.gate:
            sensor.discard_all(now_s)  # Whoever comes while the gate cannot decide may be gone when it can.
            return None
        frame = sensor.take(now_s)
        if sensor.trouble:
            self._status.enter("paused", sensor.trouble.reason, sensor.trouble.explanation)
            self._supervisor.interrupt(now_s)
            return None
        self._status.enter("ready")
        return frame

    def _judge(self, frame: Frame[Capture], now_s: float) -> None:
        if not (tracker := self._supervisor.tracker):
            return
        with self._metrics.examine_s.time():
            sighting = tracker.examine(frame.content, frame.arrived_s)
        if gate := self._supervisor.check_health(now_s) if sighting else self._supervisor.gate:
            hint = gate.see(sighting, frame.arrived_s)
            has_blind_zone = self._connections.settings.sensor.kind == "realsense"
            if has_blind_zone and self._blind_zone.is_entered(frame.content, frame.arrived_s) and not sighting:
                hint = gate.ask_to_step_back(frame.arrived_s)
            self._metrics.latency_s.observe(time.monotonic() - frame.arrived_s)
            # Last, so that the screen never holds up a decision.
            self._connections.feed.show(frame.content, hint, has_visitor=gate.has_visitor(frame.arrived_s))

    def _take(self, now_s: float, request: Request, came_s: float, sender: str) -> str | None:
        """Why it is refused, or None."""
        match request:
            case ClaimRequest():
                return self._take_claim(request, came_s, now_s)
            case OpenRequest():
                return self._take_open(request, came_s)
            case ControllerReport():
                self._controllers.hear(sender, request)
                return None

    def _take_claim(self, request: ClaimRequest, came_s: float, now_s: float) -> str | None:
        if not ((gate := self._supervisor.check_health(now_s)) and (tracker := self._supervisor.tracker)):
            return "paused"
        tracker.forget()  # Someone who has stood still is looked at afresh.
        return gate.claim(request, came_s, now_s, can_see=self._status.condition.state == "ready")

    def _take_open(self, request: OpenRequest, came_s: float) -> str | None:
        if not self._supervisor.can_log:
            return "paused"
        with open_store(self._site) as store:
            return open_by_hand(store, request, came_s, self._connections.publish)

    def _pulse(self) -> None:
        """Called from within long work, such as deriving templates again."""
        self._exit_if_asked()
        now_s = time.monotonic()
        if self._status.condition.state == "ready" and now_s - self._turned_s >= HEARTBEAT_S:
            self._status.enter("paused", "new_models")
        self._status.beat(now_s, self._connections.wire.someone_joined())
