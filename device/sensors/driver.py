"""The process in which a camera's driver runs. It is only ever killed, since an SDK can hang even while stopping."""

import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic

import cv2
import zmq

from device.sensors.freezing import Fingerprint
from device.sensors.sensor import ENDED, Content, Trouble
from pipeline.errors import BadInput, Fault

# An owner that is silent this long has been stopped or has hung, and must not keep the camera from the gate.
LEASE_S = 8
LOADED = "loaded"


@dataclass(frozen=True, kw_only=True)
class Exposure(Generic[Content]):
    content: Content
    taken_s: float  # on the monotonic clock, which processes share
    fingerprint: Fingerprint  # of the images as the camera gave them


# Opens a camera and yields for ever, raises, or returns at a recording's end. It must be picklable.
Driver = Callable[[], Iterator[Exposure[Content]]]


def _hold_lease() -> None:
    """The kernel enforces an alarm, even on a process whose SDK has hung with Python's lock held."""
    while os.read(sys.stdin.fileno(), 4096):
        signal.alarm(LEASE_S)
    os._exit(0)


def main() -> None:
    endpoint, pickled = sys.argv[1:]
    threading.Thread(target=_hold_lease, daemon=True).start()
    cv2.setNumThreads(1)
    owner: zmq.Socket = zmq.Context.instance().socket(zmq.PUSH)
    owner.setsockopt(zmq.CONFLATE, 1)
    owner.connect(endpoint)
    try:
        driver = pickle.loads(bytes.fromhex(pickled))
        owner.send_pyobj(LOADED)
        for exposure in driver():
            owner.send_pyobj(exposure)
        trouble = ENDED
    except Exception as error:
        known = isinstance(error, BadInput | Fault)
        trouble = Trouble("sensor_fault", str(error) if known else f"the camera's driver failed: {error!r}")
    time.sleep(0.2)  # Only the newest message is kept, and a recording's last frame should be seen.
    owner.send_pyobj(trouble)
    threading.Event().wait()
