"""Finding faces in a range image. A small network looks at one band of distances at a time, the nearest first."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from pipeline.arrays import median
from pipeline.bands import DISTANCES_MM, Band, band_at, limits_mm
from pipeline.captures.capture import Capture
from pipeline.inference import Network
from pipeline.registration import Pose, rotation_towards

STRIDE = 4  # pixels to a cell of the network's output
# Heights of a peak in the network's map: the logits of 0.15, 0.45 and 0.7. Noisy stereo gives shoulders up to 0.68.
_FAINT, CLEAR, SURE = -1.73, -0.2, 0.85
_ONE_FACE_MM = 90.0  # No two noses come closer.
_NEIGHBOURS = np.ones((5, 5), np.uint8)  # the cells that a peak must top
_TIP_BEFORE_MM = 4  # the median range of the 5 x 5 pixels about it


@dataclass(frozen=True, eq=False)
class Candidate:
    pose: Pose
    peak: float


class Locator:
    def __init__(self, network: bytes) -> None:
        self._network = Network(network)

    def find(self, capture: Capture) -> Iterator[Candidate]:
        """The clear faces, nearest first; failing those, the likeliest faint one. It searches only as asked."""
        given: list[Candidate] = []
        waiting: list[Candidate] = []
        for z_mm in DISTANCES_MM.tolist() if capture.camera.measures_distance else [0.0]:
            if band := band_at(capture, z_mm):
                waiting = _distinct(waiting + self._search(band), given)
            # A face beyond this band's reach may show better in the next.
            far_mm = limits_mm(capture.camera, z_mm)[1] if z_mm < DISTANCES_MM[-1] else math.inf
            ready = [face for face in waiting if face.peak >= CLEAR and face.pose.origin_mm[2] < far_mm]
            waiting = [face for face in waiting if face not in ready]
            given += ready
            yield from sorted(ready, key=lambda face: face.pose.origin_mm[2])
        if not given:
            yield from waiting[:1]

    def _search(self, band: Band) -> list[Candidate]:
        maps = self._network(band.planes)
        logits, faces = maps[0], []
        peaks = (logits >= _FAINT) & (logits == cv2.dilate(logits, _NEIGHBOURS))
        for row, column in zip(*peaks.nonzero(), strict=True):
            offset, turn = maps[1:3, row, column], maps[3:6, row, column]
            x, y = (column + offset[0]) * STRIDE, (row + offset[1]) * STRIDE
            around = band.range_mm[max(round(y) - 2, 0) : round(y) + 3, max(round(x) - 2, 0) : round(x) + 3]
            if around.any():
                nose_mm = band.camera.unproject(x, y, np.array(median(around[around > 0]) - _TIP_BEFORE_MM))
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
