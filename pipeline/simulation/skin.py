"""A person's skin: averaged photographs laid on the head, then brows, stubble, creases and marks of their own."""

from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from scipy.interpolate import RBFInterpolator

from pipeline.arrays import Array
from pipeline.errors import BadInput
from pipeline.resampling import DISPLAY_GAMMA
from pipeline.simulation.atlas import SIDE, X_MM, Y_MM, on_face
from pipeline.simulation.fields import blur, noise, ramp
from pipeline.simulation.head_model import HeadModel

# The eyelids' edges, as head vertices: a corner, two on the upper lid, the other corner, two on the lower.
_EYES = np.array([[1507, 1542, 1537, 1528, 1518, 1511], [3742, 3751, 3756, 3721, 3725, 3732]])
# A point of a photograph's .tem file, and the head vertex that it marks.
TEMPLATE_VERTICES = {
    18: 1507, 22: 1528, 23: 3742, 27: 3721, 19: 1542, 21: 1537, 24: 3751, 26: 3756, 28: 1511, 30: 1518,
    31: 3732, 33: 3725, 55: 1147, 87: 5708, 93: 6213, 89: 2081, 90: 0, 91: 4275, 96: 5533, 106: 5518,
    129: 966, 125: 1719, 133: 3924, 127: 2199, 131: 4390, 63: 4749, 68: 5214,
}  # fmt: skip
_TEMPLATE_POINTS = 189
_LIPS_MEET_MM = 35.0  # below the mean head's nose tip
_FACE_OVAL = ramp(1 - np.hypot(X_MM / 60, (Y_MM + 5) / 82), 0.2)[..., None]


def load_skins(folder: Path, head: HeadModel) -> Array:
    """Each photograph's log reflectance on the face atlas, relative to its own cheeks, without brows."""
    templates = sorted(folder.glob("*.tem"))
    if not templates:
        raise BadInput(f"{folder} holds no .tem files. Give the folder of composite faces and their templates.")
    return np.stack([_lay_on_head(template, head) for template in templates])


def read_template(path: Path) -> Array:
    """The points of a .tem file, as (x, y) in its photograph."""
    try:
        return np.loadtxt(path, skiprows=1, max_rows=_TEMPLATE_POINTS).reshape(_TEMPLATE_POINTS, 2)
    except (OSError, ValueError) as error:
        raise BadInput(f"{path} is not a template of {_TEMPLATE_POINTS} points: {error}") from error


def _lay_on_head(template: Path, head: HeadModel) -> Array:
    photograph = cv2.imread(str(template.with_suffix(".jpg")), cv2.IMREAD_COLOR_RGB)
    if photograph is None:
        raise BadInput(f"{template} has no readable {template.stem}.jpg beside it.")
    points = read_template(template)
    spline = RBFInterpolator(
        head.mean_mm[list(TEMPLATE_VERTICES.values()), :2], points[list(TEMPLATE_VERTICES)], smoothing=20
    )
    source = spline(np.column_stack([X_MM.ravel(), Y_MM.ravel()])).reshape(SIDE, SIDE, 2).astype(np.float32)
    face = cv2.remap(blur(photograph, 1.2), source[..., 0], source[..., 1], cv2.INTER_LINEAR)
    erased = ((np.abs(X_MM) < 66) & (np.abs(Y_MM + 52) < 10)).astype(np.uint8)
    cv2.fillPoly(erased, list(np.rint(on_face(head.mean_mm[_EYES])).astype(np.int32)), 1)
    light = DISPLAY_GAMMA * np.log(cv2.inpaint(face, erased, 3, cv2.INPAINT_TELEA).astype(np.float32) + 8)
    cheeks = (np.abs(np.abs(X_MM) - 35) < 12) & (np.abs(Y_MM) < 12)
    return (light - np.median(light[cheeks], axis=0)) * _FACE_OVAL


def paint_skin(rng: Generator, skins: Array, head: HeadModel, brow_y_mm: float) -> Array:
    """Log reflectance relative to the person's own skin tone."""
    blend: Array = np.tensordot(rng.dirichlet(np.full(len(skins), 0.25)).astype(np.float32), skins, 1)
    blend = blend[:, ::-1] if rng.random() < 0.5 else blend
    blend = blend * (rng.uniform(0.3, 0.9) * (1 + 0.3 * noise(rng, X_MM.shape, 20)))[..., None]
    marks = _brows(rng, brow_y_mm) + _lashes(rng, head) + _stubble(rng) + _creases(rng) + _moles(rng)
    marks += _lips(rng) + _shadows(rng)
    for grain_mm in (3, 8, 20):
        marks += noise(rng, X_MM.shape, grain_mm) * rng.uniform(0.004, 0.025)
    return blend + marks[..., None]


