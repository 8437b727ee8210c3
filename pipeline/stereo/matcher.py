"""From a pair to a capture: the whole scene coarsely, to find the face, and then the face in full detail."""

import cv2
import numpy as np

from pipeline.arrays import Array
from pipeline.captures.capture import Capture
from pipeline.locator import Locator
from pipeline.resampling import resample_range
from pipeline.stereo.disparity import match, refine, textured
from pipeline.stereo.rectifier import Pair, Rectifier, grey

_COARSE = 4  # image pixels to one of the coarse pass
_OUTPUT = 2  # and to one of the capture's range image
_NEAREST_MM, _FURTHEST_FACE_MM = 220.0, 1500.0
# About the nose tip: across and down to beyond the ears and the chin; before it, and behind it to the ears.
_REACH_MM = np.array([110.0, 125.0])
_BEFORE_MM, _BEHIND_MM = 40.0, 130.0
# A face so near that its pixels are finer than this is matched at a smaller size, in the same time.
_FINEST_MM = 0.6
# Wider windows average more noise away, and more of the nose with it.
_COARSE_WINDOW_PX, _FINE_WINDOW_PX = 1.5, 3.5


class Matcher:
    def __init__(self, rectifier: Rectifier, locator: Locator) -> None:
        self._rectifier = rectifier
        self._locator = locator
        self._camera = rectifier.camera
        self._range_by_disparity = rectifier.camera.fx * rectifier.baseline_mm

    def capture(self, pair: Pair) -> Capture:
        """The range is of the left camera's view, which is the portrait, so the two are in register."""
        portrait, right = self._rectifier(pair)
        left = grey(portrait)
        coarse = self._seen(self._coarse_range_mm(left, right), portrait, _COARSE)
        range_mm = resample_range(coarse.range_mm, _COARSE / _OUTPUT, _COARSE / _OUTPUT)
        if (centre_mm := self._subject_mm(coarse)) is not None:
            self._detail(left, right, centre_mm, range_mm)
        return self._seen(range_mm, portrait, _OUTPUT)

    def _seen(self, range_mm: Array, portrait: Array, step: int) -> Capture:
        camera = self._camera.resampled(1 / step, 1 / step)
        return Capture(name="stereo", range_mm=range_mm, portrait=portrait, camera=camera)

    def _range_mm(self, disparity_px: Array) -> Array:
        known = disparity_px > 1  # Less is as good as infinitely far.
        return np.divide(self._range_by_disparity, disparity_px, out=np.zeros_like(disparity_px), where=known)

    def _coarse_range_mm(self, left: Array, right: Array) -> Array:
        left, right = (_shrunk(image, 1 / _COARSE) for image in (left, right))
        disparity_px = match(left, right, int(self._range_by_disparity / _NEAREST_MM / _COARSE))
        return self._range_mm(refine(left, right, disparity_px * textured(left), _COARSE_WINDOW_PX) * _COARSE)

    def _subject_mm(self, coarse: Capture) -> Array | None:
        """The nearest face's nose. Failing that, what is near in the middle: a face too faint to find, or a wall."""
        if face := next(self._locator.find(coarse), None):
            return face.pose.origin_mm
        height, width = coarse.range_mm.shape
        middle_mm = coarse.range_mm[height * 2 // 5 : height * 3 // 5, width * 9 // 20 : width * 11 // 20]
        near_mm = middle_mm[(middle_mm > 0) & (middle_mm < _FURTHEST_FACE_MM)]
        if near_mm.size < middle_mm.size / 4:
            return None
        return coarse.camera.unproject(np.array(width / 2), np.array(height / 2), np.array(np.quantile(near_mm, 0.2)))

    def _detail(self, left: Array, right: Array, centre_mm: Array, range_mm: Array) -> None:
        """Redraws the range about a point. Only the few disparities that a head there can have are searched."""
        z_mm = max(float(centre_mm[2]), _NEAREST_MM)
        pixel_mm = self._camera.pixel_mm_at(z_mm)[0]
        corners = self._camera.project(centre_mm) + np.outer([-1, 1], _REACH_MM / pixel_mm)
        (x0, y0), (x1, y1) = np.clip(corners // _OUTPUT, 0, range_mm.shape[::-1]).astype(int)
        if min(x1 - x0, y1 - y0) < 16:
            return
        least_px, most_px = (int(self._range_by_disparity / z) for z in (z_mm + _BEHIND_MM, z_mm - _BEFORE_MM))
        # The right window is taken further left by the least disparity, and both reach on to the greatest.
        spare_px = most_px - least_px + 2
        size = (x1 - x0) * _OUTPUT + spare_px, (y1 - y0) * _OUTPUT
        zoom = min(pixel_mm / _FINEST_MM, 1.0)
        left, right = (
            _shrunk(_window(image, x0 * _OUTPUT - spare_px - shift_px, y0 * _OUTPUT, size), zoom)
            for image, shift_px in ((left, 0), (right, least_px))
        )
        disparity_px = refine(left, right, match(left, right, round(spare_px * zoom)), _FINE_WINDOW_PX)
        fine_mm = self._range_mm(np.where(disparity_px > 0, disparity_px / zoom + least_px, 0))
        fine_mm = fine_mm[:, round(spare_px * zoom) :]
        fine_mm = resample_range(fine_mm, (x1 - x0) / fine_mm.shape[1], (y1 - y0) / fine_mm.shape[0])
        # What lies well outside the searched distances, such as the room, was matched wrongly here if at all.
        rough_mm = range_mm[y0:y1, x0:x1]
        elsewhere = (rough_mm > z_mm + _BEHIND_MM) | ((rough_mm > 0) & (rough_mm < z_mm - _BEFORE_MM))
        rough_mm[~elsewhere] = fine_mm[~elsewhere]


def _window(image: Array, left: int, top: int, size: tuple[int, int]) -> Array:
    shift = np.array([[1.0, 0, -left], [0, 1, -top]])
    return cv2.warpAffine(image, shift, size, flags=cv2.INTER_NEAREST)


def _shrunk(image: Array, zoom: float) -> Array:
    return cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
