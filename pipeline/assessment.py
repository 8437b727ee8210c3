"""Whether a frame is good enough, and real enough, to be allowed to open a door."""

import cv2
import numpy as np

from pipeline.arrays import Array, median
from pipeline.face import Face
from pipeline.frontal import SHAPE_PLANES, X_MM, Y_MM, FrontalFace
from pipeline.inference import Network
from pipeline.sighting import Problem

# A face is recognised up to 30 degrees. The rest allows for the error of the estimate.
MOST_TURN_DEGREES = 41.0
MOST_HIDDEN_LANDMARKS = 4
# Eyes, nose and cheekbones: what stays put when someone talks.
_MIDDLE = np.hypot(X_MM / 50, (Y_MM + 18) / 38) < 1
_LEAST_MEASURED = 0.6
# Brows to chin, cheek to cheek. Faces cut by the frame in the same way look alike, whoever they belong to.
_WHOLE_FACE_MM = np.dstack([X_MM, Y_MM, np.full_like(X_MM, 35)])[np.hypot(X_MM / 62, Y_MM / 74) < 1][::7]
_LEAST_IN_FRAME = 0.92
# Real faces lie within about 4 mm of the mean face, at the median of their middle.
_MOST_MISFIT_MM = 6.0
# With a display's gamma: 10 levels of 255, or 55 linear ones, of which a 10-bit camera has only 1,023.
_LEAST_LIGHT = 0.04
# Of the skin's brightness. Eyes and brows give any portrait several times this.
_LEAST_DETAIL = 0.008
# A logit. Prints fall below -5 and nearly all real faces above 0.
_LEAST_LIVENESS = -1.0


class Assessor:
    def __init__(self, liveness_network: bytes, *, needs_light: bool) -> None:
        self._needs_light = needs_light
        self._liveness = Network(liveness_network)

    def problem(self, face: Face) -> Problem | None:
        frontal = face.frontal
        if face.turn_degrees > MOST_TURN_DEGREES:
            return Problem.TURNED
        if self._needs_light and not (frontal.light >= _LEAST_LIGHT and _detail(frontal.portrait) >= _LEAST_DETAIL):
            return Problem.TOO_DARK
        if np.count_nonzero(~face.landmarks.visible) > MOST_HIDDEN_LANDMARKS or _in_frame(face) < _LEAST_IN_FRAME:
            return Problem.COVERED
        if not (is_solid(frontal) and median(np.abs(frontal.relief_mm[_MIDDLE])) <= _MOST_MISFIT_MM):
            return Problem.BAD_FIT
        return None if self._liveness(frontal.planes[SHAPE_PLANES])[0] >= _LEAST_LIVENESS else Problem.NOT_LIVE


def is_solid(frontal: FrontalFace) -> bool:
    """Whether there is a surface where the middle of a face should be."""
    return bool(frontal.measured[_MIDDLE].mean() >= _LEAST_MEASURED)


def _in_frame(face: Face) -> float:
    pixels = face.capture.camera.project(face.pose.to_camera(_WHOLE_FACE_MM))
    return float(((pixels > -1) & (pixels < face.capture.range_mm.shape[::-1])).all(axis=1).mean())


def _detail(portrait: Array) -> float:
    return float((cv2.blur(portrait, (3, 3)) - cv2.blur(portrait, (15, 15)))[_MIDDLE].std())
