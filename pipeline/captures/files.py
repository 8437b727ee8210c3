"""Captures on disk. NAME.range.png, NAME.portrait.png and NAME.camera.yaml share the stem NAME."""

import os
import re
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

import numpy as np
import yaml

from pipeline import yaml_files
from pipeline.arrays import Array
from pipeline.captures import frgc, texas
from pipeline.captures.camera import Orthographic
from pipeline.captures.camera_file import ASPECT_TOLERANCE, CameraFile
from pipeline.captures.capture import Capture
from pipeline.captures.images import encode_png, read_image
from pipeline.captures.obj_file import is_obj, read_obj
from pipeline.captures.range_files import read_range
from pipeline.errors import BadInput

# Above a system camera's photograph (6000 x 4000).
MAX_PORTRAIT_MEGAPIXELS = 25
# Across the view, a metre away: a lens of 143 degrees. The search for a face takes time and memory by this area.
WIDEST_VIEW_MM = 6000

_FILE_NAME = re.compile(
    r"(.+)\.(?:range\.(?:png|npy|tiff?)|portrait\.(?:png|jpe?g)|camera\.(?:yaml|json))", re.I | re.DOTALL
)
SHARED_CAMERA_FILES = "camera.yaml", "camera.json"


def stem_of(path: Path) -> Path | None:
    """The capture that a file of this name belongs to, if any."""
    return path.with_name(name) if (name := stem_name(path.name)) else None


def stem_name(file_name: str) -> str | None:
    match = _FILE_NAME.fullmatch(file_name)
    return match[1] if match and match[1].strip(".") else None


def files_of(stem: Path) -> list[Path]:
    """Those that exist. A camera.yaml that captures share is not among them."""
    own, folder = stem.name, stem.parent
    named_so = (folder / name for name in _names_in(folder) if name.startswith(own) and stem_name(name) == own)
    return [path for path in named_so if path.is_file()]


def captures_in(folder: Path) -> list[Path]:
    """Sorted stems. Hidden files, such as the ._ copies that macOS leaves, are passed over."""
    stems = (stem_of(folder / name) for name in _names_in(folder) if not name.startswith("."))
    return sorted({stem for stem in stems if stem})


def find_captures(paths: Iterable[Path]) -> list[Path]:
    """The stems that files, stems and folders stand for, each once, in the order given."""
    found: list[Path] = []
    for path in paths:
        if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
            meshes = [path / name for name in _names_in(path) if is_obj(Path(name)) and not name.startswith(".")]
            stems = captures_in(path) + meshes
            if not stems:
                raise BadInput(f"{path} holds no captures. Name a folder of NAME.range.png and NAME.portrait.png.")
            found += stems
        elif files_of(stem := stem_of(path) or path):
            found.append(stem)
        elif _is_research_file(path) or is_obj(path):
            found.append(path)
        else:
            raise BadInput(f"{path} is not a capture. Give NAME.range.png, NAME.portrait.png, NAME or their folder.")
    return list(dict.fromkeys(found))


def read_capture(path: Path) -> Capture:
    """By either of its files, or its stem. Also by a textured OBJ, or a file of the Texas or FRGC sets."""
    if is_obj(path) and not files_of(path):
        return read_obj(path)[0]
    if _is_research_file(path):
        return _read_research_file(path)
    stem = stem_of(path) or path
    return read_listed(stem, files_of(stem))


def read_listed(stem: Path, files: list[Path]) -> Capture:
    """For a caller that has listed the folder, and so knows the capture's files."""
    range_file, portrait_file = _only(files, stem, "range"), _only(files, stem, "portrait")
    camera_file = _camera_file(files, stem)
    described = yaml_files.load(camera_file, CameraFile)
    stored = read_range(range_file)
    if stored.dtype.kind == "f" and "range_unit_mm" not in described.model_fields_set:
        raise BadInput(
            f"{range_file} holds fractions, in a unit that {camera_file.name} does not state. "
            "Add range_unit_mm: 1000 for metres, or 1 for millimetres."
        )
    if stored.itemsize == 1 and described.pixel_mm is None:
        raise BadInput(
            f"{range_file} has 8 bits a pixel, but {camera_file.name} describes a pinhole camera, which needs 16. "
            "For a scanner's image, set pixel_mm instead of fx and fy."
        )
    height, width = stored.shape
    if not described.fits(width, height):
        raise BadInput(
            f"{camera_file} is for an image of {described.width} x {described.height}, and {range_file.name} is "
            f"{width} x {height}. Use the intrinsics of the range image itself."
        )
    across_mm, down_mm = described.camera(width, height).pixel_mm_at(1000)
    if max(width * across_mm, height * down_mm) > WIDEST_VIEW_MM:
        raise BadInput(
            f"{camera_file} gives {range_file.name}, of {width} x {height} pixels, a wider view than any sensor has. "
            "Give fx and fy in pixels, not millimetres; or pixel_mm as the width of one pixel."
        )
    return _with_portrait(stem.name, stored, described, range_file, portrait_file)


