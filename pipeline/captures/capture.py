"""One frame from a sensor."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pipeline.arrays import Array
from pipeline.captures.camera import Camera


@dataclass(frozen=True, kw_only=True, eq=False)
class Capture:
    name: str
    range_mm: Array  # float32, along the optical axis; 0 where unmeasured
    portrait: Array  # uint8 or uint16; grey or RGB; the same view, at the same or a higher resolution
    camera: Camera

    @property
    def portrait_scale(self) -> Array:
        """Portrait pixels to a range pixel, across and down."""
        return np.array([self.portrait.shape[axis] / self.range_mm.shape[axis] for axis in (1, 0)], np.float32)

    def in_portrait(self, range_pixels: Array) -> Array:
        """Where (x, y) positions of the range image lie in the portrait."""
        return (range_pixels + 0.5) * self.portrait_scale - 0.5

    def turned(self, clockwise_degrees: int) -> Self:
        if not (quarters := clockwise_degrees // 90 % 4):
            return self
        camera = self.camera
        for quarter in range(quarters):
            camera = camera.turned(self.range_mm.shape[quarter % 2])
        range_mm, portrait = (
            np.ascontiguousarray(np.rot90(each, -quarters)) for each in (self.range_mm, self.portrait)
        )
        return replace(self, range_mm=range_mm, portrait=portrait, camera=camera)

    def around(self, centre_mm: Array, reach_mm: float) -> Self:
        """The part of the frame within reach of a point, as a view on the same pixels."""
        centre, pixel_mm = self.camera.project(centre_mm).tolist(), self.camera.pixel_mm_at(float(centre_mm[2]))
        reach = (reach_mm / each for each in pixel_mm)
        (columns, portrait_columns), (rows, portrait_rows) = map(
            _spans, centre, reach, self.range_mm.shape[::-1], self.portrait.shape[1::-1], strict=True
        )
        return replace(
            self,
            range_mm=self.range_mm[rows, columns],
            portrait=self.portrait[portrait_rows, portrait_columns],
            camera=self.camera.cropped(columns.start, rows.start),
        )


def _spans(centre: float, reach: float, size: int, portrait_size: int) -> tuple[slice, slice]:
    """Along one axis: at least one pixel of the range image, and the same part of the portrait."""
    start = min(max(math.floor(centre - reach), 0), size - 1)
    stop = min(max(math.ceil(centre + reach), start + 1), size)
    return slice(start, stop), slice(round(start * portrait_size / size), round(stop * portrait_size / size))
