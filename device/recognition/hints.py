"""What to tell a visitor, and when."""

from enum import StrEnum

from device.site.settings import Zone
from pipeline.sighting import Problem, Sighting

# A hint that has not applied for this long is news again.
LAPSE_S = 2.0
REMINDER_S = 5.0


class Hint(StrEnum):
    CLOSER = "closer"
    BACK = "back"
    FACE_THE_CAMERA = "face_the_camera"
    TOO_DARK = "too_dark"
    TOO_BRIGHT = "too_bright"
    HOLD_STILL = "hold_still"
    UNCOVER_YOUR_FACE = "uncover_your_face"


# A forgery gets no advice, and a visitor can do nothing about a faulty sensor.
_REMEDIES = {
    Problem.TURNED: Hint.FACE_THE_CAMERA,
    Problem.TOO_DARK: Hint.TOO_DARK,
    Problem.TOO_BRIGHT: Hint.TOO_BRIGHT,
    Problem.BLURRED: Hint.HOLD_STILL,
    Problem.COVERED: Hint.UNCOVER_YOUR_FACE,
}


def way_into(zone: Zone, sighting: Sighting) -> Hint | None:
    """None inside the zone. A scanner does not measure distance: whatever it scans is inside."""
    if sighting.distance_mm is None or zone.near_mm <= sighting.distance_mm <= zone.far_mm:
        return None
    return Hint.BACK if sighting.distance_mm < zone.near_mm else Hint.CLOSER


def hint_for(zone: Zone, sighting: Sighting) -> Hint | None:
    if step := way_into(zone, sighting):
        return None if sighting.problem is Problem.TURNED else step
    return _REMEDIES.get(sighting.problem) if sighting.problem else None


class HintPacer:
    """Lets a hint out when it arises, and then only as a reminder."""

    def __init__(self) -> None:
        self._applied_s: dict[Hint, float] = {}
        self._sent_s: dict[Hint, float] = {}

    def is_due(self, hint: Hint, now_s: float) -> bool:
        due = (
            hint not in self._sent_s
            or now_s - self._applied_s[hint] >= LAPSE_S
            or now_s - self._sent_s[hint] >= REMINDER_S
        )
        self._applied_s[hint] = now_s
        if due:
            self._sent_s[hint] = now_s
        return due
