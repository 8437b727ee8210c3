"""A capture as a worse sensor, or another light, would have given it."""

import zlib
from dataclasses import replace
from enum import StrEnum

import cv2
import numpy as np

from pipeline.arrays import Array, unit
from pipeline.captures.capture import Capture

# The coarsest that the gate is built for.
RANGE_STEP_MM = 8.0
# A lamp 60 degrees to one side and a little above, over a room light that leaves the far cheek at a quarter.
TOWARDS_LAMP = unit(np.array([0.87, -0.25, -0.5]))
AMBIENT = 0.25
# Enough to keep range noise out of the shading, and less than the width of a nose.
NORMALS_BLUR_MM = 4.0


class Degradation(StrEnum):
    STEPS = "steps"
    HALF_RESOLUTION = "half-resolution"
    EIGHT_BIT = "8-bit"
    SIDE_LIGHT = "side-light"
    ALL = "all"


def degrade(capture: Capture, kind: Degradation | None, *, is_probe: bool) -> Capture:
    """A site enrols with its own sensor, but not always in the light of the door: only the light spares the gallery."""
    if kind in (Degradation.SIDE_LIGHT, Degradation.ALL) and is_probe:
        capture = _side_lit(capture)
    if kind in (Degradation.HALF_RESOLUTION, Degradation.ALL):
        capture = _halved(capture)
    if kind in (Degradation.STEPS, Degradation.ALL):
        capture = replace(capture, range_mm=np.rint(capture.range_mm / RANGE_STEP_MM) * RANGE_STEP_MM)
    if kind in (Degradation.EIGHT_BIT, Degradation.ALL) and capture.portrait.dtype != np.uint8:
        # Exposed as a camera would, letting the brightest glints clip.
        white = max(float(np.percentile(capture.portrait, 99.5)), 1.0)
        capture = replace(capture, portrait=as_pixels(capture.portrait * (255 / white), np.dtype(np.uint8)))
    return capture


def as_pixels(brightness: Array, dtype: np.dtype) -> Array:
    return np.clip(np.rint(brightness), 0, np.iinfo(dtype).max).astype(dtype)


def pixel_grid(image: Array) -> tuple[Array, Array]:
    """The x and the y of every pixel."""
    return np.meshgrid(np.arange(image.shape[1]), np.arange(image.shape[0]))


def _halved(capture: Capture) -> Capture:
    """Range pixels are dropped, not averaged, which would make the sensor less noisy than it was."""
    range_mm = capture.range_mm[::2, ::2]
    width, height = np.rint(capture.portrait_scale * range_mm.shape[::-1]).astype(int)
    portrait = cv2.resize(capture.portrait, (width, height), interpolation=cv2.INTER_AREA)
    camera = capture.camera.cropped(-0.5, -0.5).resampled(0.5, 0.5)  # The first pixel's centre stays where it was.
    return replace(capture, range_mm=range_mm.copy(), portrait=portrait, camera=camera)


def _side_lit(capture: Capture) -> Capture:
    measured = capture.range_mm > 0
    if not measured.any() or min(measured.shape) < 2:
        return capture
    side = 1 if zlib.crc32(capture.range_mm.tobytes()) % 2 else -1
    facing = _normals(capture, measured) @ (TOWARDS_LAMP * (side, 1, 1))
    light: Array = np.where(measured, AMBIENT + (1 - AMBIENT) * np.maximum(facing, 0), AMBIENT).astype(np.float32)
    light = cv2.resize(light, capture.portrait.shape[1::-1], interpolation=cv2.INTER_LINEAR)
    return replace(capture, portrait=as_pixels((capture.portrait.T * light.T).T, capture.portrait.dtype))


def _normals(capture: Capture, measured: Array) -> Array:
    """Of unit length, towards the camera."""
    sigma = NORMALS_BLUR_MM / capture.camera.pixel_mm_at(float(np.median(capture.range_mm[measured])))[0]
    weight = cv2.GaussianBlur(measured.astype(np.float32), (0, 0), sigma)
    z_mm = cv2.GaussianBlur(capture.range_mm, (0, 0), sigma) / np.maximum(weight, 1e-6)
    x, y = pixel_grid(z_mm)
    down, across = np.gradient(capture.camera.unproject(x, y, z_mm), axis=(0, 1))
    return unit(np.cross(down, across))
