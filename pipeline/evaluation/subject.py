"""A real face, as the raw material of an attack."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from pipeline.arrays import Array
from pipeline.captures.capture import Capture
from pipeline.sighting import NOSE_TIP


@dataclass(frozen=True, eq=False)
class Subject:
    stem: Path
    landmarks_px: Array  # in the range image
    depth_mm: float  # of the face as a whole

    def pixels_at(self, capture: Capture, offsets_mm: Array) -> Array:
        """Range pixels at (x, y) millimetres from the nose tip, as a life-size photograph would have them."""
        return self.landmarks_px[NOSE_TIP] + offsets_mm / capture.camera.pixel_mm_at(self.depth_mm)

    def landmarks_mm(self, capture: Capture) -> Array:
        return (self.landmarks_px - self.landmarks_px[NOSE_TIP]) * capture.camera.pixel_mm_at(self.depth_mm)


def sample(image: Array, pixels: Array, interpolation: int = cv2.INTER_LINEAR) -> Array:
    """The image at a grid of (x, y) positions. Beyond its edge, the edge goes on."""
    x, y = pixels.astype(np.float32).transpose(2, 0, 1)
    return cv2.remap(image, x.copy(), y.copy(), interpolation, borderMode=cv2.BORDER_REPLICATE)


def at_portrait_size(values: Array, capture: Capture) -> Array:
    """From one value a range pixel to one a portrait pixel."""
    return cv2.resize(values.astype(np.float32), capture.portrait.shape[1::-1], interpolation=cv2.INTER_LINEAR)
