"""The geometry of two cameras, kept in OpenCV's own calibration YAML."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from pipeline.arrays import Array
from pipeline.errors import BadInput
from pipeline.yaml_text import MAX_BYTES

# Closer together, a face's relief is under a pixel; further apart, the two see different sides of the nose.
BASELINES_MM = 20.0, 300.0
_MOST_SQUINT_DEGREES = 20.0
# As OpenCV's stereo_calib sample names them, then as its documentation does.
_NAMES = {
    "M1": ("M1", "K1", "cameraMatrix1"),
    "D1": ("D1", "distCoeffs1"),
    "M2": ("M2", "K2", "cameraMatrix2"),
    "D2": ("D2", "distCoeffs2"),
    "R": ("R",),
    "T": ("T",),
}


@dataclass(frozen=True, eq=False)
class Lens:
    matrix: Array
    distortion: Array


@dataclass(frozen=True, kw_only=True, eq=False)
class Rig:
    left: Lens
    right: Lens
    rotation: Array  # With the offset, it carries the left camera's axes into the right one's.
    offset_mm: Array
    size: tuple[int, int] | None  # of one image; OpenCV's sample does not record it

    @property
    def baseline_mm(self) -> float:
        return float(np.linalg.norm(self.offset_mm))

    @property
    def is_crossed(self) -> bool:
        """Whether the camera called left is on the right."""
        return bool(self.offset_mm[0] > 0)

    def uncrossed(self) -> Self:
        if not self.is_crossed:
            return self
        back = self.rotation.T
        return replace(self, left=self.right, right=self.left, rotation=back, offset_mm=-back @ self.offset_mm)

    def flaw(self) -> str | None:
        """Why faces cannot be measured with this rig."""
        if not BASELINES_MM[0] <= self.baseline_mm <= BASELINES_MM[1]:
            return (
                f"the cameras are {self.baseline_mm:.3g} mm apart, not {BASELINES_MM[0]:.0f} to {BASELINES_MM[1]:.0f}"
            )
        least_cosine = np.cos(np.radians(_MOST_SQUINT_DEGREES))
        if abs(self.offset_mm[0]) < self.baseline_mm * least_cosine:
            return "the cameras are not side by side"
        if (np.trace(self.rotation) - 1) / 2 < least_cosine:
            return "the cameras do not look the same way, or one is upside down"
        return None

    def to_yaml(self) -> str:
        storage = cv2.FileStorage(".yaml", cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
        for name, side in zip(("image_width", "image_height"), self.size or (), strict=False):
            storage.write(name, side)
        lenses = self.left.matrix, self.left.distortion, self.right.matrix, self.right.distortion
        for name, values in zip(_NAMES, (*lenses, self.rotation, self.offset_mm), strict=True):
            storage.write(name, values.reshape(len(values), -1))
        return storage.releaseAndGetString()


def read_rig(paths: Sequence[Path], baseline_mm: float | None = None) -> Rig:
    """From one file, or from OpenCV's intrinsics and extrinsics. T is in millimetres or metres, or is rescaled."""
    found = {name: values for path in paths for name, values in _read(path).items()}
    files = " and ".join(map(str, paths))
    if missing := [name for name in _NAMES if name not in found]:
        raise BadInput(f"{files}: {', '.join(missing)} not found. A stereo calibration has {', '.join(_NAMES)}.")
    if damaged := [name for name in _NAMES if not _is_sound(name, found[name])]:
        raise BadInput(f"{files}: {', '.join(damaged)} cannot be right, by shape or value. Calibrate again.")
    length = float(np.linalg.norm(found["T"]))
    unit_mm = 1000 if length * 1000 <= BASELINES_MM[1] else 1
    sides = [int(found[name]) for name in ("image_width", "image_height") if name in found]
    rig = Rig(
        left=Lens(found["M1"], found["D1"].ravel()),
        right=Lens(found["M2"], found["D2"].ravel()),
        rotation=found["R"],
        offset_mm=found["T"].ravel() * (unit_mm if baseline_mm is None else baseline_mm / length),
        size=(sides[0], sides[1]) if len(sides) == 2 else None,
    )
    if flaw := rig.flaw():
        raise BadInput(
            f"{files}: {flaw}. If T is in another unit than millimetres or metres, "
            "use `facegate sensor calibrate --from FILE --baseline-mm DISTANCE`."
        )
    return rig


def _read(path: Path) -> dict[str, Array]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BadInput(f"{path} is over {MAX_BYTES // 1000} kB, too large for a calibration. Is it the right file?")
        storage = cv2.FileStorage()
        storage.open(path.read_text(encoding="utf-8-sig"), cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        nodes = {
            name: storage.getNode(spelling) for name in _NAMES for spelling in _NAMES[name] if _has(storage, spelling)
        }
        sides = {name: storage.getNode(name) for name in ("image_width", "image_height")}
        return {name: np.asarray(node.mat(), float) for name, node in nodes.items()} | {
            name: np.array(node.real()) for name, node in sides.items() if node.isInt()
        }
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None
    except (cv2.error, ValueError):
        raise BadInput(f"{path} is not a file as OpenCV's FileStorage writes it. Save the calibration again.") from None


def _has(storage: cv2.FileStorage, name: str) -> bool:
    return storage.getNode(name).isMap()


def _is_sound(name: str, values: Array) -> bool:
    if not np.isfinite(values).all():
        return False
    if name == "T":
        return values.size == 3 and bool(values.any())
    if name.startswith("D"):
        return values.size in (4, 5, 8, 12, 14)
    if values.shape != (3, 3):
        return False
    return (
        np.allclose(values @ values.T, np.eye(3), atol=1e-3)
        if name == "R"
        else bool((values[:2, :2].diagonal() > 10).all())
    )
