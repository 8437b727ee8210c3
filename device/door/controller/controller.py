"""From the gate's socket, through the judge, to the lock."""

import signal
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from typing import Protocol

from device.door.client import Address, Subscriber
from device.door.controller.judge import Accept, Judge, Refusal
from device.door.messages import SILENCE_S

# An OSDP reader must be served every 50 ms.
TURN_S = 0.02
# Ctrl-Z too: a process that is frozen cannot let go of its relay.
STOP_SIGNALS = signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT, signal.SIGTSTP

# An event and its reason. Never a name or a card, which an erasure could not reach in the system's journal.
Report = Callable[[str, str | None], None]


class Output(Protocol):
    def open(self, accept: Accept) -> Refusal | None:
        """Never waits for the door."""

    def poll(self) -> None:
        """Called every turn."""

    def close(self) -> None: ...


class Controller:
    def __init__(
        self,
        address: Address,
        gate: str,
        output: Output | None,
        report: Report,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._address = address
        self._output = output
        self._report = report
        self._clock = clock
        self._heard_s = clock()
        self._state: str | None = None
        self._judge = Judge(gate, self._heard_s)
        self._subscriber = Subscriber(address)

    def turn(self) -> None:
        if frames := self._subscriber.frames(TURN_S):
            self._act(self._judge.hear(frames, self._clock()))
        if self._output:
            self._output.poll()
        now_s = self._clock()
        if self._judge.clock.is_known(now_s):
            self._heard_s = now_s
            self._enter("gate_heard")
        elif self._state == "gate_heard" or now_s - self._heard_s > SILENCE_S:
            self._enter("gate_silent")
        if self._judge.clock.is_lost(now_s):
            self._subscriber.close()  # Whatever it has queued goes with it.
            self._judge.reconnect(self._clock())
            self._subscriber = Subscriber(self._address)

    def close(self) -> None:
        self._subscriber.close()

    def _act(self, verdict: Accept | Refusal | None) -> None:
        if isinstance(verdict, Accept):
            if refusal := self._output and self._output.open(verdict):
                self._report("shut", refusal)
            else:
                self._report("open", verdict.message.reason)
        elif verdict:
            self._report("shut", verdict)

    def _enter(self, state: str) -> None:
        if state != self._state:
            self._state = state
            self._report(state, None)


def run_controller(address: Address, gate: str, make_output: Callable[[], Output | None], report: Report) -> None:
    """Until a signal. However it ends, the output is closed."""
    stop = threading.Event()
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: stop.set())
    with ExitStack() as held:
        if output := make_output():
            held.callback(output.close)
        controller = held.enter_context(closing(Controller(address, gate, output, report)))
        while not stop.is_set():
            controller.turn()