def write_capture(stem: Path, capture: Capture, range_unit_mm: float = 1.0) -> None:
    files = capture_files(str(stem), capture, range_unit_mm)
    stem.parent.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        Path(name).write_bytes(content)


def capture_files(stem: str, capture: Capture, range_unit_mm: float = 1.0) -> dict[str, bytes]:
    """With its own NAME.camera.yaml. The range image goes last, so a reader that has it has the rest."""
    measured = capture.range_mm > 0
    units = capture.range_mm.astype(np.float64) / range_unit_mm
    if isinstance(capture.camera, Orthographic) and measured.any():
        units += 1 - units[measured].min()
    stored = np.where(measured, np.rint(units), 0)
    if stored.max() > np.iinfo(np.uint16).max:
        raise BadInput(f"{stem} is too deep for 16 bits of {range_unit_mm} mm. Use a larger range_unit_mm.")
    camera = asdict(capture.camera) | {"range_unit_mm": range_unit_mm}
    described = yaml.safe_dump({key: float(value) for key, value in camera.items()}, sort_keys=False)
    return {
        f"{stem}.camera.yaml": described.encode(),
        f"{stem}.portrait.png": encode_png(capture.portrait),
        f"{stem}.range.png": encode_png(stored.astype(np.uint16)),
    }


def _is_research_file(path: Path) -> bool:
    named_so = texas.IMAGE_NAME.fullmatch(path.name) or frgc.SCAN_NAME.fullmatch(path.name)
    return bool(named_so) and os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises if not permitted)


def _read_research_file(path: Path) -> Capture:
    neighbours = _names_in(path.parent)
    if not (named := texas.IMAGE_NAME.fullmatch(path.name)):
        return frgc.read_scan(path, neighbours)
    spelled = {name.lower(): name for name in neighbours}
    usual = (f"{named['name']}_{kind}.png" for kind in ("Range", "Portrait"))
    range_file, portrait_file = (path.with_name(spelled.get(name.lower(), name)) for name in usual)
    stored = read_range(range_file)
    if stored.dtype != np.uint8:
        raise BadInput(f"{range_file} has 16 bits a pixel, but a Texas range image has 8. Use the original file.")
    return _with_portrait(named["name"], stored, texas.CAMERA, range_file, portrait_file)


def _with_portrait(name: str, stored: Array, described: CameraFile, range_file: Path, portrait_file: Path) -> Capture:
    height, width = stored.shape
    portrait = read_image(portrait_file, MAX_PORTRAIT_MEGAPIXELS, ("PNG", "JPEG"), upright=not described.rotate)
    if (portrait.shape[1] - portrait.shape[0]) * (width - height) < 0:  # The range was left as the sensor lay.
        portrait = read_image(portrait_file, MAX_PORTRAIT_MEGAPIXELS, ("PNG", "JPEG"))
    capture = Capture(
        name=name, range_mm=described.range_mm(stored), portrait=portrait, camera=described.camera(width, height)
    )
    scale = capture.portrait_scale
    if scale.min() < 1 or scale.max() / scale.min() > 1 + ASPECT_TOLERANCE:
        raise BadInput(
            f"{portrait_file} is {portrait.shape[1]} x {portrait.shape[0]}, but {range_file.name} is {width} x "
            f"{height}. The portrait must show the same view, in the same proportions, at that resolution or higher."
        )
    return capture.turned(described.rotate)


def _names_in(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))  # noqa: PTH208 (a Path for every entry is slow in a large folder)
    except FileNotFoundError, NotADirectoryError:
        return []
    except OSError as error:
        raise BadInput(f"{folder} cannot be read: {error.strerror}.") from None


def _of_kind(files: list[Path], kind: str) -> list[Path]:
    return [path for path in files if path.name.rsplit(".", 2)[1].lower() == kind]


def _only(files: list[Path], stem: Path, kind: str) -> Path:
    match _of_kind(files, kind):
        case [path]:
            return path
        case []:
            raise BadInput(f"{stem}.{kind}.png is missing. A capture needs both a range image and a portrait.")
        case several:
            raise BadInput(f"{stem} has more than one {kind} file: {', '.join(p.name for p in several)}. Keep one.")


def _camera_file(files: list[Path], stem: Path) -> Path:
    if _of_kind(files, "camera"):
        return _only(files, stem, "camera")
    for folder in stem.parent, Path(os.path.normpath(stem.parent / "..")):
        for name in SHARED_CAMERA_FILES:
            if os.path.isfile(folder / name):  # noqa: PTH113 (Path.is_file raises if not permitted)
                return folder / name
        if folder == stem.parent and (
            spelled := [each for each in _names_in(folder) if each.lower() in SHARED_CAMERA_FILES]
        ):
            return folder / spelled[0]
    raise BadInput(
        f"{stem} has no camera. Give fx, fy and range_unit_mm in {stem.name}.camera.yaml, "
        "or in camera.yaml in its folder or the one above."
    )
