"""Whether a frame is good enough, and real enough, to be allowed to open a door."""

import cv2
import numpy as np

from pipeline.arrays import Array
from pipeline.face import Face
from pipeline.frontal import PIXEL_MM, X_MM, Y_MM, FrontalFace, MeanFace
from pipeline.sighting import Problem

# A face is recognised up to 30 degrees. The rest allows for the error of the estimate.
MOST_TURN_DEGREES = 41.0
MOST_HIDDEN_LANDMARKS = 4
# Eyes, nose and cheekbones: what stays put when someone talks.
_MIDDLE = np.hypot(X_MM / 50, (Y_MM + 18) / 38) < 1
_LEAST_MEASURED = 0.6
# Real faces lie within about 4 mm of the mean face, at the median of their middle.
_MOST_MISFIT_MM = 6.0
# With a display's gamma: 15 levels of 255, or 130 of 65,535 linear ones.
_LEAST_LIGHT = 0.06
# Of the skin's brightness. Eyes and brows give any portrait several times this.
_LEAST_DETAIL = 0.008

_EYE_SOCKETS = (np.abs(np.abs(X_MM) - 33) < 17) & (np.abs(Y_MM + 32) < 26)
_NOSE = (np.abs(X_MM) < 24) & (np.abs(Y_MM + 6) < 22)
# Shares of the mean face's relief. A sheet has none in one of the two places, however it is bent or cut.
_LEAST_SOCKETS, _LEAST_NOSE = 0.12, 0.25


class Assessor:
    def __init__(self, mean: MeanFace) -> None:
        self._gauges = [_gauge(mean.range_mm, region) for region in (_EYE_SOCKETS, _NOSE)]

    def relief(self, frontal: FrontalFace) -> tuple[float, float]:
        """How deep the eye sockets and how high the nose are, where the mean face has 1 and a sheet 0."""
        sockets, nose = (float(np.vdot(gauge, frontal.range_mm)) for gauge in self._gauges)
        return sockets, nose

    def problem(self, face: Face) -> Problem | None:
        frontal = face.frontal
        if face.turn_degrees > MOST_TURN_DEGREES:
            return Problem.TURNED
        if frontal.light < _LEAST_LIGHT or not _detail(frontal.portrait) >= _LEAST_DETAIL:
            return Problem.TOO_DARK
        if np.count_nonzero(~face.landmarks.visible) > MOST_HIDDEN_LANDMARKS:
            return Problem.COVERED
        misfit_mm = np.median(np.abs(frontal.relief_mm[_MIDDLE]))
        if not (frontal.measured[_MIDDLE].mean() >= _LEAST_MEASURED and misfit_mm <= _MOST_MISFIT_MM):
            return Problem.BAD_FIT
        sockets, nose = self.relief(frontal)
        return None if sockets >= _LEAST_SOCKETS and nose >= _LEAST_NOSE else Problem.NOT_LIVE


def _detail(portrait: Array) -> float:
    return float((cv2.blur(portrait, (3, 3)) - cv2.blur(portrait, (15, 15)))[_MIDDLE].std())


def _gauge(mean_mm: Array, region: Array) -> Array:
    """Weights that read a surface's share of the mean face's relief in a region, and read 0 on a bent sheet.

    They are the mean face there, less the nearest surface made of a smooth bend and any profile swept down the face.
    """
    x, y = X_MM[region] / 50, Y_MM[region] / 50
    columns = np.rint(X_MM[region] / PIXEL_MM - 0.5)
    sheets = np.column_stack([columns[:, None] == np.unique(columns), y, y**2, x * y, np.abs(x) * y, x**2 * y])
    own_mm = mean_mm[region] - sheets @ np.linalg.lstsq(sheets, mean_mm[region])[0]
    gauge = np.zeros(mean_mm.shape)
    gauge[region] = own_mm / (own_mm @ own_mm)
    return gauge
