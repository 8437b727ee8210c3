"""A sheet of paper before a face: what a liveness check must tell from skin."""

import numpy as np
from numpy.random import Generator
from scipy.ndimage import map_coordinates

from pipeline.arrays import Array
from pipeline.sighting import LANDMARK_NAMES
from pipeline.simulation.atlas import Tile
from pipeline.simulation.fields import log_uniform, noise
from pipeline.simulation.mesh import Mesh, sheet

_GRID = 61
_NOSE = [LANDMARK_NAMES.index(name) for name in ("nasion", "nose_tip", "nose_right", "subnasale")]


def behind_paper(rng: Generator, head_mm: Array, landmarks_mm: Array) -> tuple[Array, Mesh]:
    """The head pressed behind a sheet, most often with its nose through a hole; and the sheet."""
    half_mm = rng.uniform([65, 85], [110, 150])
    y_mm, x_mm = np.mgrid[-1 : 1 : _GRID * 1j, -1 : 1 : _GRID * 1j] * half_mm[::-1, None, None]
    z_mm = _bend(rng, x_mm, y_mm)
    nasion_mm, tip_mm, wing_mm, base_mm = landmarks_mm[_NOSE]
    has_hole = rng.random() < 0.8
    z_mm += wing_mm[2] + rng.uniform(-12, 6) if has_hole else tip_mm[2] - rng.uniform(0, 10)
    if rng.random() < 0.2:
        z_mm += (np.hypot((np.abs(x_mm) - 32) / rng.uniform(9, 16), (y_mm + 33) / rng.uniform(5, 9)) < 1) * 12

    x, y, z = head_mm.T
    margin_mm = rng.uniform(0, 6)
    half_width_mm = np.interp(y, [nasion_mm[1], tip_mm[1]], [7, wing_mm[0] - tip_mm[0]]) + margin_mm
    in_hole = has_hole & (np.abs(x - tip_mm[0]) < half_width_mm) & (nasion_mm[1] < y) & (y < base_mm[1] + margin_mm)
    under = (np.abs(head_mm[:, :2]) < half_mm).all(axis=1) & ~in_hole
    paper_mm = map_coordinates(z_mm, ((head_mm[:, :2] / half_mm + 1) * (_GRID - 1) / 2).T[::-1], order=1)
    pressed_mm = np.column_stack([x, y, np.where(under, np.maximum(z, paper_mm + 3), z)])
    return pressed_mm, sheet(np.dstack([x_mm, y_mm, z_mm]), Tile.HAND)


def _bend(rng: Generator, x_mm: Array, y_mm: Array) -> Array:
    """Flat, rolled or folded; and sometimes also domed or crumpled."""
    axis = rng.normal(0, 0.08) if rng.random() < 0.8 else rng.uniform(0, np.pi)
    across_mm = x_mm * np.cos(axis) + y_mm * np.sin(axis)
    z_mm = x_mm * rng.normal(0, 0.03) + y_mm * rng.normal(0, 0.1)
    if rng.random() < 0.65:
        radius_mm = log_uniform(rng, 55, 250)
        z_mm += radius_mm - np.sqrt(np.maximum(radius_mm**2 - across_mm**2, 0))
    if rng.random() < 0.25:
        z_mm += np.abs(across_mm) * rng.uniform(0.1, 1)
    if rng.random() < 0.25:
        z_mm += y_mm**2 / 2 / log_uniform(rng, 100, 500)
    return z_mm + noise(rng, z_mm.shape, rng.uniform(4, 14)) * rng.exponential(0.5)
