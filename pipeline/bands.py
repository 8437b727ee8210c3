"""A range image as the locator's network sees it: one band of distances at a time, at a fixed scale."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from pipeline.arrays import Array
from pipeline.captures.camera import Camera
from pipeline.captures.capture import Capture
from pipeline.resampling import resample_range

PIXEL_MM = 4.0
# The network is trained on faces this much larger or smaller than it expects, so bands can be nearly twice that apart.
SCALE_TOLERANCE = 1.22
DISTANCES_MM = 215 * 1.38 ** np.arange(7)  # together, 0.18 to 1.8 m
# Of the nose tip: what the network is shown, and where the middle of the face lies.
_BEFORE_MM, _BEHIND_MM, _MIDDLE_BEHIND_MM = 60, 150, 20
_GLANCE_MM = 12.0
_LEAST_AREA_MM2 = 2400  # a quarter of the smallest face
# This far to the left, right and top of the middle of a face, the range differs by this much, but for a hand or a hat.
_BEYOND_THE_HEAD_MM, _STANDS_OUT_MM = 130.0, 40.0
_MARGIN_MM = 55.0
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


@dataclass(frozen=True, eq=False)
class Band:
    range_mm: Array
    camera: Camera

    @property
    def planes(self) -> Array:
        """Slopes across and down, and where they are known: the same at any distance."""
        known = cv2.erode((self.range_mm > 0).view(np.uint8), _CROSS)
        padded = cv2.copyMakeBorder(self.range_mm * 4, 1, 1, 1, 1, cv2.BORDER_REFLECT_101)
        neighbours = (padded[1:-1, 2:], padded[1:-1, :-2]), (padded[2:, 1:-1], padded[:-2, 1:-1])
        slopes = [cv2.subtract(*pair, mask=known, dtype=cv2.CV_8S) for pair in neighbours]
        return np.array([*slopes, known * 64], np.int8)


def band_at(capture: Capture, z_mm: float) -> Band | None:
    """What could be a head with its nose near this distance, at the network's scale."""
    near_mm, far_mm = limits_mm(capture.camera, z_mm)
    if (area := _area_of_heads(capture, z_mm, near_mm, far_mm)) is None:
        return None
    across, down = (each / PIXEL_MM for each in capture.camera.pixel_mm_at(z_mm))
    skip = math.ceil(0.5 / max(across, down))  # Resizing then shrinks by no more than a half, which is fast.
    range_mm = np.ascontiguousarray(capture.range_mm[area][::skip, ::skip])
    range_mm = cv2.copyTo(range_mm, cv2.inRange(range_mm, max(near_mm - _BEFORE_MM, 1e-3), far_mm + _BEHIND_MM))
    camera = capture.camera.cropped(area[1].start + (1 - skip) / 2, area[0].start + (1 - skip) / 2)
    return Band(resample_range(range_mm, across * skip, down * skip), camera.resampled(across, down))


def limits_mm(camera: Camera, z_mm: float) -> tuple[float, float]:
    """Of the nose tips that a band can show. A scanner has one band, for all that it measured."""
    return (z_mm / SCALE_TOLERANCE, z_mm * SCALE_TOLERANCE) if camera.measures_distance else (1e-3, 1e6)


def _area_of_heads(capture: Capture, z_mm: float, near_mm: float, far_mm: float) -> tuple[slice, slice] | None:
    """A glance at a coarse grid. The middle of a face is solid, and stands out from what lies to two sides of it."""
    pixel_mm = max(capture.camera.pixel_mm_at(z_mm))
    step = max(round(_GLANCE_MM / pixel_mm), 1)
    cell_mm = step * pixel_mm
    range_mm = np.ascontiguousarray(capture.range_mm[step // 2 :: step, step // 2 :: step])
    if range_mm.size == 0:
        return None
    core = cv2.inRange(range_mm, near_mm, far_mm + _MIDDLE_BEHIND_MM)
    if cv2.countNonZero(core) * cell_mm**2 < _LEAST_AREA_MM2:
        return None
    reach = max(round(_BEYOND_THE_HEAD_MM / cell_mm), 1)
    around = cv2.copyMakeBorder(range_mm, reach, 0, reach, reach, cv2.BORDER_CONSTANT, value=0)
    beside = around[reach:, : -2 * reach], around[reach:, 2 * reach :], around[:-reach, reach:-reach]
    to_left, to_right, above = ((each > 0) & np.less(cv2.absdiff(each, range_mm), _STANDS_OUT_MM) for each in beside)
    hemmed_in = (to_left & to_right) | (above & (to_left | to_right))
    heads = cv2.medianBlur(core * ~hemmed_in, 5)
    left, top, width, height = cv2.boundingRect(heads)
    if width == 0:
        return None
    margin = round(_MARGIN_MM / pixel_mm)
    rows, columns = (
        slice(max(first * step - margin, 0), (first + count) * step + margin)
        for first, count in ((top, height), (left, width))
    )
    return rows, columns
