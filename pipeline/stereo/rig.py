"""The geometry of two cameras, kept in OpenCV's own calibration YAML, and also read from ROS's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from pipeline.arrays import Array
from pipeline.captures.intrinsics import is_camera_matrix, matrix_in
from pipeline.errors import BadInput
from pipeline.yaml_text import MAX_BYTES, parse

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
    if {"P1", "P2"} <= found.keys():
        found |= _between_ros_cameras(found)
    elif found.keys() & {"P1", "P2"}:
        raise BadInput(
            f"{files}: ROS keeps a stereo pair in two files. Name the left's and the right's, each by --from."
        )
    if missing := [name for name in _NAMES if name not in found]:
        raise BadInput(f"{files}: {', '.join(missing)} not found. A stereo calibration has {', '.join(_NAMES)}.")
    matrices = [name for name in ("M1", "M2") if found[name].shape == (3, 3) and not is_camera_matrix(found[name])]
    if matrices:
        raise BadInput(
            f"{files}: {' and '.join(matrices)} must have the form [fx, 0, cx; 0, fy, cy; 0, 0, 1]. Transposed?"
        )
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
        text = path.read_text(encoding="utf-8-sig")
        if re.search(r"^projection_matrix *:", text, re.MULTILINE):
            return _read_ros(path)
        storage = cv2.FileStorage()
        storage.open(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        nodes = {
            name: storage.getNode(spelling) for name in _NAMES for spelling in _NAMES[name] if _has(storage, spelling)
        }
        sides = {name: storage.getNode(name) for name in ("image_width", "image_height")}
        return {name: _numbers(node, name) for name, node in nodes.items()} | {
            name: np.array(node.real()) for name, node in sides.items() if node.isInt()
        }
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None
    except cv2.error, ValueError:
        raise BadInput(f"{path} is not a file as OpenCV's FileStorage writes it. Save the calibration again.") from None


def _has(storage: cv2.FileStorage, name: str) -> bool:
    return storage.getNode(name).isMap() or storage.getNode(name).isSeq()


def _numbers(node: cv2.FileNode, name: str) -> Array:
    """OpenCV writes a Mat as a section, and a Vec or a Matx as a plain list."""

    def listed(node: cv2.FileNode) -> list[float]:
        if node.isSeq():
            return [number for index in range(node.size()) for number in listed(node.at(index))]
        return [node.real() if node.isReal() or node.isInt() else np.nan]

    values = np.asarray(node.mat() if node.isMap() else listed(node), float)
    return values.reshape(3, 3) if values.size == 9 and name != "T" else values


def _read_ros(path: Path) -> dict[str, Array]:
    """One camera's camera_info. The right camera's projection holds the baseline, and the left's none."""
    written = parse(path)[1]
    try:
        if written.get("distortion_model") not in (None, "plumb_bob", "rational_polynomial"):
            raise ValueError("only the distortion models plumb_bob and rational_polynomial are read")
        projection = matrix_in(written, "projection_matrix", (3, 4))
        side = 2 if projection[:2, 3].any() else 1
        return {
            f"M{side}": matrix_in(written, "camera_matrix", (3, 3)),
            f"D{side}": matrix_in(written, "distortion_coefficients", (-1,)),
            f"R{side}": matrix_in(written, "rectification_matrix", (3, 3)),
            f"P{side}": projection,
            **{name: matrix_in(written, name, ()) for name in ("image_width", "image_height")},
        }
    except ValueError as error:
        raise BadInput(f"{path}: {error}.") from None


def _between_ros_cameras(found: dict[str, Array]) -> dict[str, Array]:
    """Each camera's rectification turns it into axes that both share, in which they differ only by the baseline."""
    projection, back = found["P2"], found["R2"].T
    with np.errstate(all="ignore"):
        return {"R": back @ found["R1"], "T": back @ [*projection[:2, 3] / projection[:2, :2].diagonal(), 0]}


def _is_sound(name: str, values: Array) -> bool:
    if not np.isfinite(values).all():
        return False
    if name == "T":
        return values.size == 3 and bool(values.any())
    if name.startswith("D"):
        return values.size in (4, 5, 8, 12, 14)
    if values.shape != (3, 3):
        return False
    return name != "R" or (np.allclose(values @ values.T, np.eye(3), atol=1e-3) and bool(np.linalg.det(values) > 0))
