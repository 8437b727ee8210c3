"""Telling an installer that a sensor is described wrongly: its picture is turned, or its range is in another unit."""

from dataclasses import replace

import numpy as np

from pipeline.captures.capture import Capture
from pipeline.recognizer import Extra, Recognizer

# The gate's zone can be set no wider than this.
_NEAREST_MM, _FARTHEST_MM = 100.0, 3000.0
# Steps that sensors really use, against the millimetre that is assumed.
_OTHER_UNITS = 0.25, 0.1, 0.125, 0.2, 0.5, 10, 1000


def mounting_fault(recognizer: Recognizer, capture: Capture) -> str | None:
    """For a capture that shows no usable face as it is. Each correction is tried, so this takes ten frames' time."""
    for degrees in 90, 270, 180:
        if _is_sound(recognizer, capture.turned(degrees)):
            way = "upside down" if degrees == 180 else "on its side"
            return (
                f"the picture is turned {way}, and needs turning by {degrees} degrees clockwise. "
                f"Set `rotate: {degrees}` in camera.yaml, or under `sensor:` in gate.yaml"
            )
    measured_mm = capture.range_mm[capture.range_mm > 0]
    if not (capture.camera.measures_distance and measured_mm.size):
        return None
    near_mm = float(np.quantile(measured_mm, 0.05))
    units = (each for each in _OTHER_UNITS if _NEAREST_MM < near_mm * each < _FARTHEST_MM)
    unit = next((each for each in units if _is_sound(recognizer, _rescaled(capture, each))), None)
    if unit or not _NEAREST_MM < near_mm < _FARTHEST_MM:
        found = (
            f"A face is found at {near_mm * unit / 1000:.2g} m with {unit:g} times that unit"
            if unit
            else "Check it against the sensor's"
        )
        return f"range_unit_mm puts the nearest thing in view {near_mm / 1000:.2g} m away. {found}"
    return None


def _is_sound(recognizer: Recognizer, capture: Capture) -> bool:
    sighting = recognizer.examine(capture, Extra.NONE)
    return bool(sighting and not sighting.problem)


def _rescaled(capture: Capture, times: float) -> Capture:
    return replace(capture, range_mm=capture.range_mm * np.float32(times))
