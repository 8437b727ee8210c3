"""A command borrows the sensor from the gate, whether or not the gate is running.

The borrower locks a file, and writes into it when the lease must end and what it is for. The gate lets go of its
camera. It empties the file once it has seen the lock free, so it learns even of a lease that it slept through, and
throws away what that lease left in the sensor.
"""

import math
import re
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Literal

from device.sensors.camera import RETRY_S, STARTING
from device.sensors.sensor import ENDED, Frame, Sensor, Source, Trouble
from device.site import Fault, Site, lock_file, take_lock, try_lock
from device.site.permissions import make_working_folders
from pipeline.captures.capture import Capture

Purpose = Literal["enrolment", "maintenance"]

# Frames may be on their way from the scanner when a lease ends.
SETTLE_S = 1.0
_TERMS = re.compile(rb" *(\d+\.\d+) ([a-z]+) *")
_IDLE_WAIT_S = 0.005
# A first start can fail only because the gate has not let go of the camera yet, so a second is allowed.
_FAULT_PATIENCE_S = RETRY_S + 2
_FIRST_FRAME_WAIT_S = 60
# What a lease must allow beyond the time that is watched.
SPARE_S = _FIRST_FRAME_WAIT_S + 30


@contextmanager
def sensor_lease[Content](
    site: Site, sensor: Source[Content], purpose: Purpose, longest_s: float
) -> Iterator[Source[Content]]:
    make_working_folders(site)
    with lock_file(site.lease_file) as file:
        take_lock(file, "another enrolment or sensor command is using the sensor. Finish that one first.")
        file.write(f"{time.monotonic() + longest_s:20.3f} {purpose:20}".encode())
        with closing(sensor):
            sensor.discard_all(time.monotonic())  # Those are of whoever came before.
            try:
                yield sensor
            finally:
                sensor.discard_all(time.monotonic())  # With no gate running, nothing else would delete these faces.


def watch[Content](sensor: Source[Content], seconds: float) -> Iterator[Frame[Content]]:
    """A borrower's frames: for this long from the first, or to a recording's end. At least one, or a Fault."""
    well_s = time.monotonic()
    deadline_s, seen = well_s + _FIRST_FRAME_WAIT_S, False
    while (now_s := time.monotonic()) < deadline_s and sensor.trouble != ENDED:
        if frame := sensor.take(now_s):
            if not seen:
                deadline_s, seen = now_s + seconds, True
            yield frame
        elif sensor.trouble in (None, STARTING):
            well_s = now_s
        elif sensor.trouble != ENDED and (seen or now_s - well_s > _FAULT_PATIENCE_S):
            break
        time.sleep(_IDLE_WAIT_S)
    if sensor.trouble and not (seen and sensor.trouble == ENDED):
        raise Fault(sensor.trouble.explanation)
    if not seen:
        raise Fault(f"the sensor gave no frame in {_FIRST_FRAME_WAIT_S} s. With a spool, scan after starting this.")


class SharedSensor(Sensor):
    """The gate's side: its sensor, which gives nothing while a command has the lease."""

    def __init__(self, site: Site, sensor: Sensor) -> None:
        self.trouble: Trouble | None = None
        self._sensor = sensor
        self._path = site.lease_file
        self._settled_s = -math.inf

    def take(self, now_s: float) -> Frame[Capture] | None:
        frame = None
        if self._is_leased(now_s):
            self.close()
        elif now_s < self._settled_s:
            self._sensor.discard_all(now_s)
        else:
            frame, self.trouble = self._sensor.take(now_s), self._sensor.trouble
        self.descriptor = self._sensor.descriptor
        return frame

    def discard_all(self, now_s: float) -> None:
        if self._is_leased(now_s):
            self.close()
        else:
            self._sensor.discard_all(now_s)

    def close(self) -> None:
        self._sensor.close()
        self.descriptor = None

    def _is_leased(self, now_s: float) -> bool:
        try:
            if not self._path.exists() or self._path.stat().st_size == 0:
                return False
            with lock_file(self._path) as file:
                # A power cut can leave the file holding anything. That lease is long over.
                terms = _TERMS.match(file.read())
                purpose: Purpose = "enrolment" if terms and terms[2] == b"enrolment" else "maintenance"
                self.trouble = Trouble(purpose, "a command has borrowed the sensor. The gate goes on when that ends.")
                # A borrower that hangs, or is stopped with Ctrl-Z, must not keep the gate paused either.
                if not try_lock(file) and terms and now_s < float(terms[1]):
                    return True
                file.truncate(0)
        except OSError as error:  # The frames may be an enrolment's.
            advice = "Run `sudo facegate permissions`."
            self.trouble = Trouble("sensor_fault", f"{error.filename}: {error.strerror}. {advice}")
            return True
        self._settled_s = now_s + SETTLE_S
        return False
