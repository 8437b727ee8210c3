"""From the gate's socket, through the judge, to the door; and the door's state back to the gate."""

import logging
import math
import signal
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing

from device.door.client import GateAddress, Reporter, Subscriber
from device.door.controller.door import Door, OnEvent
from device.door.controller.judge import Judge, Unlock
from device.door.messages import HEARTBEAT_S, SILENCE_S
from device.site import BadInput, Fault

log = logging.getLogger(__name__)

# An OSDP reader must be served every 50 ms.
TURN_S = 0.02
# Ctrl-Z too: a process that is frozen cannot let go of its relay.
STOP_SIGNALS = signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT, signal.SIGTSTP


class Controller:
    def __init__(
        self, gate: GateAddress, door: Door, on_event: OnEvent, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._gate = gate
        self._door = door
        self._on_event = on_event
        self._clock = clock
        self._heard_s = clock()
        self._state: str | None = None
        self._judge = Judge(gate.name, self._heard_s)
        self._connect()

    def turn(self) -> None:
        door = self._door
        if frames := self._subscriber.frames(TURN_S):
            verdict = self._judge.hear(frames, self._clock())
            if isinstance(verdict, Unlock):
                door.unlock(verdict, self._clock())
            elif verdict:
                self._on_event("shut", verdict)
        door.poll(self._gate.name, self._clock())
        now_s = self._clock()
        if self._judge.clock.is_known(now_s):
            self._heard_s = now_s
            self._enter("gate_heard")
            # One that is deaf to the gate is as good as dead, and one that is only being tried must not be missed.
            if door.output or door.contact:
                taken = self._reporter.report(door.state, door.alarms, now_s)
                door.alarms = [alarm for alarm in door.alarms if alarm not in taken]
        elif self._state == "gate_heard" or now_s - self._heard_s > SILENCE_S:
            self._enter("gate_silent")
        if self._judge.clock.is_lost(now_s):
            self.close()  # Whatever is queued goes with the sockets.
            self._judge.reconnect(self._clock())
            self._connect()

    def close(self) -> None:
        self._subscriber.close()
        self._reporter.close()

    def _connect(self) -> None:
        self._subscriber, self._reporter = Subscriber(self._gate.decisions), Reporter(self._gate.reports)

    def _enter(self, state: str) -> None:
        if state != self._state:
            self._state = state
            self._on_event(state, None)


def run_controller(
    find_gate: Callable[[], GateAddress], make_door: Callable[[ExitStack], Door], on_event: OnEvent
) -> None:
    """Until a signal. However it ends, whatever `make_door` has put on the stack is closed."""
    stop = threading.Event()
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: stop.set())
    with ExitStack() as held:
        door = make_door(held)
        if gate := _wait_for(find_gate, door, stop) if door.exit_button else find_gate():
            log.info("Listening to the gate '%s' on %s.", gate.name, gate.decisions)
            controller = held.enter_context(closing(Controller(gate, door, on_event)))
            while not stop.is_set():
                controller.turn()


def _wait_for(find_gate: Callable[[], GateAddress], door: Door, stop: threading.Event) -> GateAddress | None:
    """A mistake in gate.yaml, or a lost pairing file, must not shut people in."""
    tried_s, told = -math.inf, None
    while not stop.wait(TURN_S):
        door.poll("", now_s := time.monotonic())
        if now_s - tried_s >= HEARTBEAT_S:
            tried_s = now_s
            try:
                return find_gate()
            except (BadInput, Fault, OSError) as error:
                if told != (told := str(error)):
                    log.warning("%s Until that is mended, only the exit button opens the door.", error)
    return None
