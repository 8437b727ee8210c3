"""What the sensor would see of a member's life-size portrait on a sheet of paper or a screen."""

from dataclasses import replace

import cv2
import numpy as np
from scipy.interpolate import griddata
from scipy.spatial.transform import Rotation

from pipeline.arrays import Array
from pipeline.captures.capture import Capture
from pipeline.captures.files import read_capture
from pipeline.evaluation.degrade import as_pixels, pixel_grid
from pipeline.evaluation.subject import Subject, at_portrait_size, sample
from pipeline.sighting import LANDMARK_NAMES, NOSE_TIP

FLAT, TILTED, BENT, FOLDED, NOSE_CUT_OUT = KINDS = ("flat", "tilted", "bent", "folded", "nose cut out")

SHEET_MM = np.array([210.0, 297.0])  # A4
BEND_RADII_MM = (60.0, 200.0)
FOLD_DEGREES = (10.0, 50.0)  # by which each half swings back
TILT_DEGREES = (10.0, 35.0)
UNSTEADY_DEGREES = 3.0  # nobody holds a sheet quite square
WALL_BEHIND_MM = 400.0
NOSE_HOLE_MARGIN_MM = 4.0


def make_print(kind: str, member: Subject, attacker: Subject, seed: int) -> Capture:
    """In the frame and camera of the member's own capture. Only NOSE_CUT_OUT shows anything of the attacker."""
    rng = np.random.default_rng(seed)
    source = read_capture(member.stem)
    on_sheet_mm, z_mm = _look_at(*_held_sheet(kind, source, member, rng), source)
    is_sheet = np.isfinite(z_mm)
    on_sheet_mm = np.nan_to_num(on_sheet_mm)
    picture = at_portrait_size(source.in_portrait(member.pixels_at(source, on_sheet_mm)), source)
    portrait = sample(source.portrait, picture).astype(np.float32)
    if kind == NOSE_CUT_OUT:
        z_mm, portrait = _push_nose_through(attacker, on_sheet_mm, is_sheet, z_mm, portrait, source)
    portrait[at_portrait_size(is_sheet, source) < 1] = np.percentile(source.portrait, 10)
    portrait *= rng.uniform(0.85, 1.1) * rng.normal(1, 0.01, portrait.shape)
    range_mm = _as_measured(np.where(is_sheet, z_mm, member.depth_mm + WALL_BEHIND_MM), source, member, rng)
    return replace(source, name=kind, range_mm=range_mm, portrait=as_pixels(portrait, source.portrait.dtype))


def sheet(radius_mm: float, fold_degrees: float, bend_axis: int) -> tuple[Array, Array]:
    """A grid on the sheet, and where each point of it lies once the sheet curves back from its middle, unstretched."""
    grid_mm = np.stack(np.meshgrid(np.linspace(-0.5, 0.5, 41), np.linspace(-0.5, 0.5, 41)), axis=-1) * SHEET_MM
    along = grid_mm[..., bend_axis]
    points_mm = np.dstack([grid_mm, np.zeros_like(along)])
    if np.isfinite(radius_mm):
        across, back = radius_mm * np.sin(along / radius_mm), radius_mm * (1 - np.cos(along / radius_mm))
    else:
        across, back = along * np.cos(np.radians(fold_degrees)), np.abs(along) * np.sin(np.radians(fold_degrees))
    points_mm[..., bend_axis], points_mm[..., 2] = across, back
    return grid_mm, points_mm


def _held_sheet(kind: str, source: Capture, member: Subject, rng: np.random.Generator) -> tuple[Array, Array]:
    # Whoever wears the sheet wraps it round their face, so the nose's sheet is bent too, half the time.
    is_bent = kind == BENT or (kind == NOSE_CUT_OUT and rng.random() < 0.5)
    grid_mm, points_mm = sheet(
        radius_mm=rng.uniform(*BEND_RADII_MM) if is_bent else np.inf,
        fold_degrees=rng.uniform(*FOLD_DEGREES) if kind == FOLDED else 0.0,
        bend_axis=int(rng.integers(2)) if kind == BENT else 0,
    )
    turn_degrees = rng.normal(0, UNSTEADY_DEGREES, 3)
    if kind == TILTED:
        direction = rng.uniform(0, 2 * np.pi)
        turn_degrees[:2] = rng.uniform(*TILT_DEGREES) * np.array([np.cos(direction), np.sin(direction)])
    x, y = member.landmarks_px[NOSE_TIP]
    middle_mm = source.camera.unproject(x, y, np.array(member.depth_mm * rng.uniform(0.97, 1.05)))
    return grid_mm, points_mm @ Rotation.from_rotvec(turn_degrees, degrees=True).as_matrix().T + middle_mm


