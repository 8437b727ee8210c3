"""One turn of the running gate: from the sensor and the requests, through the rules, to the door."""

import time
from collections.abc import Callable

from device.daemon.connections import Connections
from device.daemon.duty import Duty
from device.daemon.faults import Notice
from device.daemon.heap import release_freed_memory
from device.daemon.request_handler import RequestHandler
from device.daemon.status import Status
from device.door.messages import HEARTBEAT_S
from device.recognition.hints import hint_for
from device.sensors.sensor import Frame
from device.site.folder import Site
from pipeline.captures.capture import Capture
from pipeline.tracking import Tracker


class Loop:
    def __init__(
        self, site: Site, connections: Connections, duty: Duty, status: Status, heed_signals: Callable[[], None]
    ) -> None:
        self.connections = connections
        self.duty = duty
        self.status = status
        self._heed_signals = heed_signals
        self._requests = RequestHandler(site, duty, status, connections.publish)
        self._turned_s = time.monotonic()

    def turn(self, now_s: float) -> bool:
        """Whether there was work, and so may be more."""
        duty, wire = self.duty, self.connections.wire
        self._turned_s = now_s
        if not duty.gate and now_s >= duty.retry_s:
            self.connections.intake.close()  # Loading can take so long that a camera's driver would give up on us.
            duty.take_up(now_s, self._pulse)
            return True  # It can take minutes, and no capture's age may be judged by the time before it.
        frame = None
        with duty.surviving(now_s):
            frame = self._next_frame(now_s)
        # After the sensor, so that whatever lay there already counts as older than a claim taken now.
        with duty.surviving(now_s):
            wire.serve(lambda claim: self._requests.take_claim(claim, now_s), self._requests.take_open)
        with duty.surviving(now_s):
            if frame and duty.tracker:
                self._judge(frame, duty.tracker, now_s)
            elif duty.gate:
                duty.gate.tick(now_s)
        if self.status.is_due(now_s):
            duty.tend(now_s)
            release_freed_memory()
            self.status.warn(Notice.NETWORK_FAULT, wire.trouble)
        self.status.beat(now_s, wire.someone_joined())
        return frame is not None

    def rest(self, now_s: float) -> None:
        """Until there may be work."""
        spool_watch = self.connections.intake.spool_watch
        self.connections.wire.wait(spool_watch.wait_s(now_s), spool_watch.descriptors)

    def _next_frame(self, now_s: float) -> Frame[Capture] | None:
        intake = self.connections.intake
        intake.spool_watch.listen(now_s)
        if not self.duty.gate:
            intake.discard_all(now_s)
            return None
        frame = intake.take(now_s)
        if intake.pause:
            self.status.enter("paused", *intake.pause)
            self.duty.interrupt(now_s)
        else:
            self.status.enter("ready")
        return frame

    def _judge(self, frame: Frame[Capture], tracker: Tracker, now_s: float) -> None:
        with self.status.metrics.examine_s.time():
            sighting = tracker.examine(frame.content, frame.arrived_s)
        gate = self.duty.checked_gate(now_s) if sighting else self.duty.gate
        if gate and self.status.condition.state == "ready":
            gate.see(sighting, frame.arrived_s)
            self.status.metrics.latency_s.observe(time.monotonic() - frame.arrived_s)
        # Last, so that the screen never holds up a decision.
        self.connections.feed.show(
            frame.content, hint_for(self.connections.settings.zone, sighting) if sighting else None
        )

    def _pulse(self) -> None:
        """Called from within long work, such as deriving templates again."""
        self._heed_signals()
        now_s = time.monotonic()
        if self.status.condition.state == "ready" and now_s - self._turned_s >= HEARTBEAT_S:
            self.status.enter("paused", "new_models")
        self.status.beat(now_s, self.connections.wire.someone_joined())
