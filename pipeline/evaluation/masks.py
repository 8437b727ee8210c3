"""A member's portrait on the real shape of another person, as a perfectly printed, skin-tight mask would give."""

from dataclasses import replace

import numpy as np
from scipy.interpolate import RBFInterpolator

from pipeline.arrays import Array
from pipeline.captures.capture import Capture
from pipeline.captures.files import read_capture
from pipeline.evaluation.degrade import pixel_grid
from pipeline.evaluation.subject import Subject, at_portrait_size, sample

# Aligning keeps the member's proportions, which suits a portrait matcher; warping puts every feature exactly on the
# shape beneath, which suits a check that the two agree. An attacker would try both.
ALIGNED, WARPED = KINDS = ("mask, aligned", "mask, warped")


def make_mask(kind: str, member: Subject, attacker: Subject) -> Capture:
    picture, wearer = read_capture(member.stem), read_capture(attacker.stem)
    x, y = pixel_grid(wearer.range_mm)
    fit = _similarity if kind == ALIGNED else _thin_plate
    shown = fit(attacker.landmarks_px, member.landmarks_px, np.column_stack([x.ravel(), y.ravel()]))
    shown = at_portrait_size(picture.in_portrait(shown.reshape(*x.shape, 2)), wearer)
    return replace(wearer, name=kind, portrait=sample(picture.portrait, shown))


def _similarity(start: Array, end: Array, points: Array) -> Array:
    """Moves the points by the turn, scale and shift that best take `start` to `end`."""
    start, end, points = (each @ np.array([1, 1j]) for each in (start, end, points))
    moved = np.polyval(np.polyfit(start, end, deg=1), points)
    return np.column_stack([moved.real, moved.imag])


def _thin_plate(start: Array, end: Array, points: Array) -> Array:
    # The trace of smoothing keeps the fit solvable when two landmarks fall on one pixel.
    return RBFInterpolator(start, end, smoothing=1e-3)(points)
