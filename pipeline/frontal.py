"""The grid on which every registered face lies. Its axes are a camera's that the face looks at, from the nose tip."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from pipeline.arrays import Array

# Finer than cheap depth resolves, and fine enough for eyelids and nostrils in a portrait.
PIXEL_MM = 1.5
# From above the brows to the chin, and cheek to cheek.
ROWS, COLUMNS = 112, 96
_ORIGIN_PX = np.array([COLUMNS - 1, ROWS - 1], np.float32) / 2
X_MM, Y_MM = ((np.mgrid[:ROWS, :COLUMNS][::-1] - _ORIGIN_PX[:, None, None]) * PIXEL_MM).astype(np.float32)
# The part that is face on nearly every adult.
INNER_FACE = np.hypot(X_MM / 52, Y_MM / 62) < 1
# Of FrontalFace.planes. Neither network sees the other's evidence.
SHAPE_PLANES, APPEARANCE_PLANES = slice(0, 2), slice(1, 3)
_PLANE_GAINS, _PLANE_ZEROS = (4, 255, 150), (128, 0, 0)
# Shading broader than this is the lamp's. Against the skin's 1, the rest strays by this much on average.
_SHADING_MM, _CONTRAST = 24.0, 0.12
_MOST_REMAPPED = 2**15 - 2  # OpenCV's limit on the side of an image


def to_pixels(points_mm: Array) -> Array:
    return points_mm[..., :2] / PIXEL_MM + _ORIGIN_PX


def to_mm(pixels: Array) -> Array:
    return (pixels - _ORIGIN_PX) * PIXEL_MM


def in_bytes(image: Array, gain: float, zero: float = 0) -> Array:
    """Scaled, rounded and held between 0 and 255, in one pass."""
    return cv2.addWeighted(image, gain, image, 0, zero, dtype=cv2.CV_8U)


def sample(image: Array, pixels: Array) -> Array:
    """An image's values between its pixels, at a list of (x, y)."""
    if len(pixels) == 0:
        return image[0, :0]
    if len(pixels) > _MOST_REMAPPED:
        return np.concatenate([sample(image, half) for half in np.array_split(pixels, 2)])
    x, y = np.ascontiguousarray(pixels.T, np.float32)[:, None]
    return cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[0]


@dataclass(frozen=True, kw_only=True, eq=False)
class MeanFace:
    range_mm: Array
    landmarks_mm: Array


@dataclass(frozen=True, kw_only=True, eq=False)
class FrontalFace:
    range_mm: Array  # holes filled
    relief_mm: Array  # the range less the mean face's
    measured: Array  # from 0, where the range is filled in, to 1
    portrait: Array  # grey, with a display's gamma, relative to the skin's brightness
    light: float  # the skin's brightness, as a share of the portrait's white
    noise_mm: float  # of the sensor's range, as resampled

    @cached_property
    def smooth_range_mm(self) -> Array:
        """For measuring on: noise would lengthen every path over the surface."""
        return self.range_mm - self.relief_mm + cv2.GaussianBlur(self.relief_mm, (0, 0), 0.5 + 1.5 * self.noise_mm)

    @cached_property
    def planes(self) -> Array:
        """What the networks see, a byte a value: relief, where it was measured, and the portrait, evenly lit."""
        images = self.relief_mm, self.measured, _evenly_lit(self.portrait, self.measured)
        return np.array([*map(in_bytes, images, _PLANE_GAINS, _PLANE_ZEROS, strict=True)])

    @classmethod
    def from_planes(cls, planes: Array, mean: MeanFace) -> Self:
        """The images again, to the precision of a byte. The light, its shading and the noise are not kept."""
        relief_mm, measured, portrait = ((planes.T - np.float32(_PLANE_ZEROS)) / np.float32(_PLANE_GAINS)).T
        range_mm = mean.range_mm + relief_mm
        return cls(range_mm=range_mm, relief_mm=relief_mm, measured=measured, portrait=portrait, light=1, noise_mm=0)


def _evenly_lit(portrait: Array, measured: Array) -> Array:
    """Without broad shading and at one contrast, so that it is much the same under any lamp and any camera's gamma."""
    light, weight = cv2.log(portrait + np.float32(0.1)), measured + np.float32(0.02)
    detail = light - cv2.resize(_broad(light * weight) / _broad(weight), (COLUMNS, ROWS))
    weight *= INNER_FACE
    contrast = float(np.vdot(np.abs(detail), weight)) / cv2.sumElems(weight)[0]
    return 1 + detail * (_CONTRAST / (contrast + 0.01))


def _broad(image: Array) -> Array:
    """Blurred, at an eighth of the size."""
    small = cv2.resize(image, (COLUMNS // 8, ROWS // 8), interpolation=cv2.INTER_AREA)
    return cv2.GaussianBlur(small, (0, 0), _SHADING_MM / PIXEL_MM / 8)
