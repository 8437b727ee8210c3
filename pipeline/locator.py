"""Finding faces in a range image. A small network looks at one band of distances at a time, at a fixed scale."""

from dataclasses import dataclass

import cv2
import numpy as np

from pipeline.arrays import Array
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
_LEAST_BAND_PX = 150  # a quarter of the smallest face
_FAINT, CLEAR = 0.15, 0.45  # heights of a peak in the network's map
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
        known = cv2.erode((self.range_mm > 0).astype(np.uint8), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
        slopes = [cv2.Sobel(self.range_mm, -1, dx, 1 - dx, ksize=1, scale=4) * known for dx in (1, 0)]
        return np.clip([*slopes, known * 64], -127, 127).astype(np.int8)


def band_at(capture: Capture, z_mm: float) -> Band | None:
    """What could be a head with its nose near this distance, at the network's scale."""
    zoom = np.array(capture.camera.pixel_mm_at(z_mm)) / PIXEL_MM
    skip = max(int(0.5 / zoom.max()), 1)
    range_mm = np.ascontiguousarray(capture.range_mm[::skip, ::skip])
    core = kept = (range_mm > 0).view(np.uint8)
    if capture.camera.measures_distance:
        near_mm, far_mm = z_mm / SCALE_TOLERANCE, z_mm * SCALE_TOLERANCE
        core = ((range_mm > near_mm) & (range_mm < far_mm + 40)).view(np.uint8)
        kept = ((range_mm > near_mm - 60) & (range_mm < far_mm + 150)).view(np.uint8)
    zoom *= skip
    if cv2.countNonZero(core) * zoom.prod() < _LEAST_BAND_PX:
        return None
    left, top, width, height = cv2.boundingRect(core)
    margin = round(8 / zoom[0])
    area = np.s_[max(top - margin, 0) : top + height + margin, max(left - margin, 0) : left + width + margin]
    camera = capture.camera.cropped((1 - skip) / 2, (1 - skip) / 2).resampled(1 / skip, 1 / skip)
    camera = camera.cropped(area[1].start, area[0].start).resampled(*zoom.tolist())
    return Band(resample_range(range_mm[area] * kept[area], *zoom), camera)


class Locator:
    def __init__(self, network: bytes) -> None:
        self._network = Network(network)

    def find(self, capture: Capture) -> list[Candidate]:
        """The clear faces, nearest first; failing those, the likeliest faint one."""
        distances_mm = _BANDS_MM.tolist() if capture.camera.measures_distance else [0.0]
        found = [face for z_mm in distances_mm if (band := band_at(capture, z_mm)) for face in self._search(band)]
        distinct: list[Candidate] = []
        for face in sorted(found, key=lambda face: -face.peak):
            if all(np.linalg.norm(face.pose.origin_mm - other.pose.origin_mm) > _ONE_FACE_MM for other in distinct):
                distinct.append(face)
        clear = [face for face in distinct if face.peak >= CLEAR]
        return sorted(clear, key=lambda face: face.pose.origin_mm[2]) or distinct[:1]

    def _search(self, band: Band) -> list[Candidate]:
        maps = self._network(band.planes)
        heat = 1 / (1 + np.exp(-np.clip(maps[0], -20, 20)))
        faces = []
        for row, column in np.argwhere((heat >= _FAINT) & (heat == cv2.dilate(heat, np.ones((5, 5), np.uint8)))):
            offset, turn = maps[1:3, row, column], maps[3:6, row, column]
            x, y = (np.array([column, row]) + offset) * STRIDE
            around = band.range_mm[max(round(y) - 2, 0) : round(y) + 3, max(round(x) - 2, 0) : round(x) + 3]
            if around.any():
                nose_mm = band.camera.unproject(x, y, np.median(around[around > 0]) - 4)
                rotation = rotation_towards(band.camera.line_of_sight(nose_mm)) @ cv2.Rodrigues(turn.copy())[0]
                faces.append(Candidate(Pose(rotation, nose_mm), float(heat[row, column])))
        return faces