def _stroke(x_mm: Array, y_mm: Array, width_mm: float) -> Array:
    """A soft line, and its mirror image on the other side of the face."""
    canvas = np.zeros((SIDE, SIDE), np.uint8)
    for side in (-1, 1):
        points = np.rint(on_face(np.column_stack([side * x_mm, y_mm])) * 16).astype(np.int32)
        cv2.polylines(canvas, [points], False, 255, 1, cv2.LINE_AA, shift=4)
    return blur(canvas.astype(np.float32), width_mm) * (width_mm * 2 / 255)


def _brows(rng: Generator, y_mm: float) -> Array:
    inner, outer = rng.normal(12, 3), rng.normal(56, 4)
    along = np.clip((np.abs(X_MM[:1]) - inner) / (outer - inner), -0.3, 1.3)
    peak = rng.uniform(0.45, 0.75)
    height = y_mm + rng.normal(-2, 2.5) * (along - 0.5) + rng.uniform(4, 22) * (along - peak) ** 2
    height = height + np.sign(X_MM[:1]) * rng.normal(0, 0.6)
    half_width = rng.uniform(2.2, 5.5) * np.interp(along, [0, 0.3, 0.7, 1], rng.uniform([0.6, 0.8, 0.6, 0.2], 1.2))
    density = np.interp(along, [-0.15, 0.1, 0.4, 0.8, 1.1], [0, rng.uniform(0.3, 1), 1, rng.uniform(0.3, 1), 0])
    brows = ramp(half_width - np.abs(Y_MM - height), rng.uniform(2, 6)) * density
    return (-rng.uniform(0.35, 2.0) * brows * (1 + 0.2 * noise(rng, X_MM.shape, 2))).astype(np.float32)


def _lashes(rng: Generator, head: HeadModel) -> Array:
    x_mm, y_mm = head.mean_mm[_EYES[1], :2].T
    upper, lower = [0, 1, 2, 3], [3, 4, 5, 0]
    return -(
        _stroke(x_mm[upper], y_mm[upper], rng.uniform(0.8, 1.6)) * rng.uniform(0.8, 2.2)
        + _stroke(x_mm[lower], y_mm[lower], 0.8) * rng.uniform(0.1, 0.9)
        + _stroke(x_mm[upper], y_mm[upper] - rng.uniform(2, 6), 0.8) * max(rng.normal(0.15, 0.3), 0)
        + _stroke(x_mm[lower], y_mm[lower] + rng.uniform(3, 10), rng.uniform(1, 2.5)) * max(rng.normal(0.1, 0.15), 0)
    )


def _stubble(rng: Generator) -> Array:
    if rng.random() < 0.55:
        return np.zeros_like(X_MM)
    lip = ramp(1 - np.hypot(X_MM / rng.uniform(22, 32), (Y_MM - 21 - X_MM**2 / 90) / rng.uniform(4, 7)), 0.7)
    chin = ramp(Y_MM - rng.uniform(50, 68) + X_MM**2 / rng.uniform(50, 200), 12) * ramp(100 - Y_MM, 10)
    darkness = rng.exponential(0.4)
    return -darkness * (lip + chin * rng.random()) * (1 + 0.25 * noise(rng, X_MM.shape, 2))


def _lips(rng: Generator) -> Array:
    half_width_mm, upper_mm, lower_mm = rng.uniform([21, 4, 6], [28, 10, 13])
    down_mm = Y_MM - _LIPS_MEET_MM
    lips = ramp(1 - np.hypot(X_MM / half_width_mm, down_mm / np.where(down_mm < 0, upper_mm, lower_mm)), 0.4)
    return (-lips * np.where(down_mm < 0, rng.uniform(0, 0.6), rng.uniform(-0.1, 0.4))).astype(np.float32)


def _shadows(rng: Generator) -> Array:
    """About the eyes, and in the nostrils."""
    sockets = ramp(1 - np.hypot((np.abs(X_MM) - rng.normal(29, 3)) / 22, (Y_MM + rng.normal(35, 2)) / 14), 1)
    nostrils = _stroke(rng.normal([5, 12], 1), rng.normal([9, 8], 0.7), rng.uniform(1, 2))
    return -(sockets * rng.exponential(0.15) + nostrils * rng.uniform(0, 1.2))


def _creases(rng: Generator) -> Array:
    fold = _stroke(rng.normal([20, 28, 33], 2), rng.normal([0, 14, 32], 3), rng.uniform(1, 2.5))
    furrow = _stroke(np.array([0, 20, 40]), rng.uniform(-85, -65) + rng.normal(0, 1.5, 3), 1)
    return -(fold * rng.exponential(0.1) + furrow * rng.exponential(0.04))


def _moles(rng: Generator) -> Array:
    spots = np.zeros_like(X_MM)
    count = rng.poisson(4)
    x, y = on_face(rng.uniform([-60, -80], [60, 70], (count, 2))).astype(int).T
    spots[y, x] = rng.exponential(3, count)
    return -blur(spots, 1.1)
