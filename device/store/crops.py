"""The head's crop of a capture, as the store takes it. Templates are only derived from these."""

import hashlib
from dataclasses import replace
from typing import NamedTuple

from pipeline.captures.camera import Pinhole
from pipeline.captures.capture import Capture
from pipeline.captures.packing import pack


class Crop(NamedTuple):
    packed: bytes
    digest: str  # of the pixels, since a repeated capture would flatter a calibration
    portrait: str
    focal_px: float

    @classmethod
    def of(cls, capture: Capture) -> "Crop":
        digest = hashlib.sha256(capture.range_mm.tobytes() + capture.portrait.tobytes()).hexdigest()
        # A file's name can name its subject.
        return cls(pack(replace(capture, name="an enrolment")), digest, *sensor_kind(capture))


def sensor_kind(capture: Capture) -> tuple[str, float]:
    """From the capture itself, so that it holds for files and the spool too. A scanner has no focal length."""
    portrait = "colour" if capture.portrait.ndim == 3 else f"grey, {8 * capture.portrait.itemsize} bits"
    return portrait, float(capture.camera.fx) if isinstance(capture.camera, Pinhole) else 0.0
