"""A camera whose driver runs in a process of its own, and is started again whenever it fails.

That process is only ever killed, since an SDK can hang even while stopping.
"""

import math
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import cv2
import zmq

from device.sensors.sensor import ENDED, FROZEN, Fingerprint, Frame, FreezeWatch, Source, Trouble
from device.site import BadInput, Fault

# An owner that is silent this long has been stopped or has hung, and must not keep the camera from the gate.
OWNER_SILENCE_S = 8
LOADED = "loaded"


@dataclass(frozen=True, kw_only=True)
class Exposure[Content]:
    content: Content
    taken_s: float  # on the monotonic clock, which processes share
    fingerprint: Fingerprint  # of the images as the camera gave them


# Opens a camera and yields for ever, raises, or returns at a recording's end. It must be picklable.
type Driver[Content] = Callable[[], Iterator[Exposure[Content]]]


def _end_with_owner() -> None:
    """The kernel enforces an alarm, even on a process whose SDK has hung with Python's lock held."""
    while os.read(sys.stdin.fileno(), 4096):
        signal.alarm(OWNER_SILENCE_S)
    os._exit(0)


def drive() -> None:
    endpoint, pickled = sys.argv[1:]
    threading.Thread(target=_end_with_owner, daemon=True).start()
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


STARTING = Trouble("sensor_starting", "the camera is starting.")
# Python loading its libraries on a small, busy board. This does not depend on the camera.
LOADING_S = 30.0
# At worst a camera returns just as a driver hangs in opening it. This and one start must then fit in 10 s.
OPENING_S = 5.0
# Some webcams take longer, so from the second hang in a row each start gets as long again, up to this.
LONGEST_OPENING_S = 20.0
# A new process mends most hangs. After this many in a row, the camera itself is reset.
HANGS_BEFORE_RESET = 2
SILENCE_S = 2.0
# From one start to the next, so that a missing camera does not keep a core busy.
RETRY_S = 3.0
STALE_S = 1.0
_RENEWAL_S = 1.0
# Run with -m, the module would be __main__, and its classes could not be unpickled here.
_DRIVER_PROGRAM = "from device.sensors.camera import drive; drive()"


class Camera[Content](Source[Content]):
    """Gives the newest frame only: the socket from the driver holds one message, and each replaces the last."""

    def __init__(self, driver: Driver[Content], reset: Driver[Content] | None = None) -> None:
        """`reset` is run as a driver is, since it too can hang."""
        self._reset = reset
        self._hangs = 0  # since the last new frame
        self.trouble: Trouble | None = STARTING
        self._driver = driver
        self._process: _DriverProcess | None = None
        self._retry_s = self._deadline_s = self._discarded_s = -math.inf
        self._freezing = FreezeWatch()
        self._has_compared = False

    def take(self, now_s: float) -> Frame[Content] | None:
        if self._process is None:
            if now_s >= self._retry_s and self.trouble != ENDED:
                self._start(now_s)
            return None
        message = self._process.receive(now_s)
        if isinstance(message, Exposure):
            return self._frame(message, now_s)
        if isinstance(message, Trouble):
            self._fail(message)
        elif message:
            self._deadline_s = now_s + min(OPENING_S * max(self._hangs, 1), LONGEST_OPENING_S)
        elif now_s > self._deadline_s:
            self._hangs += 1
            self._fail(Trouble("sensor_fault", "the camera gives no frames. Check its cable."))
        return None

    def discard_all(self, now_s: float) -> None:
        self._discarded_s = now_s

    def close(self) -> None:
        self._fail(STARTING)
        self._retry_s = -math.inf

    def _start(self, now_s: float) -> None:
        self._retry_s, self._deadline_s = now_s + RETRY_S, now_s + LOADING_S
        self._freezing, self._has_compared = FreezeWatch(), False
        driver = self._driver
        if self._reset and self._hangs >= HANGS_BEFORE_RESET:
            driver, self._hangs = self._reset, 0
        try:
            self._process = _DriverProcess(driver)
        except (OSError, zmq.ZMQError) as error:
            self._fail(Trouble("sensor_fault", f"the camera's driver cannot be started: {error}."))

    def _frame(self, exposure: Exposure[Content], now_s: float) -> Frame[Content] | None:
        is_new = self._freezing.is_new(exposure.fingerprint, now_s)
        # A driver's first frame could be the frozen one, so it serves only for comparison.
        is_first, self._has_compared = not self._has_compared, True
        self._deadline_s = now_s + SILENCE_S
        if self._freezing.is_frozen:
            self._hangs += 1
            self._fail(FROZEN)
        elif is_new and not is_first and exposure.taken_s > self._discarded_s:
            if now_s - exposure.taken_s < STALE_S:
                self.trouble, self._hangs = None, 0
                return Frame(content=exposure.content, arrived_s=exposure.taken_s)
            self.trouble = Trouble("sensor_fault", "frames come over a second late. Is the machine overloaded?")
        return None

    def _fail(self, trouble: Trouble) -> None:
        self.trouble = trouble
        if self._process:
            self._process.kill()
            self._process = None


class _DriverProcess:
    def __init__(self, driver: Driver[object]) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="facegate-")  # Only this user can enter it.
        endpoint = f"ipc://{self._folder.name}/frames.sock"
        self._socket: zmq.Socket = zmq.Context.instance().socket(zmq.PULL)
        self._socket.setsockopt(zmq.CONFLATE, 1)
        self._socket.bind(endpoint)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _DRIVER_PROGRAM, endpoint, pickle.dumps(driver).hex()],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            bufsize=0,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OPENCV_LOG_LEVEL": "SILENT"},
            process_group=0,  # Ctrl-C and Ctrl-Z are for its owner.
        )
        self._renewed_s = -math.inf

    def receive(self, now_s: float) -> object:
        """The newest message, or None."""
        if now_s - self._renewed_s >= _RENEWAL_S:
            self._renewed_s = now_s
            with suppress(BrokenPipeError):
                assert self._process.stdin
                self._process.stdin.write(b".")
        if (status := self._process.poll()) is not None:
            return Trouble("sensor_fault", f"the camera's driver stopped, with status {status}.")
        return self._socket.recv_pyobj() if self._socket.poll(0) else None

    def kill(self) -> None:
        self._process.kill()
        with suppress(subprocess.TimeoutExpired):  # One that is stuck in the kernel dies when that lets it.
            self._process.communicate(timeout=0.5)
        self._socket.close(linger=0)
        self._folder.cleanup()
