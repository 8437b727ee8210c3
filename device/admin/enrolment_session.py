"""Taking enrolment captures from the sensor, with guidance."""

import math
import time
from collections.abc import Callable

from device.recognition.hints import Hint, way_into
from device.recognition.setup import Setup
from device.sensors.sensor import ENDED, Sensor
from device.site.settings import Zone
from pipeline.captures.capture import Capture
from pipeline.errors import BadInput, Fault
from pipeline.matching.enrolment import flaw
from pipeline.sighting import Sighting

LONGEST_SITTING_S = 60
WANTED_CAPTURES = 6
# A scanner may give just one capture: when no more come for this long, the sitting ends with what it has.
QUIET_S = 3.0
# A camera's neighbouring frames are too much alike to add anything.
CAMERA_SPACING_S = 0.3
_IDLE_WAIT_S = 0.02


def take_sitting(
    sensor: Sensor,
    setup: Setup,
    guide: Callable[[str], None],
    watch: Callable[[Capture, Sighting | None, int], None],
    clock: Callable[[], float] = time.monotonic,
) -> list[Sighting]:
    """`guide` tells the admin what to do. `watch` is shown each frame, with the count of good captures so far."""
    began_s = heard_s = clock()
    guide("Have the person stand alone before the sensor, face it, and keep a calm expression.")
    good: list[Sighting] = []
    advice: str | None = None
    trouble = None
    spacing_s = 0 if setup.settings.sensor.kind == "spool" else CAMERA_SPACING_S
    kept_s = -math.inf
    while len(good) < WANTED_CAPTURES and (now_s := clock()) - began_s < LONGEST_SITTING_S:
        if frame := sensor.take(now_s):
            heard_s = now_s
            sighting = setup.recognizer.examine(frame.content)
            advised, advice = advice, _advice(sighting, setup.settings.zone)
            if sighting and not advice and frame.arrived_s - kept_s >= spacing_s:
                kept_s = frame.arrived_s
                good.append(sighting)
                guide(f"Good capture {len(good)} of up to {WANTED_CAPTURES}.")
            elif advice and advice != advised:
                guide(f"Not used: {advice}.")
            watch(frame.content, sighting, len(good))
        elif sensor.trouble == ENDED or (good and now_s - heard_s >= QUIET_S):
            break
        elif sensor.trouble and sensor.trouble != trouble:
            trouble = sensor.trouble
            guide(f"Waiting: {trouble.explanation}")
        else:
            time.sleep(_IDLE_WAIT_S)
    if not good and sensor.trouble and sensor.trouble != ENDED:
        raise Fault(f"{sensor.trouble.explanation} Nothing was saved.")
    if not good:
        raise BadInput(
            f"no good capture came in {LONGEST_SITTING_S} s: {advice or 'the sensor gave no frames'}. "
            "Nothing was saved. Try again, or enrol from files with --from."
        )
    return good


def _advice(sighting: Sighting | None, zone: Zone) -> str | None:
    if sighting is None:
        return "no face is in view"
    if step := way_into(zone, sighting):
        return "the person must come closer" if step is Hint.CLOSER else "the person must step back"
    return flaw(sighting)
