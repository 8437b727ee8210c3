"""Frames for a command that someone is waiting on."""

import time
from collections.abc import Iterator

from device.sensors.camera import RETRY_S, STARTING
from device.sensors.sensor import ENDED, Content, Frame, Source
from pipeline.errors import Fault

_IDLE_WAIT_S = 0.005
# A first start can fail only because the gate has not let go of the camera yet, so a second is allowed.
_FAULT_PATIENCE_S = RETRY_S + 2
_FIRST_FRAME_WAIT_S = 60
# What a loan must allow beyond the time that is watched.
SPARE_S = _FIRST_FRAME_WAIT_S + 30


def watch(sensor: Source[Content], seconds: float) -> Iterator[Frame[Content]]:
    """For this long from the first frame, or to a recording's end. At least one frame, or a Fault."""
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