def _look_at(grid_mm: Array, points_mm: Array, source: Capture) -> tuple[Array, Array]:
    """For each range pixel, the place on the sheet that it sees and its z; NaN beside the sheet."""
    pixels = source.camera.project(points_mm)
    down, across = np.gradient(pixels, axis=(0, 1))
    # The sheet is convex, so whatever faces the camera is in plain view.
    facing = across[..., 0] * down[..., 1] > across[..., 1] * down[..., 0]
    x, y = pixel_grid(source.range_mm)
    seen = griddata(pixels[facing], np.dstack([grid_mm, points_mm[..., 2]])[facing], (x, y))
    return seen[..., :2], seen[..., 2]


def _push_nose_through(
    attacker: Subject, on_sheet_mm: Array, is_sheet: Array, z_mm: Array, portrait: Array, source: Capture
) -> tuple[Array, Array]:
    """The hole is cut to fit the attacker's nose, and the sheet pressed to the cheeks so that all of it stands out."""
    face = read_capture(attacker.stem)
    landmarks_mm = dict(zip(LANDMARK_NAMES, attacker.landmarks_mm(face), strict=True))
    top, bottom = landmarks_mm["nasion"][1], landmarks_mm["subnasale"][1] + NOSE_HOLE_MARGIN_MM
    wings_mm = (landmarks_mm["nose_right"][0] - landmarks_mm["nose_left"][0]) / 2 + NOSE_HOLE_MARGIN_MM
    across, down = on_sheet_mm.transpose(2, 0, 1)
    half_width_mm = np.interp(down, [top, 0], [wings_mm / 3, wings_mm])
    pixels = attacker.pixels_at(face, on_sheet_mm)
    nose_z_mm = sample(face.range_mm, pixels, cv2.INTER_NEAREST)
    hole = is_sheet & (nose_z_mm > 0) & (top < down) & (down < bottom) & (np.abs(across) < half_width_mm)
    if not hole.any():
        return z_mm, portrait
    rim = hole & (cv2.erode(hole.astype(np.uint8), np.ones((3, 3), np.uint8)) == 0)
    z_mm = np.where(hole, np.minimum(nose_z_mm - np.percentile((nose_z_mm - z_mm)[rim], 85), z_mm), z_mm)
    skin = sample(face.portrait, at_portrait_size(face.in_portrait(pixels), source)).astype(np.float32)
    if skin.ndim != portrait.ndim:
        skin = skin.mean(axis=2) if skin.ndim == 3 else np.dstack([skin] * 3)
    shows = at_portrait_size(hole, source) > 0.5
    # The attacker prints the portrait to match their own skin.
    portrait[shows] = skin[shows] * portrait[shows].mean() / max(skin[shows].mean(), 1)
    return z_mm, portrait


def _as_measured(z_mm: Array, source: Capture, member: Subject, rng: np.random.Generator) -> Array:
    """With about the noise, and the steps, that this sensor showed on the member's face."""
    left, top, width, height = cv2.boundingRect(np.maximum(member.landmarks_px, 0).astype(np.float32))
    face = source.range_mm[top : top + height, left : left + width]
    curvature = np.diff(np.where(face > 0, face, np.nan), n=2, axis=1)
    # For white noise of deviation s, the second difference has a mean size of s * sqrt(12 / pi).
    noise_mm = np.nanmean(np.minimum(np.abs(curvature), 10)) / np.sqrt(12 / np.pi) if curvature.size else 0.0
    step_mm = np.diff(np.unique(source.range_mm)).min()
    noisy = z_mm + rng.normal(0, np.nan_to_num(noise_mm) * rng.uniform(0.5, 1.5), z_mm.shape)
    return (np.rint(noisy / step_mm) * step_mm).astype(np.float32)
