"""Redrawing a pair as two perfect, parallel cameras would see it: a point then lies on the same row of both."""

import cv2
import numpy as np

from pipeline.arrays import Array
from pipeline.captures.camera import Pinhole
from pipeline.errors import BadInput
from pipeline.stereo.rig import Rig

Pair = tuple[Array, Array]  # left and right; RGB or grey, of 8 bits

# The matcher works on images halved twice.
_SIDE_STEP_PX = 4
# A lens's centre lies within this share of the image from the image's own.
_MOST_OFF_CENTRE = 0.12


def grey(image: Array) -> Array:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def size_of(pair: Pair) -> tuple[int, int]:
    return pair[0].shape[1], pair[0].shape[0]


class Rectifier:
    def __init__(self, rig: Rig, size: tuple[int, int]) -> None:
        off_centre = np.abs(rig.left.matrix[:2, 2] / size - 0.5).max()
        is_calibrated_size = size == rig.size if rig.size else off_centre <= _MOST_OFF_CENTRE
        if not is_calibrated_size:
            raise BadInput(
                f"the cameras give {size[0]} x {size[1]}, but were calibrated at another size. "
                "Set the sensor's width and height in gate.yaml, or run `facegate sensor calibrate`."
            )
        self._crossed = rig.is_crossed
        rig = rig.uncrossed()
        lenses = rig.left.matrix, rig.left.distortion, rig.right.matrix, rig.right.distortion
        *turns, view, _, _, _, _ = cv2.stereoRectify(*lenses, size, rig.rotation, rig.offset_mm[:, None], alpha=0)
        size = size[0] - size[0] % _SIDE_STEP_PX, size[1] - size[1] % _SIDE_STEP_PX
        self._maps = [
            cv2.initUndistortRectifyMap(lens.matrix, lens.distortion, turn, view[:, :3], size, cv2.CV_32FC1)
            for lens, turn in zip((rig.left, rig.right), turns, strict=True)
        ]
        self.camera = Pinhole(fx=float(view[0, 0]), fy=float(view[1, 1]), cx=float(view[0, 2]), cy=float(view[1, 2]))
        self.rotation = turns[0]  # from the left camera's axes to `camera`'s
        self.baseline_mm = rig.baseline_mm

    def __call__(self, pair: Pair) -> Pair:
        """The left image keeps its colour, for the portrait."""
        left, right = pair[::-1] if self._crossed else pair
        left_map, right_map = self._maps
        return cv2.remap(left, *left_map, cv2.INTER_LINEAR), cv2.remap(grey(right), *right_map, cv2.INTER_LINEAR)


def row_error_px(rectified: Pair) -> float | None:
    """How far apart the rows of one point are, at the median. It grows when a camera is knocked. None: too plain."""
    features = cv2.SIFT.create(1000, contrastThreshold=0.01)
    (left, in_left), (right, in_right) = (features.detectAndCompute(grey(image), None) for image in rectified)
    if min(len(left), len(right)) < 2:
        return None
    candidates = cv2.BFMatcher().knnMatch(in_left, in_right, k=2)
    matches = [best for best, second in candidates if best.distance < 0.6 * second.distance]
    errors_px = [abs(left[match.queryIdx].pt[1] - right[match.trainIdx].pt[1]) for match in matches]
    return float(np.median(errors_px)) if len(errors_px) >= 20 else None
