"""One frame from a sensor."""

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
        return np.divide(self.portrait.shape[1::-1], self.range_mm.shape[::-1], dtype=np.float32)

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
        centre = self.camera.project(centre_mm)
        reach = reach_mm / np.array(self.camera.pixel_mm_at(float(centre_mm[2])))
        size = np.array(self.range_mm.shape[::-1])
        start = np.clip(np.floor(centre - reach), 0, size - 1).astype(int)
        stop = np.clip(np.ceil(centre + reach), start + 1, size).astype(int)
        (left, top), (right, bottom) = np.rint(np.array([start, stop]) * self.portrait_scale).astype(int)
        return replace(
            self,
            range_mm=self.range_mm[start[1] : stop[1], start[0] : stop[0]],
            portrait=self.portrait[top:bottom, left:right],
            camera=self.camera.cropped(int(start[0]), int(start[1])),
        )
