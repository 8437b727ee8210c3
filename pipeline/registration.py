"""Fitting the mean face to a located one by ICP, and resampling the face as seen from the front."""

from dataclasses import dataclass

import cv2
import numpy as np

from pipeline.arrays import Array
from pipeline.captures.capture import Capture
from pipeline.frontal import (
    COLUMNS,
    INNER_FACE,
    PIXEL_MM,
    ROWS,
    X_MM,
    Y_MM,
    FrontalFace,
    MeanFace,
    sample,
    to_pixels,
)
from pipeline.resampling import despike, fill_holes, grey_portrait, resample_range

# The frontal grid's corners, turned any way, lie within this of the nose tip.
FACE_REACH_MM = 115.0
# Each round of ICP ignores points further than this from the mean face: wide to pull in, then narrow to shed hair.
_ICP_REACH_MM = (25.0, 20.0, 16.0, 14.0, 14.0, 14.0, 14.0)
# Brow, nose and cheekbones keep their shape; the mouth and jaw only steady the fit.
_RIGIDITY = (
    np.clip((1 - np.hypot(X_MM / 66, (Y_MM + 12) / 72)) * 6, 0, 1)
    * np.interp(Y_MM, [8, 24], [1, 0.15])
    * (1 + 2 * np.exp(-(X_MM**2 + (Y_MM + 10) ** 2) / 2 / 18**2))
).astype(np.float32)
# Further than this from the mean face is hair, a hand or the neck.
_SKIN_REACH_MM = 30.0


@dataclass(frozen=True, eq=False)
class Pose:
    """Carries the face's axes into the camera's."""

    rotation: Array
    origin_mm: Array

    def to_camera(self, points_mm: Array) -> Array:
        return points_mm @ self.rotation.T.astype(np.float32) + self.origin_mm.astype(np.float32)

    def to_face(self, points_mm: Array) -> Array:
        return (points_mm - self.origin_mm.astype(np.float32)) @ self.rotation.astype(np.float32)


def rotation_towards(direction: Array) -> Array:
    """The least rotation that carries the optical axis onto a unit vector."""
    axis = np.array([-direction[1], direction[0], 0.0])
    return cv2.Rodrigues(axis / np.sinc(np.arccos(min(direction[2], 1.0)) / np.pi))[0]


def register(capture: Capture, rough: Pose, mean: MeanFace) -> tuple[Pose, FrontalFace]:
    near = capture.around(rough.origin_mm, FACE_REACH_MM)
    z_mm = float(rough.origin_mm[2])
    within = (near.range_mm > max(z_mm - 80, 0)) & (near.range_mm < z_mm + 140)
    range_mm, noise_mm = despike(np.where(within, near.range_mm, 0))
    zoom = np.array(near.camera.pixel_mm_at(z_mm + 30)) / PIXEL_MM
    range_mm = resample_range(range_mm, *zoom)
    y, x = np.nonzero(range_mm)
    points_mm = near.camera.resampled(*zoom.tolist()).unproject(
        x.astype(np.float32), y.astype(np.float32), range_mm[y, x]
    )
    pose = _fit(points_mm[(x % 2 == 0) & (y % 2 == 0)], rough, mean)
    relief_mm, measured = _relief(pose.to_face(points_mm), mean)
    frontal_mm = mean.range_mm + relief_mm
    steady_mm = mean.range_mm + cv2.GaussianBlur(relief_mm, (0, 0), 1.5)  # Noise in range would ripple the portrait.
    portrait = _portrait(near, pose.to_camera(np.dstack([X_MM, Y_MM, steady_mm])), float(zoom[0]))
    light = float(np.median(portrait[INNER_FACE]))
    return pose, FrontalFace(
        range_mm=frontal_mm,
        relief_mm=relief_mm,
        measured=measured,
        portrait=portrait / max(light, 1e-3),
        light=light,
        noise_mm=noise_mm * min(float(zoom[0]), 1.0),
    )


def _fit(points_mm: Array, pose: Pose, mean: MeanFace) -> Pose:
    """Point-to-plane ICP. The mean face is a height map, so each point's partner is simply the one behind it."""
    points_mm = points_mm[np.hypot(*pose.to_face(points_mm)[:, :2].T) < 85]
    if len(points_mm) == 0:
        return pose
    for reach_mm in _ICP_REACH_MM:
        local_mm = pose.to_face(points_mm)
        pixels = to_pixels(local_mm)
        partner = sample(mean.surface, pixels)
        normals = partner[:, 1:]
        gaps_mm = (local_mm[:, 2] - partner[:, 0]) * normals[:, 2]
        weights = sample(_RIGIDITY, pixels) * np.maximum(1 - (gaps_mm / reach_mm) ** 2, 0) ** 2
        jacobian = np.hstack([np.cross(local_mm, normals), normals])
        weighted = jacobian.T * weights
        damping = np.diag([2000.0] * 3 + [1.0] * 3)  # Holds still what the points leave undetermined.
        step = np.linalg.solve(weighted @ jacobian + damping, -weighted @ gaps_mm)
        rotation = pose.rotation @ cv2.Rodrigues(step[:3])[0].T
        pose = Pose(rotation, pose.origin_mm - rotation @ step[3:])
    return pose


def _relief(points_mm: Array, mean: MeanFace) -> tuple[Array, Array]:
    """Each point's height over the mean face, shared among its four nearest pixels."""
    pixels = to_pixels(points_mm)
    inside = (pixels > -1).all(axis=1) & (pixels[:, 0] < COLUMNS) & (pixels[:, 1] < ROWS)
    size = (ROWS + 3) * (COLUMNS + 3)
    sums = np.zeros((2, size))
    if inside.any():
        heights_mm = points_mm[inside, 2] - sample(mean.range_mm, pixels[inside])
        skin = np.abs(heights_mm) < _SKIN_REACH_MM
        (dx, dy), (x, y) = (part.T for part in np.modf(pixels[inside][skin] + 1))
        index = (y * (COLUMNS + 3) + x).astype(np.intp)
        corners = {0: (1 - dx) * (1 - dy), 1: dx * (1 - dy), COLUMNS + 3: (1 - dx) * dy, COLUMNS + 4: dx * dy}
        for offset, share in corners.items():
            sums[0] += np.bincount(index + offset, share, size)
            sums[1] += np.bincount(index + offset, share * heights_mm[skin], size)
    weight, total = sums.reshape(2, ROWS + 3, -1)[:, 1:-2, 1:-2].astype(np.float32)
    return fill_holes(total, weight), np.minimum(cv2.blur(weight, (3, 3)) * 2.5, 1)


def _portrait(capture: Capture, points_mm: Array, zoom: float) -> Array:
    grey = grey_portrait(capture.portrait)
    if grey.min() == grey.max():  # Rounding would leave a faint pattern, which jets of unit length would magnify.
        return np.full((ROWS, COLUMNS), grey.flat[0])
    shrink = min(zoom / float(capture.portrait_scale[0]) * 1.3, 1.0)
    if min(grey.shape) * shrink >= 1:
        grey = cv2.resize(grey, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    where = (capture.in_portrait(capture.camera.project(points_mm)) + 0.5) * shrink - 0.5
    x, y = where.astype(np.float32).transpose(2, 0, 1)
    return np.maximum(cv2.remap(grey, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE), 0)
