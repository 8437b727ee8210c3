"""Finding faces in a range image. A small network looks at one band of distances at a time, at a fixed scale."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from pipeline.arrays import Array, median
from pipeline.captures.camera import Camera
from pipeline.captures.capture import Capture
from pipeline.inference import Network
from pipeline.registration import Pose, rotation_towards
from pipeline.resampling import resample_range

PIXEL_MM = 4.0
STRIDE = 4  # pixels to a cell of the network's output
# The network is trained on faces this much larger or smaller than it expects, so bands can be nearly twice that apart.
SCALE_TOLERANCE = 1.22
_BANDS_MM = 215 * 1.38 ** np.arange(7)  # together, 0.18 to 1.8 m
_LEAST_AREA_MM2 = 2400  # a quarter of the smallest face
_GLANCE_MM = 12.0
# This far to the left, right and top of the middle of a face, the range differs by this much, but for a hand or a hat.
_BEYOND_THE_HEAD_MM, _STANDS_OUT_MM = 130.0, 40.0
_MARGIN_MM = 55.0
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
# Heights of a peak in the network's map: the logits of 0.15, 0.45 and 0.7. Noisy stereo gives shoulders up to 0.68.
_FAINT, CLEAR, SURE = -1.73, -0.2, 0.85
_ONE_FACE_MM = 90.0  # No two noses come closer.


@dataclass(frozen=True, eq=False)
class Candidate:
    pose: Pose
    peak: float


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
        return np.array(
            [*(cv2.subtract(*pair, mask=known, dtype=cv2.CV_8S) for pair in neighbours), known * 64], np.int8
        )


def band_at(capture: Capture, z_mm: float) -> Band | None:
    """What could be a head with its nose near this distance, at the network's scale."""
    zoom = np.array(capture.camera.pixel_mm_at(z_mm)) / PIXEL_MM
    near_mm, far_mm = _limits_mm(capture.camera, z_mm)
    if (area := _area_of_heads(capture, z_mm, near_mm, far_mm)) is None:
        return None
    skip = math.ceil(0.5 / zoom.max())
    range_mm = np.ascontiguousarray(capture.range_mm[area][::skip, ::skip])
    range_mm = cv2.copyTo(range_mm, cv2.inRange(range_mm, max(near_mm - 60, 1e-3), far_mm + 150))
    camera = capture.camera.cropped(area[1].start + (1 - skip) / 2, area[0].start + (1 - skip) / 2)
    return Band(resample_range(range_mm, *zoom * skip), camera.resampled(*zoom.tolist()))


def _limits_mm(camera: Camera, z_mm: float) -> tuple[float, float]:
    return (z_mm / SCALE_TOLERANCE, z_mm * SCALE_TOLERANCE) if camera.measures_distance else (1e-3, 1e6)


def _area_of_heads(capture: Capture, z_mm: float, near_mm: float, far_mm: float) -> tuple[slice, slice] | None:
    """A glance at a coarse grid. The middle of a face is solid, and stands out from what lies to two sides of it."""
    pixel_mm = max(capture.camera.pixel_mm_at(z_mm))
    step = max(round(_GLANCE_MM / pixel_mm), 1)
    cell_mm = step * pixel_mm
    range_mm = np.ascontiguousarray(capture.range_mm[step // 2 :: step, step // 2 :: step])
    if (
        range_mm.size == 0
        or cv2.countNonZero(core := cv2.inRange(range_mm, near_mm, far_mm + 20)) * cell_mm**2 < _LEAST_AREA_MM2
    ):
        return None
    reach = round(_BEYOND_THE_HEAD_MM / cell_mm)
    around = cv2.copyMakeBorder(range_mm, reach, 0, reach, reach, cv2.BORDER_CONSTANT, value=0)
    beside = around[reach:, : -2 * reach], around[reach:, 2 * reach :], around[:-reach, reach:-reach]
    is_level = [(each > 0) & np.less(cv2.absdiff(each, range_mm), _STANDS_OUT_MM) for each in beside]
    hemmed_in = np.sum(is_level, axis=0, dtype=np.uint8)
    heads = cv2.medianBlur(cv2.copyTo(core, np.asarray(hemmed_in <= 1, np.uint8)), 5)
    left, top, width, height = cv2.boundingRect(heads)
    if width == 0:
        return None
    margin = round(_MARGIN_MM / pixel_mm)
    rows, columns = (
        slice(max(first * step - margin, 0), (first + count) * step + margin)
        for first, count in ((top, height), (left, width))
    )
    return rows, columns


class Locator:
    def __init__(self, network: bytes) -> None:
        self._network = Network(network)

    def find(self, capture: Capture) -> Iterator[Candidate]:
        """The clear faces, nearest first; failing those, the likeliest faint one. It searches only as asked."""
        given: list[Candidate] = []
        waiting: list[Candidate] = []
        for z_mm in _BANDS_MM.tolist() if capture.camera.measures_distance else [0.0]:
            if band := band_at(capture, z_mm):
                waiting = _distinct(waiting + self._search(band), given)
            # A face beyond this band's reach may show better in the next.
            far_mm = _limits_mm(capture.camera, z_mm)[1] if z_mm < _BANDS_MM[-1] else math.inf
            ready = [face for face in waiting if face.peak >= CLEAR and face.pose.origin_mm[2] < far_mm]
            waiting = [face for face in waiting if face not in ready]
            given += ready
            yield from sorted(ready, key=lambda face: face.pose.origin_mm[2])
        if not given:
            yield from waiting[:1]

    def _search(self, band: Band) -> list[Candidate]:
        maps = self._network(band.planes)
        logits, faces = maps[0], []
        for row, column in np.argwhere((logits >= _FAINT) & (logits == cv2.dilate(logits, np.ones((5, 5), np.uint8)))):
            offset, turn = maps[1:3, row, column], maps[3:6, row, column]
            x, y = (np.array([column, row]) + offset) * STRIDE
            around = band.range_mm[max(round(y) - 2, 0) : round(y) + 3, max(round(x) - 2, 0) : round(x) + 3]
            if around.any():
                nose_mm = band.camera.unproject(x, y, np.array(median(around[around > 0]) - 4))
                rotation = rotation_towards(band.camera.line_of_sight(nose_mm)) @ cv2.Rodrigues(turn.copy())[0]
                faces.append(Candidate(Pose(rotation, nose_mm), float(logits[row, column])))
        return faces


def _distinct(found: list[Candidate], besides: list[Candidate]) -> list[Candidate]:
    """The clearest sight of each face, clearest first."""
    kept = list(besides)
    for face in sorted(found, key=lambda face: -face.peak):
        if all(math.dist(face.pose.origin_mm, other.pose.origin_mm) > _ONE_FACE_MM for other in kept):
            kept.append(face)
    return kept[len(besides) :]
