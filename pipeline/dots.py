"""The bright dots that a projector leaves on an infrared portrait."""

from dataclasses import replace

import cv2
import numpy as np

from pipeline.captures.capture import Capture
from pipeline.resampling import grey_portrait

# Beyond this share of a portrait, dots matter.
MOST_SPECKLED = 0.01
_DOT_CONTRAST = 0.06


def speckled(capture: Capture) -> float:
    """The share of the portrait that is in small bright dots. Noise and print have as many dark ones, which cancel."""
    levels = grey_portrait(capture.portrait)
    around = cv2.medianBlur(np.rint(levels * 255).astype(np.uint8), _side(capture, 2)) / 255
    return max(float(np.mean(levels > around + _DOT_CONTRAST) - np.mean(levels < around - _DOT_CONTRAST)), 0.0)


def without_dots(capture: Capture) -> Capture:
    """By a morphological opening: on real faces a median wins back far fewer members."""
    square = np.ones((_side(capture, 1),) * 2, np.uint8)
    return replace(capture, portrait=cv2.morphologyEx(capture.portrait, cv2.MORPH_OPEN, square))


def _side(capture: Capture, reach_range_px: int) -> int:
    return 2 * round(reach_range_px * capture.portrait_scale.max()) + 1
