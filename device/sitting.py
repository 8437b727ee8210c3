"""Taking enrolment captures from the sensor, with guidance."""

import time
from collections.abc import Callable

from pipeline.matching.enrolment import flaw

from device.daemon.hints import Hint, way_into
from device.sensors.spool import Spool
from device.settings import Zone
from device.setup import Setup
from pipeline.errors import BadInput
from pipeline.sighting import Sighting

LONGEST_SITTING_S = 60
WANTED_CAPTURES = 6
# A scanner may give just one capture: when no more come for this long, the sitting ends with what it has.
QUIET_S = 3.0
_IDLE_WAIT_S = 0.05


def take_sitting(
    spool: Spool, setup: Setup, guide: Callable[[str], None], clock: Callable[[], float] = time.monotonic
) -> list[Sighting]:
    began_s = heard_s = clock()
    guide("Have the person stand alone before the sensor, face it, and keep a calm expression.")
    good: list[Sighting] = []
    advice = None
    while len(good) < WANTED_CAPTURES and (now_s := clock()) - began_s < LONGEST_SITTING_S:
        if frame := spool.take(now_s):
            heard_s = now_s
            sighting = setup.recognizer.examine(frame.capture)
            advised, advice = advice, _advice(sighting, setup.settings.zone)
            if sighting and not advice:
                good.append(sighting)
                guide(f"Good capture {len(good)} of up to {WANTED_CAPTURES}.")
            elif advice != advised:
                guide(f"Not used: {advice}.")
        elif good and now_s - heard_s >= QUIET_S:
            break
        else:
            time.sleep(_IDLE_WAIT_S)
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
