"""Between pixels and millimetres. Camera axes: x to the image's right, y down, z away from the sensor."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from pipeline.arrays import Array


def _points(*coordinates: Array) -> Array:
    """With the coordinates along the last axis. In memory each stays in one piece, on which numpy is much faster."""
    planes = np.array(coordinates)
    return planes.transpose(*range(1, planes.ndim), 0)


@dataclass(frozen=True, kw_only=True)
class Pinhole:
    """In range pixels, whose centres lie at whole numbers."""

    measures_distance: ClassVar[bool] = True
    fx: float
    fy: float
    cx: float
    cy: float

    def unproject(self, x: Array, y: Array, z_mm: Array) -> Array:
        return _points((x - self.cx) / self.fx * z_mm, (y - self.cy) / self.fy * z_mm, z_mm)

    def project(self, points_mm: Array) -> Array:
        z_mm = np.maximum(points_mm[..., 2], 1.0)
        return _points(points_mm[..., 0] * self.fx / z_mm + self.cx, points_mm[..., 1] * self.fy / z_mm + self.cy)

    def pixel_mm_at(self, z_mm: float) -> tuple[float, float]:
        """The width and height that a pixel covers at this distance."""
        return z_mm / self.fx, z_mm / self.fy

    def line_of_sight(self, point_mm: Array) -> Array:
        return point_mm / math.hypot(*point_mm.tolist())

    def cropped(self, left: float, top: float) -> Self:
        return replace(self, cx=self.cx - left, cy=self.cy - top)

    def resampled(self, across: float, down: float) -> Self:
        """For the same view with this many times the pixels."""
        cx, cy = (self.cx + 0.5) * across - 0.5, (self.cy + 0.5) * down - 0.5
        return replace(self, fx=self.fx * across, fy=self.fy * down, cx=cx, cy=cy)

    def turned(self, height: int) -> Self:
        """For an image of this height, once it is turned a quarter clockwise."""
        return replace(self, fx=self.fy, fy=self.fx, cx=height - 1 - self.cy, cy=self.cx)

    def narrowed(self, times: float) -> Self:
        """For the same pixels, if what they show is this many times smaller."""
        return replace(self, fx=self.fx * times, fy=self.fy * times)


@dataclass(frozen=True, kw_only=True)
class Orthographic:
    """A scanner's parallel view. Its z has an arbitrary origin, so it does not tell how far away a face is."""

    measures_distance: ClassVar[bool] = False
    pixel_mm: float
    cx: float
    cy: float

    def unproject(self, x: Array, y: Array, z_mm: Array) -> Array:
        return _points(*np.broadcast_arrays((x - self.cx) * self.pixel_mm, (y - self.cy) * self.pixel_mm, z_mm))

    def project(self, points_mm: Array) -> Array:
        return points_mm[..., :2] / self.pixel_mm + np.array([self.cx, self.cy], dtype=points_mm.dtype)

    def pixel_mm_at(self, z_mm: float) -> tuple[float, float]:
        return self.pixel_mm, self.pixel_mm

    def line_of_sight(self, point_mm: Array) -> Array:
        return np.array([0.0, 0.0, 1.0])

    def cropped(self, left: float, top: float) -> Self:
        return replace(self, cx=self.cx - left, cy=self.cy - top)

    def resampled(self, across: float, down: float) -> Self:
        """Its pixels are square, so the two factors must be the same."""
        cx, cy = (self.cx + 0.5) * across - 0.5, (self.cy + 0.5) * down - 0.5
        return replace(self, pixel_mm=self.pixel_mm / across, cx=cx, cy=cy)

    def turned(self, height: int) -> Self:
        return replace(self, cx=height - 1 - self.cy, cy=self.cx)

    def narrowed(self, times: float) -> Self:
        return replace(self, pixel_mm=self.pixel_mm / times)


Camera = Pinhole | Orthographic
