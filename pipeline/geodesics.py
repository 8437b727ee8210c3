"""Distances over the surface of a face, between its landmarks.

Fast marching knows one speed a cell, but on a surface the speed depends on the heading. So it only finds the route,
such as which way round the nose. Each route is then pulled taut on the surface itself, and measured there.
"""

import cv2
import numpy as np
import skfmm
from scipy.linalg import solveh_banded
from scipy.ndimage import map_coordinates

from pipeline.arrays import Array

# Against exact geodesics on eight simulated faces these err by 0.2% on average and 2.3% at worst; finer is no better.
MARCHING_CELL_MM = 4.5
SEGMENTS = 32
TIGHTENINGS = 6


def geodesic_distances(range_mm: Array, pixel_mm: float, points_px: Array) -> Array:
    """The N x N shortest distances in millimetres between N (x, y) points of a hole-free orthographic height map."""
    # In pixels, heights too, so that the three axes share a unit.
    height = np.asarray(range_mm, np.float64) / pixel_mm
    points = np.clip(np.asarray(points_px, np.float64), 0, np.array(height.shape[::-1]) - 1) @ [1, 1j]
    distances_mm = np.zeros((len(points), len(points)))
    sources, targets = np.triu_indices(len(points), 1)
    if len(sources):
        routes = _routes(height, points, sources, targets, max(MARCHING_CELL_MM / pixel_mm, 1.0))
        chords = np.linspace(points[targets], points[sources], SEGMENTS + 1, axis=1)
        # The marched route is now and then on the wrong side of a ridge, so the straight one is tightened too.
        lengths = _taut_lengths(height, np.vstack([routes, chords])).reshape(2, -1)
        distances_mm[sources, targets] = lengths.min(axis=0) * pixel_mm
    return distances_mm + distances_mm.T


def _routes(height: Array, points: Array, sources: Array, targets: Array, cell_px: float) -> Array:
    """For each pair, a row of positions x + iy from target to source, down the slope of the arrival time."""
    size = np.maximum(np.rint(np.array(height.shape[::-1]) / cell_px), 3).astype(int)
    coarse = cv2.resize(height, size, interpolation=cv2.INTER_AREA)
    cell = np.array(height.shape) / coarse.shape
    rows, columns = (np.indices(coarse.shape) + 0.5) * cell[:, None, None] - 0.5
    slope_y, slope_x = np.gradient(coarse, *cell)
    rays = columns + 1j * rows - points[:-1, None, None]
    reach = np.abs(rays)
    # The front is taken to travel along the ray from its source, so that is the slope that slows it.
    speeds = 1 / np.hypot(1, (rays.real * slope_x + rays.imag * slope_y) / np.maximum(reach, 1e-9))
    fronts = reach - cell.max()
    times = [skfmm.travel_time(front, speed, cell, order=1) for front, speed in zip(fronts, speeds, strict=True)]
    # Inside the starting circle the march runs inwards.
    later_y, later_x = np.gradient(np.copysign(times, fronts), *cell, axis=(1, 2))
    later = later_x + 1j * later_y

    # Equal steps along the chord, swerving by 45 degrees at most, so that all routes have the same number of points.
    stride = (points[sources] - points[targets]) / SEGMENTS
    route = [points[targets]]
    for _ in range(SEGMENTS):
        here = route[-1]
        at = [sources, (here.imag + 0.5) / cell[0] - 0.5, (here.real + 0.5) / cell[1] - 0.5]
        downhill = -map_coordinates(later, at, order=1, mode="nearest")
        swerve = np.clip(np.angle(downhill * stride.conj()), -np.pi / 4, np.pi / 4)
        route.append(here + stride * (1 + 1j * np.tan(swerve)))
    miss = route[-1] - points[sources]
    return np.stack(route, axis=1) - np.outer(miss, np.linspace(0, 1, SEGMENTS + 1))


def _taut_lengths(height: Array, routes: Array) -> Array:
    """The length of each route once its inner points have slid sideways to shorten it, by Gauss-Newton steps."""
    slope_y, slope_x = np.gradient(height)
    sideways = 1j * np.exp(1j * np.angle(routes[:, -1:] - routes[:, :1]))
    shortest = _length(height, routes)
    for _ in range(TIGHTENINGS):
        run, rise = np.diff(routes), np.diff(_at(height, routes))
        tension = 1 / np.maximum(np.hypot(np.abs(run), rise), 1e-6)
        inner = routes[:, 1:-1]
        climb = _at(slope_x, inner) * sideways.real + _at(slope_y, inner) * sideways.imag
        pull = np.diff(tension * (run * sideways.conj()).real) + climb * np.diff(tension * rise)
        # One tridiagonal system holds all the routes, with no coupling from the end of one to the start of the next.
        stiffness = np.zeros((2, *inner.shape))
        stiffness[0] = (tension[:, :-1] + tension[:, 1:]) * (1 + climb**2)
        stiffness[1, :, :-1] = -tension[:, 1:-1] * (1 + climb[:, :-1] * climb[:, 1:])
        inner += sideways * solveh_banded(stiffness.reshape(2, -1), pull.ravel(), lower=True).reshape(inner.shape)
        shortest = np.minimum(shortest, _length(height, routes))
    return shortest


def _length(height: Array, routes: Array) -> Array:
    return np.hypot(np.abs(np.diff(routes)), np.diff(_at(height, routes))).sum(axis=1)


def _at(image: Array, positions: Array) -> Array:
    return map_coordinates(image, [positions.imag, positions.real], order=1, mode="nearest")
