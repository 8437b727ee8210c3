"""The shape of curves. A closed curve in space is a row of (x, y, z) for every sample, at equal steps along it."""

from typing import NamedTuple

import numpy as np

from pipeline.arrays import Array, unit


class Fit(NamedTuple):
    gaps: Array  # from each sample to its partner on the fitted figure
    scale: Array
    residual: Array  # the sum of the squared gaps, as a share of the curve's own scatter


def curvature(curves: Array) -> Array:
    """How fast the unit tangent turns at each sample, by arc length."""
    steps = np.roll(curves, -1, axis=-2) - curves
    tangents, lengths = unit(steps), np.linalg.norm(steps, axis=-1)
    turns = np.linalg.norm(tangents - np.roll(tangents, 1, axis=-2), axis=-1)
    return turns / np.maximum(lengths.mean(axis=-1, keepdims=True), 1e-6)


def profile_curvature(heights: Array, step: Array) -> Array:
    """Of an open curve, from its heights at equal steps, at all but its ends. It is positive in a hollow."""
    slants = np.arctan2(np.diff(heights), step)
    return np.diff(slants) / np.hypot(step, (heights[..., 2:] - heights[..., :-2]) / 2)


def ellipse(half_width: float, half_height: float, samples: int) -> Array:
    """A row of (x, y) for each sample, from the top."""
    angles = np.arange(samples) * 2 * np.pi / samples
    return np.column_stack([half_width * np.sin(angles), half_height * np.cos(angles)])


def procrustes(figure: Array, curves: Array) -> Fit:
    """Moves, turns, mirrors and scales a flat figure, centred on the origin, to lie nearest each curve."""
    centred = curves - curves.mean(axis=-2, keepdims=True)
    left, strengths, right = np.linalg.svd(figure.T @ centred, full_matrices=False)
    scale = strengths.sum(axis=-1) / np.square(figure).sum()
    gaps = np.linalg.norm(centred - scale[..., None, None] * (figure @ left @ right), axis=-1)
    scatter = np.maximum(np.square(centred).sum(axis=(-2, -1)), 1e-12)
    return Fit(gaps, scale, np.square(gaps).sum(axis=-1) / scatter)
