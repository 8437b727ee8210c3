"""The gate as a process: its lock, sockets, signals and clock."""

import signal
import sys
import threading
import time
from contextlib import ExitStack, closing

import cv2
import zmq
from threadpoolctl import threadpool_limits

from device.daemon.loop import Loop
from device.door import ipc
from device.door.control import ClaimListener
from device.door.publisher import Publisher
from device.locks import lock_file, try_lock
from device.permissions import make_working_folders
from device.roster import Roster
from device.sensors.choice import open_sensor
from device.setup import Setup
from device.site import Site
from device.store.database import open_database
from pipeline.errors import BadInput

# The longest that a capture lies unnoticed.
IDLE_WAIT_S = 0.02
STOP_SIGNALS = signal.SIGTERM, signal.SIGINT


def run_gate(site: Site) -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: sys.exit(0))  # Starting can take long, and has nothing to finish.
    settings = site.settings()
    door_path, control_path = ipc.door_path(site, settings), ipc.control_path(site)
    make_working_folders(site)
    # A frame's arrays are too small to gain from a thread pool, and a pool spins while it waits.
    cv2.setNumThreads(1)
    with threadpool_limits(1), ExitStack() as held:
        if not try_lock(held.enter_context(lock_file(site.run_folder / "gate.lock"))):
            raise BadInput(f"a gate is already running on {site.root}. Stop that one first.")
        sensor = held.enter_context(closing(open_sensor(site, settings.sensor)))
        sensor.discard_all(time.monotonic())  # Whoever came while the gate was down may have gone.
        db = held.enter_context(open_database(site.store_file))
        roster = Roster(db, Setup.of(site, settings))
        context = held.enter_context(zmq.Context())
        claims = held.enter_context(closing(ClaimListener(context, control_path)))
        door = held.enter_context(closing(Publisher(context, door_path, settings.gate)))
        loop = Loop(site, db, roster, sensor, door, claims)
        del roster  # New models replace it.

        stop = threading.Event()
        for number in STOP_SIGNALS:
            signal.signal(number, lambda *_: stop.set())
        try:
            while not stop.is_set():
                if not loop.turn(time.monotonic()):
                    claims.wait(IDLE_WAIT_S)
        finally:
            loop.status.enter("stopping", None if stop.is_set() else "fault")
