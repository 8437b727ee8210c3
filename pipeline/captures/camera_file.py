"""camera.yaml: how the numbers in a range image become millimetres."""

import math
from typing import Annotated, Self

import numpy as np
from pydantic import AfterValidator, BaseModel, Field, model_validator

from pipeline.arrays import Array
from pipeline.captures.camera import Camera, Orthographic, Pinhole
from pipeline.captures.intrinsics import in_own_keys

# A scanner's z has no origin. Its nearest point is put here, so that every measured z is well above zero.
SCANNER_NEAREST_MM = 500.0

# Wide of any real sensor, yet narrow enough that the geometry cannot overflow.
FocalLength = Annotated[float, Field(ge=10, le=100_000)]
Position = Annotated[float, Field(ge=-100_000, le=100_000)]
Step = Annotated[float, Field(ge=0.0001, le=1000)]
Side = Annotated[int, Field(ge=1, le=100_000)]
# Allows for sizes rounded to whole pixels; the closest common formats, 4:3 and 5:4, differ by 6%.
ASPECT_TOLERANCE = 0.015


def _quarter_turns(degrees: int) -> int:
    if degrees % 90:
        raise ValueError("write 0, 90, 180 or 270: the degrees by which the picture is to be turned clockwise")
    return degrees % 360


Rotation = Annotated[int, AfterValidator(_quarter_turns)]


class CameraFile(BaseModel, frozen=True):
    fx: FocalLength | None = Field(
        default=None, description="The focal length across, in pixels of the range image. Get it right to 10%."
    )
    fy: FocalLength | None = Field(
        default=None, description="The focal length down, in pixels of the range image. Get it right to 10%."
    )
    pixel_mm: Step | None = Field(
        default=None, description="For a scanner's orthographic image, in place of `fx` and `fy`: a pixel's width."
    )
    cx: Position | None = Field(
        default=None,
        description="The principal point's column. The top left pixel's centre is (0, 0). Unset: the image's centre.",
    )
    cy: Position | None = Field(default=None, description="The principal point's row. Unset: the image's centre.")
    range_unit_mm: Step = Field(default=1.0, description="Millimetres for each step of a range value.")
    nearer_is_larger: bool = Field(default=False, description="For a scanner: values are heights, not distances.")
    rotate: Rotation = Field(
        default=0,
        description="The degrees by which to turn both images clockwise. The other keys describe them as stored.",
    )
    width: Side | None = Field(
        default=None, description="The image width for which the lens's values hold. Unset: the range image's."
    )
    height: Side | None = Field(
        default=None, description="The image height for which the lens's values hold. Unset: the range image's."
    )

    @model_validator(mode="before")
    @classmethod
    def _from_any_program(cls, written: object) -> object:
        return in_own_keys(written) if isinstance(written, dict) else written

    @model_validator(mode="after")
    def _describes_one_camera(self) -> Self:
        if [self.fx, self.fy].count(None) != (0 if self.pixel_mm is None else 2):
            raise ValueError("set both fx and fy for a pinhole camera, or pixel_mm alone for a scanner's image")
        if self.nearer_is_larger and self.pixel_mm is None:
            raise ValueError("nearer_is_larger is for a scanner's image: remove it, or set pixel_mm for fx and fy")
        return self

    def fits(self, width: int, height: int) -> bool:
        return abs(math.log(width / (self.width or width) / height * (self.height or height))) <= ASPECT_TOLERANCE

    def camera(self, width: int, height: int) -> Camera:
        across, down = self.width or width, self.height or height
        camera = self._camera(across, down)
        return camera if (across, down) == (width, height) else camera.resampled(width / across, height / down)

    def _camera(self, width: int, height: int) -> Camera:
        cx = (width - 1) / 2 if self.cx is None else self.cx
        cy = (height - 1) / 2 if self.cy is None else self.cy
        if self.pixel_mm is not None:
            return Orthographic(pixel_mm=self.pixel_mm, cx=cx, cy=cy)
        assert self.fx is not None and self.fy is not None
        return Pinhole(fx=self.fx, fy=self.fy, cx=cx, cy=cy)

    def range_mm(self, stored: Array) -> Array:
        z_mm = stored.astype(np.float32)
        z_mm *= -self.range_unit_mm if self.nearer_is_larger else self.range_unit_mm
        if self.pixel_mm is not None and (measured := stored > 0).any():
            z_mm = np.where(measured, z_mm - z_mm[measured].min() + SCANNER_NEAREST_MM, 0)
        return z_mm
