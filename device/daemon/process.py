"""The gate as a process: its lock, signals and clock."""

import ctypes
import os
import resource
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import cv2
from threadpoolctl import threadpool_limits

from device.daemon.connections import Connections
from device.daemon.duty import Duty
from device.daemon.loop import Loop
from device.daemon.metrics import Metrics
from device.daemon.reloading import reload
from device.daemon.status import Status
from device.door import ipc
from device.door.status_socket import answering
from device.site.folder import Site
from device.site.locks import gate_lock
from device.site.settings import read_settings

_M_ARENA_MAX = -8  # from malloc.h


class _Signals:
    """Noted when they come, and acted on between steps: never between logging a decision and sending it."""

    def __init__(self) -> None:
        self._pending: set[int] = set()
        for number in signal.SIGTERM, signal.SIGINT, signal.SIGHUP:
            signal.signal(number, lambda number, _: self._pending.add(number))

    @property
    def want_stop(self) -> bool:
        return signal.SIGTERM in self._pending or signal.SIGINT in self._pending

    def exit_if_wanted(self) -> None:
        if self.want_stop:
            sys.exit(0)

    def take_reload(self) -> bool:
        if wanted := signal.SIGHUP in self._pending:
            self._pending.discard(signal.SIGHUP)
        return wanted


def run_gate(site: Site) -> None:
    signals = _Signals()
    os.umask(0o077)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core dump would hold faces, and the key.
    # Or each idle socket thread reserves a heap of 64 MB, which leaves no room under a 1 GB limit on address space.
    ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    # A frame's arrays are too small to gain from a thread pool, and a pool spins while it waits.
    cv2.setNumThreads(1)
    with threadpool_limits(1), open_gate(site, signals.exit_if_wanted) as loop:
        try:
            while not signals.want_stop:
                if signals.take_reload():
                    reload(site, loop, time.monotonic())
                if not loop.turn(time.monotonic()):
                    loop.rest(time.monotonic())
        finally:
            loop.status.enter("stopping", None if signals.want_stop else "fault")


@contextmanager
def open_gate(site: Site, heed_signals: Callable[[], None]) -> Iterator[Loop]:
    """Its sockets are served from now. The store and the models are loaded in its first turn."""
    settings, metrics = read_settings(site), Metrics()
    ipc.checked(site.status_socket)
    with gate_lock(site), closing(Connections(site, settings, metrics)) as connections:
        status = Status(connections.publish, metrics)
        with (
            answering(site, lambda: status.report() | connections.settings.model_dump(include={"gate", "mode"})),
            closing(Duty(site, settings, status, connections.publish)) as duty,
        ):
            yield Loop(site, connections, duty, status, heed_signals)
